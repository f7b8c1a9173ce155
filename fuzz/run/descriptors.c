#include "run/descriptors.h"

#include "model/context.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* A new descriptor takes the lowest free number, so the search ends at a stretch that is half empty. */
enum { STRETCH_OF_DESCRIPTORS = 16, KNOWN_DESCRIPTORS = 256, MOST_STREAMS = 1024 };

static bool was_open[KNOWN_DESCRIPTORS];
static int known_descriptors;
static FILE *streams[MOST_STREAMS];
static size_t stream_count;

/* One system call for all of them. Returns how many are open. */
static int find_open(int first, bool is_open[STRETCH_OF_DESCRIPTORS])
{
    struct pollfd asked[STRETCH_OF_DESCRIPTORS];
    int count = 0;
    for (int i = 0; i < STRETCH_OF_DESCRIPTORS; i++)
        asked[i] = (struct pollfd){.fd = first + i};
    while (poll(asked, STRETCH_OF_DESCRIPTORS, 0) < 0)
        if (errno != EINTR)
            err(2, "listing open files");
    for (int i = 0; i < STRETCH_OF_DESCRIPTORS; i++)
        count += is_open[i] = !(asked[i].revents & POLLNVAL);
    return count;
}

void note_descriptors(void)
{
    /* The engine opens its own files at the start, or at low numbers. */
    if (known_descriptors > 0)
        find_open(0, was_open);
    for (; known_descriptors < KNOWN_DESCRIPTORS; known_descriptors += STRETCH_OF_DESCRIPTORS)
        find_open(known_descriptors, was_open + known_descriptors);
}

void close_new_descriptors(void)
{
    while (stream_count > 0)
        fclose(streams[--stream_count]);
    bool is_open[STRETCH_OF_DESCRIPTORS];
    for (int first = 0, count = STRETCH_OF_DESCRIPTORS; count > STRETCH_OF_DESCRIPTORS / 2;
         first += STRETCH_OF_DESCRIPTORS) {
        count = find_open(first, is_open);
        for (int i = 0; i < STRETCH_OF_DESCRIPTORS; i++)
            if (is_open[i] && (first + i >= KNOWN_DESCRIPTORS || !was_open[first + i]))
                close(first + i);
    }
}

/* A stream has memory too, and would be flushed to a descriptor that is no longer its own. */
static FILE *kept(FILE *stream)
{
    if (stream != NULL && stream_count < MOST_STREAMS)
        streams[stream_count++] = stream;
    unlock_harness();
    return stream;
}

FILE *simulated_fopen(const char *path, const char *mode)
{
    lock_harness();
    return kept(fopen64(path, mode));
}

FILE *simulated_fdopen(int descriptor, const char *mode)
{
    lock_harness();
    return kept(fdopen(descriptor, mode));
}

FILE *simulated_tmpfile(void)
{
    lock_harness();
    return kept(tmpfile64());
}

int simulated_fclose(FILE *stream)
{
    lock_harness();
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i] == stream)
            streams[i] = streams[--stream_count];
    int result = fclose(stream);
    unlock_harness();
    return result;
}
