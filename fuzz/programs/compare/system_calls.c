/* A library is timed on the real system, so its calls to that are counted by tracing it. */
#include "programs/compare/observation.h"

#include "run/guard.h"

#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_SYSTEM_CALL = SIGTRAP | 0x80 };

static void note_release(struct observation *seen, uint64_t start, uint64_t size)
{
    if (seen->release_count == seen->capacity)
        seen->sees_source = false;
    else
        seen->releases[seen->release_count++] =
            (struct release){seen->steps_done, (uintptr_t)start, (uintptr_t)(start + size)};
}

static void note_call(struct observation *seen, uint64_t number, const uint64_t *arguments,
                      uintptr_t *own_break)
{
    uint64_t start = arguments[0], size = arguments[1];
    int detail = (int)arguments[2];
    if (number == SYS_brk && start != 0) {
        if (start < *own_break)
            note_release(seen, start, *own_break - start);
        *own_break = (uintptr_t)start;
    } else if (number == SYS_munmap || number == SYS_mremap ||
               (number == MMAP_CALL && (arguments[3] & MAP_FIXED)) ||
               (number == SYS_mprotect && detail == PROT_NONE) ||
               (number == SYS_madvise && (detail == MADV_DONTNEED || detail == MADV_FREE))) {
        note_release(seen, start, size);
    } else if (number != MMAP_CALL && number != SYS_mprotect && number != SYS_madvise) {
        return;
    }
    seen->source_calls++;
}

static void follow(struct observation *seen, pid_t child)
{
    uintptr_t own_break = (uintptr_t)sbrk(0);
    int status;
    for (bool is_first = true; waitpid(child, &status, 0) > 0 && WIFSTOPPED(status);
         is_first = false) {
        struct __ptrace_syscall_info call;
        bool at_call = WSTOPSIG(status) == AT_SYSTEM_CALL;
        if (is_first)
            ptrace(PTRACE_SETOPTIONS, child, NULL, (void *)PTRACE_O_TRACESYSGOOD);
        if (at_call && ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call) <= 0)
            seen->sees_source = false;
        else if (at_call && call.op == PTRACE_SYSCALL_INFO_ENTRY)
            note_call(seen, call.entry.nr, call.entry.args, &own_break);
        uintptr_t passed_on = at_call || is_first ? 0 : (uintptr_t)WSTOPSIG(status);
        ptrace(PTRACE_SYSCALL, child, NULL, (void *)passed_on);
    }
}

void watch_system_calls(struct observation *seen, void (*function)(void))
{
    malloc_trim(0); /* or glibc would start with what it took for this program */
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        seen->sees_source = ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0;
        if (seen->sees_source)
            raise(SIGSTOP);
        guard_process();
        function();
    } else if (child > 0) {
        follow(seen, child);
    }
}
