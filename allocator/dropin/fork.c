/* A child has only the thread that forked, and mends what the others were in the middle of.
 *
 * Holding the locks across the fork instead would deadlock. After the last handler, glibc takes
 * locks of its own, and the threads that hold those may be waiting in malloc.
 *
 * The library is linked to be initialised first, so its handler runs before any that allocates. */
#include "cache.h"
#include "large.h"

static void in_child(void)
{
    break_lock(&large_lock); /* one store changes the table, so it is whole at any instant */
    homes_after_fork(&cache.resident);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, in_child);
}
