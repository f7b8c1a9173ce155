/* The room that a block takes in the heap: its payload, padding and header. */
#ifndef PROGRAMS_COMPARE_ROOMS_H
#define PROGRAMS_COMPARE_ROOMS_H

#include "programs/compare/observation.h"

struct placed_block {
    uintptr_t address;
    size_t size;
    size_t asked; /* of the target: more than the size where padding stands in for memalign */
    size_t usable;
    size_t room;
};

/* Sorts the blocks by address, and sets their rooms. False if one could not be measured. */
bool measure_rooms(const struct observation *seen, struct placed_block *blocks, size_t count);

#endif
