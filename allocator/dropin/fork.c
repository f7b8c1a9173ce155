/* A child has only the thread that forked, so no other may be inside the allocator then.
 *
 * These locks must be taken last, since other handlers may allocate or wait for a thread that
 * does. Handlers prepare in reverse order, and the library is linked to be initialised first. */
#include "cache.h"
#include "large.h"

/* glibc's lock on its list of streams, which is recursive. fork takes it after all handlers, but
 * fflush holds it while it waits for a stream, and getline allocates while it holds one. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

static void before_fork(void)
{
    _IO_list_lock();
    homes_lock_all();
    lock(&large_lock);
}

static void in_parent(void)
{
    unlock(&large_lock);
    homes_unlock_all();
    _IO_list_unlock();
}

static void in_child(void)
{
    homes_keep_only(&cache.resident);
    unlock(&large_lock);
    homes_unlock_all();
    _IO_list_resetlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
