/* Each request of a size below the number of CHECKS tries one part of the platform, and asserts what
   Linux does. With -DNATIVE this is a program that runs them all on the real system. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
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
    sem_wait(&go);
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

static void (*const CHECKS[])(void) = {
    an_early_constructor_gets_memory,
    sleep_takes_its_time,
    mutexes_keep_their_type,
    readers_share_and_spinners_exclude,
    a_thread_of_its_own_is_waited_for,
    a_handler_may_commit_a_page,
    urandom_gives_bytes,
    the_break_moves_both_ways,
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
