/* syscall(), by which an allocator reaches the kernel without libc's wrappers. */
#include "system/system.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int simulated_sched_getcpu(void);

/* The kernel's own answer is the break, whether it has moved or not. */
static long move_break(uintptr_t address)
{
    simulated_brk((void *)address);
    return (long)current_system->brk.now;
}

static long or_errno(int error)
{
    return error == 0 ? 0 : fail_with(error);
}

long simulated_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case MMAP_CALL:
        return (long)simulated_mmap64((void *)a, b, (int)c, (int)d, (int)e,
                                      (int64_t)f * MMAP_OFFSET_UNIT);
    case SYS_munmap:
        return simulated_munmap((void *)a, b);
    case SYS_mremap:
        return (long)simulated_mremap((void *)a, b, c, (int)d, (void *)e);
    case SYS_mprotect:
        return simulated_mprotect((void *)a, b, (int)c);
    case SYS_madvise:
        return simulated_madvise((void *)a, b, (int)c);
    case SYS_msync:
        return simulated_msync((void *)a, b);
    case SYS_mlock:
    case SYS_munlock:
        return simulated_mlock((void *)a, b);
    case SYS_mincore:
        return simulated_mincore((void *)a, b, (unsigned char *)c);
    case SYS_brk:
        return move_break(a);
    case SYS_getrandom:
        return simulated_getrandom((uint8_t *)a, b);
#ifdef SYS_open
    case SYS_open:
        return simulated_openat(AT_FDCWD, (const char *)a, (int)b, c);
#endif
    case SYS_openat:
        return simulated_openat((int)a, (const char *)b, (int)c, d);
    case SYS_read:
        return simulated_read((int)a, (void *)b, c);
    case SYS_close:
        return simulated_close((int)a);
    case SYS_clock_gettime:
        return simulated_clock_gettime((clockid_t)a, (struct timespec *)b);
    case SYS_nanosleep:
        return or_errno(simulated_clock_nanosleep(CLOCK_MONOTONIC, 0, (const struct timespec *)a));
    case SYS_clock_nanosleep:
        return or_errno(
            simulated_clock_nanosleep((clockid_t)a, (int)b, (const struct timespec *)c));
    case SYS_futex:
        return simulated_futex((uint32_t *)a, (int)b, (uint32_t)c, (const struct timespec *)d,
                               CALLER);
    case SYS_sched_yield:
        return simulated_sched_yield();
    case SYS_gettid:
        return simulated_gettid();
    case SYS_getcpu:
        for (int i = 0; i < 2; i++)
            if ((i == 0 ? a : b) != 0)
                *(unsigned *)(i == 0 ? a : b) = i == 0 ? (unsigned)simulated_sched_getcpu() : 0;
        return 0;
    case SYS_rseq: /* it would outlast the sequence, and all threads share one real one */
        return fail_with(ENOSYS);
    default:
        number = syscall(number, a, b, c, d, e, f);
        return number == -1 ? fail_with(errno) : number;
    }
}
