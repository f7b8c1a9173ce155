/* The assumed contracts of <heapproof/lock.h>, for every allocator. */

/*@ ghost struct {
      bool is_held;                      // by this thread
      const hp_lock *which;
      bool was_taken, was_taken_again;   // no call clears these
    } g_lock; */

/*@ requires not_held: \valid_read(lock) && !g_lock.is_held;
    terminates \true;
    assigns g_lock;
    ensures g_lock.is_held && g_lock.which == lock && g_lock.was_taken;
    ensures g_lock.was_taken_again <==> \old(g_lock.was_taken || g_lock.was_taken_again); */
static inline void hp_lock_acquire(const hp_lock *lock);

/*@ requires held: \valid_read(lock) && g_lock.is_held && g_lock.which == lock;
    terminates \true;
    assigns g_lock.is_held;
    ensures !g_lock.is_held; */
static inline void hp_lock_release(const hp_lock *lock);

/* ACSL fixes the order of clauses, so these stand in the place of `terminates`. */

/* For a caller of the public calls. */
#define CALLS_ALLOCATOR \
  requires unlocked: !g_lock.is_held; \
  terminates \true; \
  assigns g_lock; \
  ensures unlocked: !g_lock.is_held

/* A public call takes the lock at most once, and releases it on every path. */
#define USES_LOCK \
  CALLS_ALLOCATOR; \
  ensures locks_once: \old(!g_lock.was_taken && !g_lock.was_taken_again) ==> !g_lock.was_taken_again
