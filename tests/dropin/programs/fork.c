/* A fork at the worst moment. The alarm turns a deadlock into a failure. */
#include "scenario.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* NOLINTBEGIN(clang-analyzer-*): blocks are kept on purpose */

extern void (*just_before_fork)(void); /* from first.c */

static void in_child(void (*function)(void))
{
    int status;
    alarm(60);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        function();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void do_nothing(void) {}

/* For so many, glibc allocates while it holds a lock that fork takes after the handlers. */
static void *add_handlers(void *unused)
{
    for (int i = 0; i < 200; i++)
        CHECK(pthread_atfork(do_nothing, NULL, NULL) == 0);
    return unused;
}

static void wait_for_new_handlers(void)
{
    in_thread(add_handlers, NULL);
}

static void while_handlers_are_added(void)
{
    in_thread(add_handlers, NULL);
    just_before_fork = wait_for_new_handlers;
    in_child(do_nothing);
}

static _Thread_local bool stops_in_munmap;
static sem_t has_stopped;
static char *blocks[100];

/* Takes the place of libc's for the drop-in, which calls it halfway through trimming a heap. */
int munmap(void *start, size_t size) /* NOLINT(readability-inconsistent-*) */
{
    int result = (int)syscall(SYS_munmap, start, size);
    if (stops_in_munmap) {
        sem_post(&has_stopped);
        pause();
    }
    return result;
}

static void *stop_inside_a_heap(void *unused)
{
    for (size_t i = 0; i < 100; i++)
        blocks[i] = written(given_size);
    malloc_trim(0);
    free(written(given_size < KIB ? given_size : 60 * KIB));
    stops_in_munmap = true;
    malloc_trim(0);
    return unused;
}

static void *use_the_blocks(void *unused)
{
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < 100; i++) {
            char *old = i % 2 == 0 ? realloc(blocks[i], given_size + 100) : blocks[i];
            blocks[i] = written(given_size);
            CHECK(is_filled(old, given_size, 0xA5));
            free(old);
        }
        malloc_trim(0);
    }
    return unused;
}

static void take_over_the_blocks(void)
{
    in_thread(use_the_blocks, NULL);
    use_the_blocks(NULL);
    CHECK(mallinfo2().uordblks <= mallinfo2().arena);
}

static void while_a_heap_changes(void)
{
    just_before_fork = do_nothing;
    sem_init(&has_stopped, 0, 0);
    start_thread(stop_inside_a_heap, NULL);
    sem_wait(&has_stopped);
    in_child(take_over_the_blocks);
    _exit(0);
}

/* NOLINTEND(clang-analyzer-*) */

SCENARIOS(NAMED(while_handlers_are_added), NAMED(while_a_heap_changes))
