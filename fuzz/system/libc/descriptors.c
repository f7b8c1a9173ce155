#include "system/system.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Descriptors are examined in groups. A new one takes the lowest free number, so the search for
   leaked ones ends at a group that is half closed. */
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

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

#define NODE_FOLDER "/sys/devices/system/node/node"

/* What the file holds on the simulated machine, or NULL if the real one serves. */
static const char *machine_file(const char *path)
{
    static const char *const files[][2] = {
        {"/sys/devices/system/cpu/online", "0-3\n"},
        {"/sys/devices/system/cpu/possible", "0-3\n"},
        {"/sys/devices/system/cpu/present", "0-3\n"},
        {"/sys/devices/system/node/online", "0\n"},
        {"/sys/devices/system/node/possible", "0\n"},
        {NODE_FOLDER "0/cpulist", "0-3\n"},
        {"/sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n"},
        {"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "2097152\n"},
        {"/proc/sys/vm/overcommit_memory", "0\n"},
        {"/proc/sys/vm/max_map_count", "65530\n"},
        {"/proc/cpuinfo",
         "processor\t: 0\n\nprocessor\t: 1\n\nprocessor\t: 2\n\nprocessor\t: 3\n\n"},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        if (strcmp(path, files[i][0]) == 0)
            return files[i][1];
    return NULL;
}

/* Reports a real file as not simulated if it matters: one that the target creates outlasts the
   sequence, and one that counts the real processors may contradict sched_getcpu. */
static void name_real_file(const char *path, bool creates)
{
    bool is_harmless = is_random_device(path) || strcmp(path, "/dev/null") == 0 ||
                       strcmp(path, "/dev/zero") == 0 || strcmp(path, "/proc/self/environ") == 0;
    if (!is_harmless && (creates || starts_with(path, "/sys/") || starts_with(path, "/proc/") ||
                         starts_with(path, "/dev/")))
        name_unsimulated("%s", path);
    if (starts_with(path, "/sys/devices/system/cpu") || strcmp(path, "/proc/stat") == 0)
        current_system->processors = get_nprocs() < PROCESSORS ? get_nprocs() : PROCESSORS;
}

int simulated_access(const char *path, int mode)
{
    static const char cpu_folder[] = "/sys/devices/system/cpu/cpu";
    char *end;
    bool is_node = starts_with(path, NODE_FOLDER);
    if (is_node || starts_with(path, cpu_folder)) {
        long number = strtol(path + strlen(is_node ? NODE_FOLDER : cpu_folder), &end, 10);
        if (*end == '\0')
            return or_errno(number < (is_node ? 1 : PROCESSORS) ? 0 : ENOENT);
    }
    if (machine_file(path) != NULL)
        return 0;
    name_real_file(path, false);
    return or_errno(access(path, mode) == 0 ? 0 : errno);
}

DIR *simulated_opendir(const char *path)
{
    name_real_file(path, false);
    enter_system();
    DIR *folder = opendir(path);
    leave_system();
    return folder;
}

int simulated_openat(int folder, const char *path, int flags, mode_t mode)
{
    struct descriptors *open = &current_system->descriptors;
    const char *text = machine_file(path);
    if (text == NULL)
        name_real_file(path, flags & O_CREAT);
    int descriptor = text == NULL ? openat64(folder, path, flags, mode) : memfd_create("file", 0);
    if (descriptor < 0 || (text != NULL && pwrite(descriptor, text, strlen(text), 0) < 0))
        return (int)fail_with(errno);
    if (descriptor < KNOWN_DESCRIPTORS)
        open->is_random[descriptor] = is_random_device(path);
    return descriptor;
}

int simulated_open(const char *path, int flags, mode_t mode)
{
    return simulated_openat(AT_FDCWD, path, flags, mode);
}

/* The descriptors are real, as a pipe's or an eventfd's are, but the wait lets other threads run. */
int simulated_poll(struct pollfd *asked, nfds_t count, int milliseconds)
{
    struct system *system = current_system;
    uint64_t deadline =
        milliseconds < 0 ? NEVER : system->nanoseconds + milliseconds * (NANOSECONDS / 1000);
    int ready;
    while ((ready = poll(asked, count, 0)) <= 0) {
        if (ready < 0 && errno != EINTR)
            return (int)fail_with(errno);
        if (ready == 0 && (milliseconds == 0 || !await_wake(system, &system->descriptors, deadline,
                                                            CALLER, "waits for a descriptor")))
            return 0;
    }
    sync_acquire(system, &system->descriptors);
    return ready;
}

static void wake_readers(void)
{
    sync_release(current_system, &current_system->descriptors);
    wake(current_system, &current_system->descriptors, INT_MAX);
}

ssize_t simulated_write(int descriptor, const void *buffer, size_t size)
{
    ssize_t length = write(descriptor, buffer, size);
    int error = errno;
    if (descriptor > STDERR_FILENO)
        wake_readers();
    return length >= 0 ? length : fail_with(error);
}

int simulated_eventfd_write(int descriptor, uint64_t value)
{
    return simulated_write(descriptor, &value, sizeof value) < 0 ? -1 : 0;
}

int simulated_eventfd_read(int descriptor, uint64_t *value)
{
    return simulated_read(descriptor, value, sizeof *value) < 0 ? -1 : 0;
}

ssize_t simulated_read(int descriptor, void *buffer, size_t size)
{
    if (descriptor >= 0 && descriptor < KNOWN_DESCRIPTORS &&
        current_system->descriptors.is_random[descriptor])
        return simulated_getrandom(buffer, size);
    if (current_system->scheduler.present > 1 && descriptor >= 0)
        simulated_poll(&(struct pollfd){descriptor, POLLIN}, 1,
                       fcntl(descriptor, F_GETFL) & O_NONBLOCK ? 0 : -1);
    ssize_t length = read(descriptor, buffer, size);
    return length >= 0 ? length : fail_with(errno);
}

int simulated_close(int descriptor)
{
    if (descriptor >= 0 && descriptor < KNOWN_DESCRIPTORS)
        current_system->descriptors.is_random[descriptor] = false;
    wake(current_system, &current_system->descriptors, INT_MAX);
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
    if (is_random_device(path))
        return kept(fopencookie(NULL, mode, (cookie_io_functions_t){.read = read_random}));
    if (machine_file(path) != NULL)
        return kept(fdopen(simulated_open(path, O_RDONLY, 0), mode));
    name_real_file(path, *mode != 'r');
    return kept(fopen64(path, mode));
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
