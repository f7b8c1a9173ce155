/* Programs to record. The first argument picks one. Built with -fno-builtin. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 20000, SHELVES = 8 };

static void *volatile kept[8];
static void *_Atomic shelves[SHELVES];
static volatile size_t huge = SIZE_MAX, none = 0, odd = 24;

static int every_call(void)
{
    errno = EDOM;
    kept[0] = malloc(24);
    kept[1] = calloc(3, 8);
    kept[2] = memalign(odd, 100);
    kept[3] = aligned_alloc(64, 128);
    int error = posix_memalign((void **)&kept[4], 16, 7);
    kept[5] = valloc(5);
    kept[6] = pvalloc(5);
    kept[0] = reallocarray(kept[0], 10, 500);
    int errno_after = errno;
    free(realloc(kept[1], huge));
    kept[7] = malloc(huge);
    kept[7] = realloc(kept[7], 9);
    kept[7] = realloc(kept[7], none);
    free(kept[1]); /* NOLINT(clang-analyzer-unix.Malloc): its realloc failed */
    return error != 0 || errno_after != EDOM;
}

/* Blocks pass between threads, and each thread gets the addresses that others have just freed. */
static void *swap_blocks(void *unused)
{
    for (size_t i = 0; i < ROUNDS; i++) {
        void *taken = atomic_exchange(&shelves[i % SHELVES], malloc(2001));
        taken = realloc(taken, 3001 + i % 7 * 2000);
        free(taken);
    }
    return unused;
}

static int threads(void)
{
    pthread_t running[THREADS];
    mallopt(M_ARENA_MAX, 1);
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&running[i], NULL, swap_blocks, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(running[i], NULL);
    return 0;
}

/* The second fork runs no fork handlers. */
static int forks(void)
{
    kept[0] = malloc(11);
    kept[1] = malloc(12);
    for (size_t i = 0; i < 2; i++) {
        if ((i == 0 ? fork() : syscall(SYS_fork)) == 0) {
            free(kept[0]);
            kept[1] = realloc(kept[1], 20 + i);
            _exit(0);
        }
        wait(NULL);
    }
    free(kept[0]);
    return 0;
}

static int starts_children(char *self)
{
    char *arguments[] = {self, "leaf", NULL}, *bare[] = {NULL}, *own[] = {"LD_PRELOAD=", NULL};
    pid_t child;
    posix_spawn(&child, self, NULL, NULL, arguments, bare);
    wait(NULL);
    if (fork() == 0)
        _exit(execle(self, self, "leaf", NULL, own));
    wait(NULL);
    clearenv();
    return execlp(self, self, "leaf", NULL);
}

static int wrecks_its_surroundings(void)
{
    closefrom(0);
    if (chdir("/") != 0)
        return 1;
    for (size_t i = 0; i < 5 * ROUNDS; i++)
        free(malloc(33));
    kept[0] = malloc(44);
    return raise(SIGKILL);
}

static int waits(void)
{
    kept[0] = malloc(55);
    return write(STDOUT_FILENO, "!", 1) + pause() != 0;
}

int main(int count, char **arguments)
{
    const char *name = arguments[count - 1];
    if (strcmp(name, "leaf") == 0)
        return (kept[0] = malloc(77)) == NULL;
    return strcmp(name, "calls") == 0      ? every_call()
           : strcmp(name, "threads") == 0  ? threads()
           : strcmp(name, "forks") == 0    ? forks()
           : strcmp(name, "children") == 0 ? starts_children(arguments[0])
           : strcmp(name, "wrecks") == 0   ? wrecks_its_surroundings()
                                           : waits();
}
