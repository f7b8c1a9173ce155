/* The assumed contracts of <heapproof/lock.h>, for every allocator. */

/*@ ghost bool g_locked; // this thread holds the lock */

/*@ requires not_held: \valid_read(lock) && !g_locked;
    terminates \true;
    assigns g_locked;
    ensures g_locked; */
static inline void hp_lock_acquire(const hp_lock *lock);

/*@ requires held: \valid_read(lock) && g_locked;
    terminates \true;
    assigns g_locked;
    ensures !g_locked; */
static inline void hp_lock_release(const hp_lock *lock);

/* A public call never takes the lock twice, and releases it on every path. ACSL fixes the order of
 * clauses, so this stands in the place of `terminates`. */
#define USES_LOCK \
  requires unlocked: !g_locked; \
  terminates \true; \
  assigns g_locked; \
  ensures unlocked: !g_locked
