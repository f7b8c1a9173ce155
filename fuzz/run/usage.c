#include "run/usage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct process_memory process_memory(void)
{
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    if (file >= 0 && read(file, text, sizeof text - 1) < 0)
        text[0] = '\0';
    close(file);
    char *rest;
    size_t page = (size_t)getpagesize();
    size_t mapped = strtoul(text, &rest, 10) * page;
    return (struct process_memory){mapped, strtoul(rest, NULL, 10) * page};
}
