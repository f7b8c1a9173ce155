/* Some allocators poison their free memory when they are built with ASan. The harness guards what it
   has not granted in the same way, so it keeps the target's poison apart from its own. */
#ifndef SYSTEM_MEMORY_ANNOTATIONS_H
#define SYSTEM_MEMORY_ANNOTATIONS_H

#include "base/range_set.h"

#include <stdbool.h>

struct annotations {
    struct range_set poisoned;
    bool were_made;
};

/* Undoes the target's poison in [start, end), and no other. */
void lift_annotations(struct annotations *annotations, uintptr_t start, uintptr_t end);
void simulated_unpoison_region(uintptr_t start, size_t size);

/* Forgets them all. Returns whether there were any, which whoever resets memory must then undo. */
bool annotations_reset(struct annotations *annotations);

#endif
