/* Closes what a sequence has opened, by whichever function, and stands in for /dev/urandom and for the
   files that tell of the machine. */
#ifndef SYSTEM_LIBC_DESCRIPTORS_H
#define SYSTEM_LIBC_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

enum { KNOWN_DESCRIPTORS = 256, MOST_STREAMS = 1024 };

struct descriptors {
    bool was_open[KNOWN_DESCRIPTORS];
    bool is_random[KNOWN_DESCRIPTORS];
    int known;
    FILE *streams[MOST_STREAMS];
    size_t stream_count;
};

/* Before the sequence. */
void note_descriptors(struct descriptors *open);

void close_new_descriptors(struct descriptors *open);

int simulated_openat(int folder, const char *path, int flags, mode_t mode);
ssize_t simulated_read(int descriptor, void *buffer, size_t size);
int simulated_close(int descriptor);
int simulated_access(const char *path, int mode);
ssize_t simulated_write(int descriptor, const void *buffer, size_t size);

#endif
