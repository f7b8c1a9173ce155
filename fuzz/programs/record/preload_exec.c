/* Keeps a child in the recording when its parent clears the environment or sets its own
   LD_PRELOAD. These run after vfork, so they use nothing but the stack. */
#include "programs/record/preload.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

typedef int executor(const char *, char *const[], char *const[]);
typedef int spawner(pid_t *, const char *, const posix_spawn_file_actions_t *,
                    const posix_spawnattr_t *, char *const[], char *const[]);

static struct {
    executor *execve, *execvpe;
    spawner *posix_spawn, *posix_spawnp;
} libc;

/* Another library's constructor may start a program before this one runs. */
__attribute__((constructor)) static void find_libc(void)
{
    if (libc.posix_spawnp != NULL)
        return;
    libc.execve = dlsym(RTLD_NEXT, "execve");
    libc.execvpe = dlsym(RTLD_NEXT, "execvpe");
    libc.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    libc.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

struct launch {
    executor **execute; /* one of these two */
    spawner **spawn;
    const char *path;
    char *const *arguments;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int launch_in(struct launch how, char *const environment[])
{
    find_libc();
    if (how.execute != NULL)
        return (*how.execute)(how.path, how.arguments, environment);
    return (*how.spawn)(how.child, how.path, how.actions, how.attributes, how.arguments,
                        environment);
}

static int launch(struct launch how, char *const environment[])
{
    if (spool == NULL)
        return launch_in(how, environment);
    size_t count = 0;
    const char *theirs = "";
    bool names_spool = false;
    for (; environment != NULL && environment[count] != NULL; count++) {
        if (starts_with(environment[count], PRELOAD))
            theirs = environment[count] + strlen(PRELOAD);
        names_spool |= starts_with(environment[count], SPOOL_VARIABLE "=");
    }
    char preload[sizeof PRELOAD + strlen(spool->library) + 1 + strlen(theirs)];
    char *end = stpcpy(preload, PRELOAD);
    if (!starts_with(theirs, spool->library))
        end = stpcpy(stpcpy(end, spool->library), *theirs == '\0' ? "" : ":");
    stpcpy(end, theirs);

    char *repaired[count + 3], **to = repaired;
    for (size_t i = 0; i < count; i++)
        if (!starts_with(environment[i], PRELOAD))
            *to++ = environment[i];
    if (!names_spool)
        *to++ = spool_setting;
    *to++ = preload;
    *to = NULL;
    return launch_in(how, repaired);
}

static int execute(executor **function, const char *path, char *const arguments[],
                   char *const environment[])
{
    return launch((struct launch){function, .path = path, .arguments = arguments}, environment);
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(&libc.execve, path, arguments, environment);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return execute(&libc.execvpe, file, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execute(&libc.execve, path, arguments, environ);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return execute(&libc.execvpe, file, arguments, environ);
}

/* The arguments end with NULL. For execle, the environment follows. */
static int execute_list(executor **function, const char *path, const char *first, va_list rest,
                        bool has_environment)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *word = first; word != NULL; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i == 0 ? (char *)first : va_arg(rest, char *);
    return execute(function, path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define WITH_LIST(name, function, has_environment)                                                 \
    EXPORTED int name(const char *path, const char *first, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(function, path, first, rest, has_environment);                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WITH_LIST(execl, &libc.execve, false)
WITH_LIST(execle, &libc.execve, true)
WITH_LIST(execlp, &libc.execvpe, false)

#define SPAWNING(name)                                                                             \
    EXPORTED int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,   \
                      const posix_spawnattr_t *attributes, char *const arguments[],                \
                      char *const environment[])                                                   \
    {                                                                                              \
        struct launch how = {NULL, &libc.name, path, arguments, child, actions, attributes};       \
        return launch(how, environment);                                                           \
    }

SPAWNING(posix_spawn)
SPAWNING(posix_spawnp)
