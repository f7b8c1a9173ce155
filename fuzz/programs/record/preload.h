/* What the files of the preloaded library share. None of it allocates. */
#ifndef PROGRAMS_RECORD_PRELOAD_H
#define PROGRAMS_RECORD_PRELOAD_H

#include "programs/record/spool.h"

#define EXPORTED __attribute__((visibility("default")))

/* NULL if this process is not being recorded. */
extern struct spool *spool;

/* SPOOL_VARIABLE=ID, as this process got it. */
extern char spool_setting[];

/* Returns the event's number, or 0 if it was not logged. Keeps errno. */
uint32_t log_event(unsigned op, const void *address, uint64_t size, uint64_t extra);

#endif
