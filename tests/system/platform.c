/* Each request of a size below the number of CHECKS tries one part of the platform, and asserts what
   Linux does. With -DNATIVE this is a program that runs them all on the real system. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE, MILLISECOND = 1000 * 1000 };

static char *map(int access)
{
    return mmap(NULL, PAGE, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL * MILLISECOND + now.tv_nsec;
}

static struct timespec soon(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += time.tv_nsec < 990 * MILLISECOND ? MILLISECOND : 0;
    return time;
}

static char *from_a_constructor;
__attribute__((constructor(101))) static void construct(void)
{
    from_a_constructor = map(READ_WRITE);
}

static void an_early_constructor_gets_memory(void)
{
    assert(from_a_constructor != MAP_FAILED && from_a_constructor[0]++ == 0);
}

static void sleep_takes_its_time(void)
{
    long long before = nanoseconds();
    usleep(2000);
    assert(nanoseconds() - before >= 2 * MILLISECOND);
}

static void mutexes_keep_their_type(void)
{
    pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
                    recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                    plain = PTHREAD_MUTEX_INITIALIZER;
    struct timespec limit = soon();
    assert(pthread_mutex_lock(&checking) == 0);
    assert(pthread_mutex_lock(&checking) == EDEADLK);
    assert(pthread_mutex_unlock(&checking) == 0);
    assert(pthread_mutex_unlock(&checking) == EPERM);
    assert(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_trylock(&recursive) == 0);
    assert(pthread_mutex_unlock(&recursive) == 0 && pthread_mutex_unlock(&recursive) == 0);
    assert(pthread_mutex_lock(&plain) == 0 && pthread_mutex_trylock(&plain) == EBUSY);
    assert(pthread_mutex_timedlock(&plain, &limit) == ETIMEDOUT);
    pthread_mutex_unlock(&plain);
}

static void readers_share_and_spinners_exclude(void)
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_spinlock_t spin;
    assert(pthread_rwlock_rdlock(&lock) == 0 && pthread_rwlock_tryrdlock(&lock) == 0);
    assert(pthread_rwlock_trywrlock(&lock) == EBUSY);
    assert(pthread_rwlock_unlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    assert(pthread_spin_lock(&spin) == 0 && pthread_spin_trylock(&spin) == EBUSY);
    pthread_spin_unlock(&spin);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t go;
static int stage;
static _Atomic uint32_t word;
static _Thread_local int own = 5;

static void *help(void *argument)
{
    assert(own++ == 5);
    errno = EDOM;
    sem_wait(&go);
    assert(errno == EDOM);
    pthread_mutex_lock(&mutex);
    stage = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    usleep(1000);
    word = 1;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    sched_yield();
    word = 2;
    return argument;
}

static void a_thread_of_its_own_is_waited_for(void)
{
    pthread_t helper;
    void *result;
    sem_init(&go, 0, 0);
    pthread_create(&helper, NULL, help, &stage);
    pthread_mutex_lock(&mutex);
    struct timespec limit = soon();
    assert(pthread_cond_timedwait(&changed, &mutex, &limit) == ETIMEDOUT);
    sem_post(&go);
    while (stage == 0)
        pthread_cond_wait(&changed, &mutex);
    pthread_mutex_unlock(&mutex);
    while (word == 0)
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    assert(pthread_join(helper, &result) == 0 && result == &stage && word == 2 && own == 5);
}

static void commit(int number, siginfo_t *info, void *machine)
{
    (void)number, (void)machine;
    mprotect((void *)((uintptr_t)info->si_addr / PAGE * PAGE), PAGE, READ_WRITE);
}

static void a_handler_may_commit_a_page(void)
{
    volatile char *page = map(READ_WRITE);
    page[1] = 7;
    mprotect((void *)page, PAGE, PROT_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = commit, .sa_flags = SA_SIGINFO}, NULL);
    assert(page[1] == 7);
}

static void urandom_gives_bytes(void)
{
    uint64_t numbers[2] = {0};
    int file = open("/dev/urandom", O_RDONLY);
    assert(read(file, numbers, sizeof numbers) == sizeof numbers && numbers[0] != numbers[1]);
    close(file);
}

static void the_break_moves_both_ways(void)
{
    char *start = sbrk(PAGE);
    assert(sbrk(-PAGE) == start + PAGE && sbrk(0) == start);
    assert(brk(start + 8) == 0 && sbrk(0) == start + 8);
    assert(sbrk(INTPTR_MAX) == (void *)-1 && errno == ENOMEM);
}

static void locked_pages_are_not_discarded(void)
{
    char *page = map(READ_WRITE);
    page[0] = 1;
    assert(mlock(page, PAGE) == 0);
    assert(madvise(page, PAGE, MADV_DONTNEED) == -1 && errno == EINVAL && page[0] == 1);
    assert(munlock(page, PAGE) == 0 && madvise(page, PAGE, MADV_DONTNEED) == 0 && page[0] == 0);
    assert(mlockall(MCL_FUTURE) == 0 && madvise(map(READ_WRITE), PAGE, MADV_FREE) == -1);
    munlockall();
}

static void a_guard_empties_and_closes_its_page(void)
{
    enum { GUARD_INSTALL = 102, GUARD_REMOVE };
    char *page = map(READ_WRITE);
    page[0] = 1;
    if (madvise(page, PAGE, GUARD_INSTALL) != 0) /* before Linux 6.13 */
        return;
    assert(madvise(page, PAGE, MADV_DONTNEED) == 0);
    assert(syscall(SYS_uname, page) == -1 && errno == EFAULT);
    assert(madvise(page, PAGE, GUARD_REMOVE) == 0 && page[0] == 0);
    assert(madvise(page, PAGE, GUARD_INSTALL) == 0 && munmap(page, PAGE) == 0);
    assert(map(READ_WRITE)[0] == 0);
}

