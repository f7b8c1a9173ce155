/* recorder LIBRARY-FOLDER TRACE COMMAND...
   `heapproof record` becomes this program. It runs the command, writes the trace, and then ends as
   the command did. */
#include "programs/record/recording.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The dynamic loader picks the 32-bit or the 64-bit one. */
#define LIBRARY "/$PLATFORM/libheapproof-record.so"

/* A file is replaced only by a whole trace. A pipe or a device is written to directly. */
struct output {
    const char *shown;
    char *path, *partial;
};

static char *joined(const char *first, const char *second, const char *third)
{
    char *text;
    if (asprintf(&text, "%s%s%s", first, second, third) < 0)
        err(2, "recording");
    return text;
}

static _Noreturn void fail_output(const struct output *output)
{
    warn("cannot write the trace %s", output->shown);
    if (output->partial != NULL)
        unlink(output->partial);
    exit(2);
}

static FILE *open_output(const struct output *output)
{
    FILE *file = output->partial != NULL ? fopen(output->partial, "wx") : fopen(output->path, "a");
    if (file == NULL)
        fail_output(output);
    return file;
}

/* Fails now, if it can tell, rather than after a long run. */
static struct output prepare_output(char *path)
{
    struct output output = {path, path, NULL};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && access(path, W_OK) != 0)
        fail_output(&output);
    if (exists && !S_ISREG(status.st_mode))
        return output;
    if ((exists && (output.path = realpath(path, NULL)) == NULL) ||
        asprintf(&output.partial, "%s.%d.partial", output.path, getpid()) < 0)
        fail_output(&output);
    FILE *file = open_output(&output);
    if (putc('#', file) == EOF || fclose(file) != 0)
        fail_output(&output);
    unlink(output.partial);
    return output;
}

static void write_output(struct recording *recording, const struct output *output)
{
    FILE *file = open_output(output);
    recording_write(recording, file);
    if (ferror(file) || fclose(file) != 0 ||
        (output->partial != NULL && rename(output->partial, output->path) != 0))
        fail_output(output);
}

/* LD_PRELOAD has no way to quote, so an awkward folder is named through a descriptor. */
static char *library_entry(const char *folder)
{
    char alias[64];
    if (strpbrk(folder, " :$") == NULL)
        return joined(folder, LIBRARY, "");
    snprintf(alias, sizeof alias, "/proc/%d/fd/%d", getpid(), open(folder, O_PATH | O_CLOEXEC));
    return joined(alias, LIBRARY, "");
}

static void set_environment(const struct recording *recording)
{
    const char *theirs = getenv("LD_PRELOAD");
    char id[16];
    snprintf(id, sizeof id, "%d", recording->id);
    char *preload = joined(recording->spool->library, theirs ? ":" : "", theirs ? theirs : "");
    if (setenv("LD_PRELOAD", preload, 1) != 0 || setenv(SPOOL_VARIABLE, id, 1) != 0)
        err(2, "recording");
    free(preload);
}

/* The command gets the signal mask and dispositions that this process started with. */
static pid_t start(char **command, const sigset_t *mask)
{
    int failure[2], error = 0;
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        err(2, "starting %s", command[0]);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        _exit(write(failure[1], &errno, sizeof errno) < 0);
    }
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) > 0)
        errx(2, "cannot run %s: %s", command[0], strerror(error));
    return child;
}

/* The terminal's signals reach the command anyway. One that is sent to this process is meant for
   the command. */
static int await_end(pid_t child, const sigset_t *watched)
{
    int status;
    siginfo_t info;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwaitinfo(watched, &info) > 0 && info.si_code <= SI_USER && info.si_pid != child)
            kill(child, info.si_signo);
    return status;
}

static int end_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0); /* the command's core file must stay */
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    return 128 + WTERMSIG(status);
}

/* Warns of what went wrong. Success is reported only on a terminal. */
static void tell(const struct recording *recording, const char *trace, size_t running)
{
    if (recording->is_cut)
        warnx("%s stops after %zu calls, at the limit for a trace", trace, recording->calls);
    if (recording->spool->lost > 0)
        warnx("%s lacks about %u calls, of a process that changed its user or ran out of address "
              "space",
              trace, recording->spool->lost);
    if (running > 0)
        warnx("%s lacks the later calls of what the command left running", trace);
    if (isatty(STDERR_FILENO))
        warnx("recorded %zu calls of %zu process%s in %s", recording->calls, recording->processes,
              recording->processes == 1 ? "" : "es", trace);
}

int main(int count, char **arguments)
{
    static const int signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXFSZ, SIGPIPE};
    if (count < 4)
        errx(2, "this program is run by the heapproof command");
    sigset_t watched, before;
    sigemptyset(&watched);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&watched, signals[i]);
    sigprocmask(SIG_BLOCK, &watched, &before);

    static struct recording recording;
    static struct output output;
    output = prepare_output(arguments[2]);
    char *library = library_entry(arguments[1]);
    recording_open(&recording, library);
    free(library);
    set_environment(&recording);
    int status = await_end(start(arguments + 3, &before), &watched);
    size_t running = recording_close(&recording);
    if (recording.events == 0)
        errx(2,
             "nothing was recorded: %s did not load the preloaded library. Did it start, and is "
             "it linked dynamically with glibc?",
             arguments[3]);
    write_output(&recording, &output);
    tell(&recording, output.shown, running);
    return end_like(status);
}
