#include "system/system.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* A new descriptor takes the lowest free number, so the search ends at a stretch that is half empty. */
enum { STRETCH_OF_DESCRIPTORS = 16 };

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

void note_descriptors(struct descriptors *open)
{
    /* The engine opens its own files at the start, or at low numbers. */
    if (open->known > 0)
        find_open(0, open->was_open);
    for (; open->known < KNOWN_DESCRIPTORS; open->known += STRETCH_OF_DESCRIPTORS)
        find_open(open->known, open->was_open + open->known);
}

void close_new_descriptors(struct descriptors *open)
{
    while (open->stream_count > 0)
        fclose(open->streams[--open->stream_count]);
    memset(open->is_random, 0, sizeof open->is_random);
    bool is_open[STRETCH_OF_DESCRIPTORS];
    for (int first = 0, count = STRETCH_OF_DESCRIPTORS; count > STRETCH_OF_DESCRIPTORS / 2;
         first += STRETCH_OF_DESCRIPTORS) {
        count = find_open(first, is_open);
        for (int i = 0; i < STRETCH_OF_DESCRIPTORS; i++)
            if (is_open[i] && (first + i >= KNOWN_DESCRIPTORS || !open->was_open[first + i]))
                close(first + i);
    }
}

/* A stream has memory too, and would be flushed to a descriptor that is no longer its own. */
static FILE *kept(FILE *stream)
{
    struct descriptors *open = &current_system->descriptors;
    if (stream != NULL && open->stream_count < MOST_STREAMS)
        open->streams[open->stream_count++] = stream;
    leave_system();
    return stream;
}

static bool is_random_device(const char *path)
{
    return strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0;
}

int simulated_openat(int folder, const char *path, int flags, mode_t mode)
{
    struct descriptors *open = &current_system->descriptors;
    int descriptor = openat64(folder, path, flags, mode);
    if (descriptor >= 0 && descriptor < KNOWN_DESCRIPTORS)
        open->is_random[descriptor] = is_random_device(path);
    return descriptor >= 0 ? descriptor : (int)fail_with(errno);
}

int simulated_open(const char *path, int flags, mode_t mode)
{
    return simulated_openat(AT_FDCWD, path, flags, mode);
}

ssize_t simulated_read(int descriptor, void *buffer, size_t size)
{
    if (descriptor >= 0 && descriptor < KNOWN_DESCRIPTORS &&
        current_system->descriptors.is_random[descriptor])
        return simulated_getrandom(buffer, size);
    ssize_t length = read(descriptor, buffer, size);
    return length >= 0 ? length : fail_with(errno);
}

int simulated_close(int descriptor)
{
    if (descriptor >= 0 && descriptor < KNOWN_DESCRIPTORS)
        current_system->descriptors.is_random[descriptor] = false;
    return close(descriptor) == 0 ? 0 : (int)fail_with(errno);
}

static ssize_t read_random(void *unused, char *buffer, size_t size)
{
    (void)unused;
    return simulated_getrandom((uint8_t *)buffer, size);
}

FILE *simulated_fopen(const char *path, const char *mode)
{
    enter_system();
    return kept(is_random_device(path)
                    ? fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_random})
                    : fopen64(path, mode));
}

FILE *simulated_fdopen(int descriptor, const char *mode)
{
    enter_system();
    return kept(fdopen(descriptor, mode));
}

FILE *simulated_tmpfile(void)
{
    enter_system();
    return kept(tmpfile64());
}

int simulated_fclose(FILE *stream)
{
    struct descriptors *open = &enter_system()->descriptors;
    for (size_t i = 0; i < open->stream_count; i++)
        if (open->streams[i] == stream)
            open->streams[i] = open->streams[--open->stream_count];
    int result = fclose(stream);
    leave_system();
    return result;
}
