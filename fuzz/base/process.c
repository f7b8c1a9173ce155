#include "base/process.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double processor_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

double seconds_with_children(void)
{
    struct tms used;
    times(&used);
    clock_t ticks = used.tms_utime + used.tms_stime + used.tms_cutime + used.tms_cstime;
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

static void read_line(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    close(file);
}

struct activity activity_of(pid_t process)
{
    char path[32], text[128];
    clockid_t clock;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    read_line(path, text, sizeof text);
    const char *name_end = strrchr(text, ')');
    return (struct activity){clock_getcpuclockid(process, &clock) == 0 ? seconds_on(clock) : 0,
                             name_end != NULL && strchr("RD", name_end[2]) != NULL};
}

struct process_memory process_memory(void)
{
    char text[128];
    read_line("/proc/self/statm", text, sizeof text);
    char *rest;
    size_t page = (size_t)getpagesize();
    size_t mapped = strtoul(text, &rest, 10) * page;
    return (struct process_memory){mapped, strtoul(rest, NULL, 10) * page};
}

void *shared_memory(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        err(2, "sharing %zu bytes", size);
    return memory;
}
