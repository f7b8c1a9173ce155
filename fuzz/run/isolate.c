#include "run/isolate.h"

#include "memory/space.h"
#include "run/guard.h"
#include "run/last_words.h"
#include "run/threads.h"
#include "run/usage.h"
#include "target/target.h"

#include <err.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNWATCHED_SECONDS 0.1

enum { CLEAN_EXIT = 77, MOST_CALLS_IN_STEP = 4096, LOOK_MILLISECONDS = 20 };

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
    progress = shared_memory(sizeof *progress);
    ticks = shared_memory(sizeof *ticks);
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

/* For a child whose own watchdog has fallen silent, as it does if the target blocks its signal.
   A child that only waits for a core is not ended. */
static bool hangs_unwatched(pid_t child)
{
    struct pollfd ending = {(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0};
    unsigned long seen = 0;
    double since = 0, slept = 0;
    bool hangs = false;
    if (ending.fd < 0)
        err(2, "watching a process");
    while (!hangs && poll(&ending, 1, LOOK_MILLISECONDS) <= 0) {
        struct activity now = activity_of(child);
        slept += now.is_runnable ? 0 : LOOK_MILLISECONDS / 1000.0;
        if (*ticks + *progress != seen) {
            seen = *ticks + *progress;
            since = now.seconds + slept;
        }
        hangs = now.seconds + slept - since > patience_seconds + UNWATCHED_SECONDS;
    }
    close(ending.fd);
    return hangs;
}

static void report_unwatched_hang(void)
{
    context = (struct context){.number = outcome->calls, .phase = IN_CALL};
    struct finding *finding = open_finding(RULE_HANG, 0);
    if (finding != NULL)
        snprintf(finding->remark, REMARK_SIZE, "it was still running, with signals blocked");
}

static void run_in_child(runner *run, const struct trace *trace, enum care care)
{
    outcome_clear();
    pid_t child = fork();
    if (child < 0)
        err(2, "starting a process");
    if (child == 0)
        run_child(run, trace, care);
    bool hangs = hangs_unwatched(child);
    if (hangs)
        kill(child, SIGKILL);
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            err(2, "waiting for a process");
    if (hangs)
        report_unwatched_hang();
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        outcome->cut = CUT_KILLED; /* by a person, or for the machine's lack of memory */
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
