/* Threads share one member of the family, and resize and free each other's blocks.
   usage: share MEMBER locked|unlocked */
#include "members.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 1500, SLOTS = 32, LARGEST = 200, CHECK_EVERY = 250 };

static const struct member *member;
static _Atomic(unsigned char *) slots[SLOTS];
static pthread_barrier_t start_line, finish_line;

static void acquire(void *mutex)
{
    pthread_mutex_lock(mutex);
}

static void release(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* Each byte of a block holds its size. */
static unsigned char *filled(void *block, size_t size)
{
    if (block == NULL)
        errx(1, "an allocation failed");
    return memset(block, (int)size, size);
}

static void expect_contents(const unsigned char *block, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (block[i] != size)
            errx(1, "a live block changed");
}

/* Passing blocks orders the threads, which can hide a race from TSan. Between these two barriers
   only the member's lock orders them, however they are scheduled. */
static void work_alone(void)
{
    pthread_barrier_wait(&start_line);
    for (size_t size = 1; size <= LARGEST; size++)
        member->release(filled(member->allocate(0, size), size));
    pthread_barrier_wait(&finish_line);
}

static void *work(void *seed)
{
    uint32_t random = (uint32_t)(uintptr_t)seed;
    work_alone();
    for (unsigned round = 1; round <= ROUNDS; round++) {
        random = random * 1664525 + 1013904223;
        size_t size = 1 + (random >> 8) % LARGEST;
        unsigned char *own = filled(member->allocate(round % 3 == 0 ? 32 : 0, size), size);
        unsigned char *theirs = atomic_exchange(&slots[(random >> 24) % SLOTS], own);
        if (theirs != NULL) {
            size_t old_size = theirs[0];
            expect_contents(theirs, old_size, old_size);
            theirs = member->resize(theirs, old_size, size);
            expect_contents(theirs, old_size, old_size < size ? old_size : size);
            member->release(filled(theirs, size));
        }
        if (round % CHECK_EVERY == 0 && !member->check())
            errx(1, "the checker returned false");
    }
    return NULL;
}

int main(int count, char **arguments)
{
    static _Alignas(4096) char pool[4 << 20];
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (member = members; count == 3 && member->name != NULL; member++)
        if (strcmp(member->name, arguments[1]) == 0)
            break;
    if (count != 3 || member->name == NULL)
        errx(2, "usage: share MEMBER locked|unlocked");

    struct supply supply = {.memory = pool, .size = sizeof pool};
    if (strcmp(arguments[2], "locked") == 0)
        supply.lock = (hp_lock){acquire, release, &mutex};
    if (!member->start(member->variant, supply))
        errx(2, "the pool was declined");

    pthread_t threads[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    pthread_barrier_init(&finish_line, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)(i + 1)) != 0)
            errx(2, "no thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return member->check() ? 0 : 1;
}
