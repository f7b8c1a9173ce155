#include "run/isolate.h"

#include "memory/space.h"
#include "run/guard.h"
#include "run/last_words.h"
#include "run/threads.h"
#include "target/target.h"

#include <err.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLEAN_EXIT = 77, MOST_CALLS_IN_STEP = 4096 };

void *shared_memory(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        err(2, "sharing %zu bytes", size);
    return memory;
}

void isolation_prepare(void)
{
    void *frame;
    backtrace(&frame, 1); /* its first call loads a library, which a signal handler must not */
    space_reset();
    outcome = shared_memory(sizeof *outcome);
    if (target.load != NULL)
        target.load();
}

/* Past the sanitizers' _exit, which may wait for a lock that a report holds. */
static void exit_child(void)
{
    sequence_running = false;
    syscall(SYS_exit_group, CLEAN_EXIT);
}

static void run_child(runner *run, const struct trace *trace, enum care care)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    /* The finding says it all, and a target may print at every call. */
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    if (record_frames)
        listen_for_last_words();
    guard_process();
    leave_sequence = exit_child;
    sequence_running = true;
    run(trace, care);
    exit_child();
}

/* The target went round the handlers, or ended the process with a system call. */
static void report_death(int status)
{
    context = (struct context){.number = outcome->calls, .phase = IN_CALL};
    struct finding *finding = open_finding(RULE_CRASH, 0);
    if (finding != NULL && WIFSIGNALED(status))
        snprintf(finding->remark, REMARK_SIZE, "the process died: %s", strsignal(WTERMSIG(status)));
    else if (finding != NULL)
        snprintf(finding->remark, REMARK_SIZE, "the process exited with %d", WEXITSTATUS(status));
}

static void run_in_child(runner *run, const struct trace *trace, enum care care)
{
    outcome_clear();
    pid_t child = fork();
    if (child < 0)
        err(2, "starting a process");
    if (child == 0)
        run_child(run, trace, care);
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            err(2, "waiting for a process");
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        outcome->abandoned = true; /* by a person, or for the machine's lack of memory */
    else if (!WIFEXITED(status) || WEXITSTATUS(status) != CLEAN_EXIT)
        report_death(status);
}

void run_isolated_by(runner *run, const struct trace *trace, enum care care)
{
    if (profile.threads > 1 && trace->length <= MOST_CALLS_IN_STEP) {
        threads_keep_step = true;
        run_in_child(run, trace, care);
        threads_keep_step = false;
        if (!outcome->finished)
            return;
    }
    run_in_child(run, trace, care);
}

void run_isolated(const struct trace *trace, enum care care)
{
    run_isolated_by(run_trace, trace, care);
}
