/* Free memory stays while the program is likely to need it again, and no longer. */
#include "base/random.h"
#include "scenario.h"

#include <sys/resource.h>

/* NOLINTBEGIN(clang-analyzer-*): blocks are kept on purpose */

enum { THREADS = 16, ROUNDS = 4 };

static pthread_barrier_t barrier;

static size_t bytes_faulted_in(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return (size_t)usage.ru_minflt * (size_t)getpagesize();
}

/* Each block points to the one before. */
static void *new_chain(size_t volume, size_t size)
{
    void *last = NULL;
    for (size_t i = 0; i < volume / size; i++) {
        void **block = written(size);
        *block = last;
        last = block;
    }
    return last;
}

static void *free_chain(void *last)
{
    for (void *before; last != NULL; last = before) {
        before = *(void **)last;
        free(last);
    }
    return NULL;
}

static void *sleep_for_good(void)
{
    pthread_barrier_wait(&barrier);
    pause();
    return NULL;
}

/* All have a burst live at once, so that each region learns to keep one. */
static void *work_then_sleep(void *unused)
{
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        void *chain = new_chain(3 * MIB, given_size);
        pthread_barrier_wait(&barrier);
        free_chain(chain);
    }
    return sleep_for_good();
}

static void sleeping_threads(void)
{
    size_t before = bytes_now(RESIDENT);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        start_thread(work_then_sleep, NULL);
    for (int round = 0; round <= ROUNDS; round++)
        pthread_barrier_wait(&barrier);
    CHECK(bytes_now(RESIDENT) < before + 28 * MIB);
}

static void *produce_then_sleep(void *chain)
{
    *(void **)chain = new_chain(3 * MIB, given_size);
    new_chain(100 * KIB, given_size); /* it stays live, so the inbox has room for all the others */
    return sleep_for_good();
}

/* Another thread frees their blocks, which puts the small ones in their inboxes. */
static void sleeping_producers(void)
{
    void *chains[THREADS];
    size_t before = bytes_now(RESIDENT);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        start_thread(produce_then_sleep, &chains[i]);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        free_chain(chains[i]);
    CHECK(bytes_now(RESIDENT) < before + 28 * MIB);
}

/* A new block touches its pages. Most of them should be there already. */
static void large_blocks_in_turn(void)
{
    struct random random = {1};
    char *blocks[20] = {0};
    size_t before = 0, touched = 0;
    for (int step = 0; step < 1000; step++) {
        size_t size = 5 * MIB + below(&random, 20 * MIB), place = below(&random, 20);
        free(blocks[place]);
        CHECK((blocks[place] = malloc(size)) != NULL);
        for (size_t at = -(uintptr_t)blocks[place] % (64 * KIB); at < size; at += 64 * KIB) {
            blocks[place][at] = 1;
            touched += step >= 500 ? (size_t)getpagesize() : 0;
        }
        before = step < 500 ? bytes_faulted_in() : before;
    }
    CHECK(bytes_faulted_in() - before < touched / 20);
}

static void *burst(void *volume)
{
    return free_chain(new_chain((size_t)volume, 50 * KIB));
}

static void threads_in_turn(void)
{
    size_t before = 0;
    for (int i = 0; i < 20; i++) {
        before = i <= 4 ? bytes_faulted_in() : before;
        in_thread(burst, (void *)(20 * MIB));
    }
    CHECK(bytes_faulted_in() < before + 10 * MIB);
}

static void *burst_then_sleep(void *volume)
{
    for (int round = 0; round < ROUNDS; round++)
        burst(volume);
    return sleep_for_good();
}

static void allowance_expires(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    free(written(50 * KIB));
    size_t before = bytes_now(RESIDENT);
    start_thread(burst_then_sleep, (void *)(12 * MIB));
    pthread_barrier_wait(&barrier);
    for (int naps = 0; bytes_now(RESIDENT) > before + 2 * MIB; naps++) {
        CHECK(naps < 1000);
        for (int i = 0; i < 100; i++)
            free(malloc(50 * KIB));
        usleep(10000);
    }
}

/* The churn is in short free blocks of its own, and has no use for the memory that is freed. */
static void shrinking_amid_churn(void)
{
    void *busy[2000], *chains[64];
    for (size_t i = 0; i < 2000; i++) {
        busy[i] = written(4000);
        written(2000);
    }
    size_t before = bytes_now(RESIDENT);
    for (size_t i = 0; i < 64; i++)
        chains[i] = new_chain(MIB, 4000);
    for (size_t left = 64; left > 0; left--) {
        free_chain(chains[left - 1]);
        for (size_t i = 0; i < 2000; i++)
            free(busy[i]);
        for (size_t i = 0; i < 2000; i++)
            busy[i] = malloc(4000);
    }
    CHECK(bytes_now(RESIDENT) < before + 16 * MIB);
}

/* Trimming cannot help, so it must not happen. */
static void impossible_request(void)
{
    void *pin = new_chain(900 * KIB, 50 * KIB);
    written(50 * KIB);
    free_chain(pin);
    size_t before = bytes_now(RESIDENT);
    CHECK(malloc(PTRDIFF_MAX - MIB) == NULL && errno == ENOMEM);
    CHECK(bytes_now(RESIDENT) > before - 400 * KIB);
}

static void medium_burst_is_cached(void)
{
    for (int round = 0; round < 5; round++)
        free_chain(new_chain(600 * KIB, 5000));
    CHECK(mallinfo2().fsmblks > 500 * KIB);
}

/* NOLINTEND(clang-analyzer-*) */

SCENARIOS(NAMED(sleeping_threads), NAMED(sleeping_producers), NAMED(large_blocks_in_turn),
          NAMED(threads_in_turn), NAMED(allowance_expires), NAMED(impossible_request),
          NAMED(medium_burst_is_cached), NAMED(shrinking_amid_churn))
