/* syscall(), by which an allocator reaches the kernel without libc's wrappers. */
#include "system/system.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROCESS_MADVISE = 440, MEMFD_SECRET = 447, MSEAL = 462 }; /* the same on every processor */

/* The kernel's own answer is the break, whether it has moved or not. */
static long move_break(uintptr_t address)
{
    simulated_brk((void *)address);
    return (long)current_system->brk.now;
}

/* The real kernel may serve these. */
static bool is_harmless_call(long number)
{
    static const long calls[] = {
        SYS_getpid,       SYS_getppid,    SYS_writev,        SYS_fsync,         SYS_lseek,
        SYS_readlinkat,   SYS_uname,      SYS_sysinfo,       SYS_getrusage,     SYS_mbind,
        SYS_memfd_create, SYS_ftruncate,  SYS_get_mempolicy, SYS_set_mempolicy, SYS_membarrier,
        SYS_fallocate,    SYS_exit_group, SYS_eventfd2,      SYS_pipe2,         SYS_fstat,
#ifdef SYS_readlink
        SYS_readlink,
#endif
    };
    for (size_t i = 0; i < LENGTH_OF(calls); i++)
        if (calls[i] == number)
            return true;
    return false;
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
    case SYS_mlock2:
        return simulated_mlock((void *)a, b);
    case SYS_munlock:
        return simulated_munlock((void *)a, b);
    case SYS_mlockall:
        return simulated_mlockall((int)a);
    case SYS_munlockall:
        return simulated_munlockall();
    case SYS_mincore:
        return simulated_mincore((void *)a, b, (unsigned char *)c);
    case SYS_brk:
        return move_break(a);
    case SYS_getrandom:
        return simulated_getrandom((uint8_t *)a, b);
#ifdef SYS_open
    case SYS_open:
        return simulated_openat(AT_FDCWD, (const char *)a, (int)b, c);
    case SYS_access:
        return simulated_access((const char *)a, (int)b);
#endif
    case SYS_faccessat:
        return simulated_access((const char *)b, (int)c);
    case SYS_write:
        return simulated_write((int)a, (const void *)b, c);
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
        return simulated_getcpu((unsigned *)a, (unsigned *)b);
    case SYS_sched_getaffinity:
        return simulated_sched_getaffinity((int)a, b, (cpu_set_t *)c) == 0 ? (long)sizeof(long)
                                                                           : -1;
    case SYS_sched_setaffinity:
        return simulated_sched_setaffinity((int)a, b, (const cpu_set_t *)c);
    case SYS_prctl:
        return simulated_prctl((int)a);
    /* Their effects would outlast the sequence, and not every kernel has them. */
    case SYS_rseq:
    case SYS_userfaultfd:
    case SYS_pkey_alloc:
    case PROCESS_MADVISE:
    case MEMFD_SECRET:
    case MSEAL:
        name_unsimulated("system call %ld", number);
        return simulated_absent();
    default:
        if (!is_harmless_call(number))
            name_unsimulated("system call %ld", number);
        if (number == SYS_membarrier)
            order_everything(&current_system->races);
        number = syscall(number, a, b, c, d, e, f);
        return number == -1 ? fail_with(errno) : number;
    }
}
