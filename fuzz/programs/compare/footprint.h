/* From an observed run to its footprint over time, and a map of the heap at the peak of payload. */
#ifndef PROGRAMS_COMPARE_FOOTPRINT_H
#define PROGRAMS_COMPARE_FOOTPRINT_H

#include "programs/compare/observation.h"

enum { MOST_POINTS = 300, MOST_CELLS = 768 };

/* The rest of a cell is free. */
struct cell {
    size_t payload, overhead;
};

struct footprint {
    size_t peak;
    bool is_by_use; /* as opposed to all being held from a simulated source */
    bool knows_rooms;
    size_t rooms; /* of the blocks that are live at the peak of payload */

    size_t points; /* each is the highest of an equal share of the steps */
    size_t payloads[MOST_POINTS], footprints[MOST_POINTS];

    size_t mapped_bytes, cell_bytes; /* the heap's stretches, end to end */
    struct cell cells[MOST_CELLS];
};

void measure_footprint(const struct observation *seen, struct footprint *result);

#endif