static void seeds_and_the_bytes_at_start_repeat(void)
{
    char first[16];
    memcpy(first, (void *)getauxval(AT_RANDOM), sizeof first);
    assert(memcmp(first, (void *)getauxval(AT_RANDOM), sizeof first) == 0);
    srandom(7);
    long number = random();
    srandom(7);
    assert(random() == number && random() != number);
}

static pthread_barrier_t barrier;
static pthread_mutex_t robust;
static int bell, handed_over;

static void *lock_and_exit(void *argument)
{
    uint64_t rings;
    pthread_mutex_lock(&robust);
    handed_over = 1;
    pthread_barrier_wait(&barrier);
    assert(read(bell, &rings, sizeof rings) == sizeof rings && handed_over == 2);
    pthread_exit(argument);
}

static void a_thread_may_exit_with_a_robust_mutex(void)
{
    pthread_t helper;
    pthread_mutexattr_t kind;
    void *result;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &kind);
    pthread_barrier_init(&barrier, NULL, 2);
    bell = eventfd(0, 0);
    pthread_create(&helper, NULL, lock_and_exit, &bell);
    pthread_barrier_wait(&barrier);
    assert(handed_over++ == 1 && pthread_mutex_trylock(&robust) == EBUSY);
    usleep(100);
    eventfd_write(bell, 1);
    assert(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_consistent(&robust) == 0);
    assert(pthread_join(helper, &result) == 0 && result == &bell);
}

static void every_count_of_processors_agrees(void)
{
    cpu_set_t allowed, one = {0};
    char text[64] = "";
    FILE *file = fopen("/sys/devices/system/cpu/possible", "r");
    assert(fgets(text, sizeof text, file) != NULL && fclose(file) == 0);
    long last = strchr(text, '-') == NULL ? 0 : strtol(strrchr(text, '-') + 1, NULL, 10);
    assert(last + 1 == sysconf(_SC_NPROCESSORS_CONF));
    assert(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    assert(CPU_ISSET(sched_getcpu(), &allowed) && !CPU_ISSET(last + 1, &allowed));
    while (!CPU_ISSET(last, &allowed))
        last--;
    CPU_SET(last, &one);
    assert(sched_setaffinity(0, sizeof one, &one) == 0 && sched_getcpu() == last);
}

static void the_time_stamp_counter_runs_during_a_sleep(void)
{
#ifdef __x86_64__
    unsigned long long before = __builtin_ia32_rdtsc();
    usleep(50 * 1000);
    assert(__builtin_ia32_rdtsc() - before > 10 * MILLISECOND);
#endif
}

static void dlsym_gives_the_same_functions(void)
{
    void *(*next_sbrk)(intptr_t) = (void *(*)(intptr_t))dlsym(RTLD_NEXT, "sbrk");
    assert(next_sbrk(0) == sbrk(0) && dlsym(RTLD_NEXT, "no such function") == NULL);
}

static _Atomic struct wide {
    long first, second, third;
} wide;

static void *publish(void *argument)
{
    *(int *)argument = 1;
    struct wide old = {0};
    assert(atomic_compare_exchange_strong(&wide, &old, ((struct wide){1, 2, 3})));
    return NULL;
}

static void wide_atomics_order_accesses(void)
{
    static int published;
    pthread_t helper;
    pthread_create(&helper, NULL, publish, &published);
    for (struct wide seen = {0}; seen.third != 3; seen = atomic_load(&wide))
        sched_yield();
    assert(published == 1);
}

static void (*const CHECKS[])(void) = {
    an_early_constructor_gets_memory,
    sleep_takes_its_time,
    mutexes_keep_their_type,
    readers_share_and_spinners_exclude,
    a_thread_of_its_own_is_waited_for,
    a_handler_may_commit_a_page,
    urandom_gives_bytes,
    the_break_moves_both_ways,
    locked_pages_are_not_discarded,
    a_guard_empties_and_closes_its_page,
    seeds_and_the_bytes_at_start_repeat,
    a_thread_may_exit_with_a_robust_mutex,
    every_count_of_processors_agrees,
    the_time_stamp_counter_runs_during_a_sleep,
    dlsym_gives_the_same_functions,
    wide_atomics_order_accesses,
};

void *target_malloc(size_t size)
{
    if (size < sizeof CHECKS / sizeof *CHECKS)
        CHECKS[size]();
    return size > PAGE ? NULL : map(READ_WRITE);
}

#ifdef NATIVE
int main(void)
{
    for (size_t i = 0; i < sizeof CHECKS / sizeof *CHECKS; i++)
        target_malloc(i);
}
#endif
