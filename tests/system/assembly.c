/* Each size does something else that the thread sanitizer does not follow. */
#define _GNU_SOURCE
#include <assert.h>
#include <heapproof/target.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __x86_64__
#define EXCHANGE "xchg %0, (%1)"
#define WHOLE_BODY "lock incl (%rdi); ret"
#else
#define EXCHANGE ".arch_extension lse; swpal %0, %0, [%1]"
#define WHOLE_BODY "ldar w0, [x0]; ret"
#endif

#ifdef WHOLE_FUNCTION
__asm__(".text\nbump: " WHOLE_BODY);
#endif

long statistic, lock, shared, of_processor[4];
static atomic_int other_statistic;

static long exchange(long *word, long value)
{
    __asm__ volatile(EXCHANGE : "+r"(value) : "r"(word) : "memory");
    return value;
}

void *target_malloc(size_t size)
{
    if (size == 1)
        exchange(&statistic, 1);
    if (size == 2)
        __atomic_fetch_max(&statistic, 2, __ATOMIC_RELAXED);
    while (size == 3 && exchange(&lock, 1) != 0)
        continue;
    if (size <= 3) {
        atomic_fetch_add_explicit(&other_statistic, 1, memory_order_relaxed);
        shared++;
    }
    if (size == 3)
        *(volatile long *)&lock = 0;
    if (size == 4)
        of_processor[sched_getcpu()]++;
    if (size == 5) {
        int first = sched_getcpu();
        assert(sched_getcpu() == first);
    }
    if (size == 6) {
        char text[64];
        snprintf(text, sizeof text, "%p %p", (void *)pthread_self(), sbrk(0));
        heapproof_fail(text);
    }
    return NULL;
}
