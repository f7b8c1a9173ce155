/* Tells memory that is held back from memory that is lost: can it be had again at all? */
#ifndef DRIVERS_RECOVERY_H
#define DRIVERS_RECOVERY_H

#include "drivers/drivers.h"

enum { MAX_SAMPLES = 64, FEWEST_MISSING = 6 };

/* Bytes of the memory that the heap has moved through. */
struct samples {
    uintptr_t addresses[MAX_SAMPLES];
    bool came_back[MAX_SAMPLES];
    size_t count, offered;
    uintptr_t latest; /* the block that was offered last */
};

/* Takes each block at a new address, and keeps an even sample of the way from one to the next. */
void offer_sample(struct samples *samples, const struct block *block);

/* Takes a block that was just handed out, and marks the samples in it. */
void note_returned_samples(struct samples *samples, const struct block *block);

/* Those that the target still holds, and has not handed out again. */
size_t count_missing(struct run *run, const struct samples *samples);
bool many_are_missing(struct run *run, const struct samples *samples);

/* Frees more blocks and bytes than a quarantine or a lazy list holds, and lets time pass.
   False if the target could not supply them. */
bool flush_caches(struct run *run, struct samples *samples, double deadline);

/* Allocates all that the target holds, in every size. True if many samples are not among it. */
bool samples_are_lost(struct run *run, struct samples *samples, const struct trace *trace,
                      double deadline);

/* From now on the system refuses everything. False if the options rule that out. */
bool stop_growth(struct run *run);

/* The largest malloc that succeeds while the system refuses. It leaves the heap of no more use. */
size_t largest_to_be_had(struct run *run, size_t most);

/* Frees whatever is still live, and forgets the variables that the trace does not have. */
void free_leftovers_of(struct run *run, const struct trace *trace);

#endif
