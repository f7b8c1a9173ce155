/* The recorder's side of the spool. */
#ifndef PROGRAMS_RECORD_RECORDING_H
#define PROGRAMS_RECORD_RECORDING_H

#include "programs/record/spool.h"

#include <stdio.h>

struct recording {
    int id;
    struct spool *spool;
    struct event *segments[SEGMENTS];
    uint32_t events; /* set when it is closed */
    bool is_cut;     /* at the limit for a trace */
    size_t calls, processes;
};

/* The memory goes when the last process that has it ends, however that happens. */
void recording_open(struct recording *recording, const char *library);

/* Stops it. Returns how many recorded processes are still running. */
size_t recording_close(struct recording *recording);

/* Writes the text form: one process after another, since each had a heap of its own. */
void recording_write(struct recording *recording, FILE *out);

#endif
