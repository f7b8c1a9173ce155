/* A small allocator on a static array. Each macro gives it one habit that gets in a harness's way. */
#define _GNU_SOURCE
#undef NDEBUG /* so that it has one build */
#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Alignas(16) char memory[1 << 16];
static size_t used;

/* By a way that no harness can intercept. */
static inline long system_call(long number, long a, const void *b, long c, long d)
{
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
}

static void on_first_call(void)
{
#ifdef OPENS_FILES
    assert(open("/dev/null", O_RDONLY) >= 0 && fopen("/dev/null", "r") != NULL);
    assert(dup(0) < 64);
#endif
#ifdef REGISTERS_A_HANDLER
    sigset_t mask;
    assert(signal(SIGSEGV, SIG_IGN) == SIG_DFL);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    assert(!sigismember(&mask, SIGUSR1));
    sigfillset(&mask);
    sigprocmask(SIG_BLOCK, &mask, NULL);
#endif
#ifdef COPIES_MUCH
    static char large[80 << 20];
    memset(large, 1, sizeof large);
#endif
}

static void on_size(size_t size)
{
    (void)size;
#ifdef HANGS_BLOCKED
    static const uint64_t all = UINT64_MAX;
    if (size == 0)
        system_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, 0, sizeof all);
    static volatile size_t turns;
    while (size == 0)
        turns++;
#endif
#ifdef RUNS_AWAY
    for (char *page; size == 0;) {
        page = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            break;
        memset(page, 1, 1 << 20);
    }
#endif
#ifdef FILLS_SLOWLY
    memset(malloc(1 << 20), 1, 1 << 20);
#endif
#ifdef SPINS_IN_THE_SYSTEM
    while (size == 0)
        free(malloc(64));
#endif
#ifdef FAILS_ONCE
    /* Whichever process comes first makes the folder. */
    assert(size != 0 || system_call(SYS_mkdir, (long)FAILS_ONCE, (void *)0700, 0, 0) != 0);
#endif
#ifdef FAILS_ON
    assert(!(FAILS_ON));
#endif
}

void *target_malloc(size_t size)
{
    static int calls;
    if (calls++ == 0)
        on_first_call();
    on_size(size);
    if (size >= sizeof memory - used)
        return NULL;
    void *block = memory + used;
    used += size / 16 * 16 + 16;
    return block;
}

#ifdef HAS_IDLE_FUNCTIONS
void *target_realloc(void *block, size_t size)
{
    return block == NULL ? target_malloc(size) : NULL;
}

void heap_free_everything(void)
{
    used = 0;
}

size_t heap_get_used(void)
{
    return used;
}
#endif
