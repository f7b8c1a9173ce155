#include "run/isolate.h"

#include "base/process.h"
#include "run/guard.h"
#include "system/libc/last_words.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNWATCHED_SECONDS 0.1

enum { CLEAN_EXIT = 77, LOOK_MILLISECONDS = 20 };

/* Past the sanitizers' _exit, which may wait for a lock that a report holds. */
static void exit_child(struct verdict *verdict)
{
    verdict->is_running = false;
    syscall(SYS_exit_group, CLEAN_EXIT);
}

static void run_child(struct run *run, driver *drive, const struct trace *trace)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    /* The finding says it all, and a target may print at every call. */
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    if (run->verdict.keeps_stacks)
        listen_for_last_words();
    guard_process();
    run->verdict.leave = exit_child;
    run->verdict.is_running = true;
    drive(run, trace);
    exit_child(&run->verdict);
}

/* The target went round the handlers, or ended the process with a system call. */
static void report_death(struct run *run, int status)
{
    context = (struct context){.number = run->outcome->calls, .phase = IN_CALL};
    struct finding *finding = open_finding(&run->verdict, RULE_CRASH, 0);
    if (finding != NULL && WIFSIGNALED(status))
        snprintf(finding->remark, REMARK_SIZE, "the process died: %s", strsignal(WTERMSIG(status)));
    else if (finding != NULL)
        snprintf(finding->remark, REMARK_SIZE, "the process exited with %d", WEXITSTATUS(status));
}

/* For a child whose own watchdog has fallen silent, as it does if the target blocks its signal.
   A child that only waits for a core is not ended. */
static bool hangs_unwatched(struct run *run, pid_t child)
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
        if (run->outcome->ticks + run->outcome->progress != seen) {
            seen = run->outcome->ticks + run->outcome->progress;
            since = now.seconds + slept;
        }
        hangs = now.seconds + slept - since > run->options.timeout + UNWATCHED_SECONDS;
    }
    close(ending.fd);
    return hangs;
}

static void report_unwatched_hang(struct run *run)
{
    context = (struct context){.number = run->outcome->calls, .phase = IN_CALL};
    struct finding *finding = open_finding(&run->verdict, RULE_HANG, 0);
    if (finding != NULL)
        snprintf(finding->remark, REMARK_SIZE, "it was still running, with signals blocked");
}

void run_isolated(struct run *run, const struct run_options *options, driver *drive,
                  const struct trace *trace)
{
    run_prepare(run, options);
    pid_t child = fork();
    if (child < 0)
        err(2, "starting a process");
    if (child == 0)
        run_child(run, drive, trace);
    bool hangs = hangs_unwatched(run, child);
    if (hangs)
        kill(child, SIGKILL);
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            err(2, "waiting for a process");
    if (hangs)
        report_unwatched_hang(run);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        run->outcome->cut = CUT_KILLED; /* by a person, or for the machine's lack of memory */
    else if (!WIFEXITED(status) || WEXITSTATUS(status) != CLEAN_EXIT)
        report_death(run, status);
}
