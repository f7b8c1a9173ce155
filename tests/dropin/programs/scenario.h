/* A test program is a table of scenarios, and runs the one that its argument names. */
#ifndef TESTS_DROPIN_SCENARIO_H
#define TESTS_DROPIN_SCENARIO_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define CHECK(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

struct scenario {
    const char *name;
    void (*run)(void);
};

/* The second argument, for scenarios that take a size. */
static size_t given_size;

#define SCENARIOS(...)                                                                             \
    int main(int count, char **arguments)                                                          \
    {                                                                                              \
        static const struct scenario all[] = {__VA_ARGS__};                                        \
        given_size = count > 2 ? strtoul(arguments[2], NULL, 10) : 0;                              \
        for (size_t i = 0; count > 1 && i < sizeof all / sizeof *all; i++)                         \
            if (strcmp(arguments[1], all[i].name) == 0)                                            \
                return all[i].run(), 0;                                                            \
        errx(2, "no such scenario");                                                               \
    }
#define NAMED(function)                                                                            \
    {                                                                                              \
        .name = #function, .run = (function)                                                       \
    }

static inline void *written(size_t size)
{
    CHECK(size > 0);
    void *block = malloc(size);
    CHECK(block != NULL);
    return memset(block, 0xA5, size);
}

static inline bool is_filled(const void *block, size_t size, unsigned char byte)
{
    const unsigned char *bytes = block;
    return size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

enum measure { MAPPED, RESIDENT };

/* Not by stdio, whose malloc would change the figure: after a trim it may take a huge page. */
static inline size_t bytes_now(enum measure measure)
{
    char line[100] = "", *rest = line;
    int file = open("/proc/self/statm", O_RDONLY);
    CHECK(file >= 0 && read(file, line, sizeof line - 1) > 0 && close(file) == 0);
    size_t mapped = strtoul(rest, &rest, 10), resident = strtoul(rest, &rest, 10);
    return (measure == MAPPED ? mapped : resident) * (size_t)getpagesize();
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void in_thread(void *(*function)(void *), void *argument)
{
    pthread_join(start_thread(function, argument), NULL);
}

#endif
