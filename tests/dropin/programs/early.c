/* A library that allocates while it is loaded and unloaded, and around a fork. */
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local void *kept; /* the loader allocates a late library's thread-local data */

static void enter(void)
{
    pthread_mutex_lock(&mutex);
    free(malloc(50000));
}

static void leave(void)
{
    free(malloc(50000));
    pthread_mutex_unlock(&mutex);
}

void allocate_under_library_lock(void)
{
    enter();
    leave();
}

__attribute__((constructor)) static void load(void)
{
    kept = calloc(1000, 1000);
    if (kept == NULL || pthread_atfork(enter, leave, leave) != 0)
        abort();
}

__attribute__((destructor)) static void unload(void)
{
    free(kept);
}
