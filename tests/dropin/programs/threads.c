/* Threads, their exits, fork, and the loader. */
#include "base/random.h"
#include "scenario.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { SHARED = 512 };

static _Atomic(size_t *) shared[SHARED];
static atomic_bool stopping;

/* Puts a block of its own in the place of one that any thread may have made. */
static void swap_block(struct random *random)
{
    size_t size = of_magnitude(random, 4, one_in(random, 50) ? 19 : 12);
    size_t *block = one_in(random, 8) ? memalign(256, size) : malloc(size);
    CHECK(block != NULL);
    memset(block, (int)size, size);
    *block = size;
    block = atomic_exchange(&shared[below(random, SHARED)], block);
    if (block == NULL)
        return;
    CHECK(malloc_usable_size(block) >= *block);
    if (one_in(random, 4))
        block = realloc(block, *block * 2);
    CHECK(block != NULL && is_filled(block + 1, *block - sizeof *block, (unsigned char)*block));
    free(block);
}

static void *swap_some(void *seed)
{
    struct random random = {(uintptr_t)seed};
    for (int i = 0; i < 5000; i++)
        swap_block(&random);
    if (one_in(&random, 4))
        malloc_trim(0);
    return NULL;
}

static void swapping(void)
{
    pthread_t threads[40];
    for (uintptr_t i = 0; i < 40; i++)
        threads[i] = start_thread(swap_some, (void *)i);
    for (size_t i = 0; i < 40; i++)
        pthread_join(threads[i], NULL);
}

static void *fill_cache(void *unused)
{
    void *blocks[200];
    for (size_t i = 0; i < 200; i++)
        blocks[i] = written(16 + i * 10);
    for (size_t i = 0; i < 200; i++)
        free(blocks[i]);
    return unused;
}

static pthread_key_t late_key;

/* Sets its key again, so that it runs in every round of destructors. */
static void late_destructor(void *block)
{
    static _Thread_local int rounds;
    free(block);
    fill_cache(NULL);
    if (++rounds < 4)
        pthread_setspecific(late_key, written(1000));
}

static void *exit_with_work_left(void *block)
{
    pthread_setspecific(late_key, block);
    return fill_cache(NULL);
}

static void *only_free(void *block)
{
    free(block);
    return NULL;
}

static void exits_strand_nothing(void)
{
    fill_cache(NULL);
    CHECK(pthread_key_create(&late_key, late_destructor) == 0);
    size_t before = 0;
    for (int i = 0; i < 600; i++) {
        in_thread(exit_with_work_left, written(1000));
        in_thread(only_free, written(1000));
        before = i == 20 ? bytes_now(RESIDENT) : before;
    }
    CHECK(bytes_now(RESIDENT) < before + 400 * KIB);
}

static void *consume(void *pipe_end)
{
    void *parcel[256];
    while (read((int)(uintptr_t)pipe_end, parcel, sizeof parcel) == sizeof parcel)
        for (size_t i = 0; i < 256; i++)
            free(parcel[i]);
    return NULL;
}

/* The pipe holds at most 8,192 blocks, and sizes drift so that old ones are of no use. */
static void producer_and_consumer(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    pthread_t consumer = start_thread(consume, (void *)(uintptr_t)ends[0]);
    size_t before = bytes_now(RESIDENT);
    for (size_t round = 0; round < 2000; round++) {
        void *parcel[256];
        for (size_t i = 0; i < 256; i++)
            parcel[i] = written(16 + round / 2);
        CHECK(write(ends[1], parcel, sizeof parcel) == sizeof parcel);
    }
    CHECK(bytes_now(RESIDENT) < before + 16 * MIB);
    close(ends[1]);
    pthread_join(consumer, NULL);
}

/* From early.c, whose fork handlers allocate and hold the lock that this takes. */
void allocate_under_library_lock(void);

static void *keep_swapping(void *seed)
{
    struct random random = {(uintptr_t)seed};
    while (!stopping) {
        swap_block(&random);
        allocate_under_library_lock();
    }
    return NULL;
}

static void *keep_reading(void *file)
{
    while (!stopping) {
        char *line = NULL;
        size_t size = 0;
        rewind(file);
        CHECK(getline(&line, &size, file) > 0);
        free(line);
    }
    return NULL;
}

static void *keep_flushing(void *unused)
{
    while (!stopping)
        fflush(NULL);
    return unused;
}

static void forking(void)
{
    FILE *file = tmpfile();
    CHECK(file != NULL && fprintf(file, "%200000d\n", 1) > 0);
    pthread_t threads[] = {start_thread(keep_swapping, (void *)1),
                           start_thread(keep_swapping, (void *)2), start_thread(keep_reading, file),
                           start_thread(keep_flushing, NULL)};
    for (int i = 0, status; i < 40; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(100);
            for (size_t place = 0; place < SHARED; place++)
                free(shared[place]);
            in_thread(fill_cache, NULL);
            malloc_trim(0);
            _exit(fclose(tmpfile()));
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    stopping = true;
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void *load_and_unload(void *unused)
{
    for (int i = 0; i < 20; i++) {
        void *library = dlopen("./liblate.so", RTLD_NOW);
        CHECK(library != NULL && dlsym(library, "absent") == NULL && dlerror() != NULL);
        CHECK(dlclose(library) == 0);
    }
    return unused;
}

static void loading(void)
{
    pthread_t other = start_thread(load_and_unload, NULL);
    load_and_unload(NULL);
    pthread_join(other, NULL);
}

/* Runs before the libraries' constructors, and uses up the keys that are set without allocating. */
static void before_everything(void)
{
    pthread_key_t key;
    for (int i = 0; i < 40; i++)
        CHECK(pthread_key_create(&key, NULL) == 0);
    fill_cache(NULL);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const first)(void) = before_everything;

SCENARIOS(NAMED(swapping), NAMED(exits_strand_nothing), NAMED(producer_and_consumer),
          NAMED(forking), NAMED(loading))
