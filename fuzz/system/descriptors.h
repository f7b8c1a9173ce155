/* Closes what a sequence has opened, by whichever function. */
#ifndef SYSTEM_DESCRIPTORS_H
#define SYSTEM_DESCRIPTORS_H

#include <stdbool.h>
#include <stdio.h>

enum { KNOWN_DESCRIPTORS = 256, MOST_STREAMS = 1024 };

struct descriptors {
    bool was_open[KNOWN_DESCRIPTORS];
    int known;
    FILE *streams[MOST_STREAMS];
    size_t stream_count;
};

/* Before the sequence. */
void note_descriptors(struct descriptors *open);

void close_new_descriptors(struct descriptors *open);

#endif
