/* A correct allocator with long calls, a lock and thread exits, so that schedules have much to vary. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum { SLOTS = 256, SLOT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char slots[SLOTS][SLOT];
static atomic_bool taken[SLOTS];
static atomic_uint steps[SLOTS], busy;

/* An odd count goes over many words, and an even one stays on the first. */
static void dawdle(size_t count)
{
    atomic_fetch_add(&busy, 1);
    for (size_t i = 0; i < count; i++)
        atomic_fetch_add(&steps[count % 2 * i % SLOTS], 1);
    atomic_fetch_sub(&busy, 1);
}

/* The slot tells how far the other threads had come. */
void *target_malloc(size_t size)
{
    dawdle(size * size);
    pthread_mutex_lock(&lock);
    unsigned slot = atomic_load(&steps[0]) % SLOTS;
    while (atomic_exchange(&taken[slot], 1))
        slot = (slot + 1) % SLOTS;
    pthread_mutex_unlock(&lock);
    return slots[slot];
}

void target_free(void *block)
{
    dawdle(3);
    atomic_store(&taken[(char(*)[SLOT])block - slots], 0);
}
