/* Some allocators poison their free memory when they are built with ASan. The harness guards what it
   has not granted in the same way, so it keeps the target's poison apart from its own. */
#ifndef MEMORY_ANNOTATIONS_H
#define MEMORY_ANNOTATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Undoes the target's poison in [start, end), and no other. */
void lift_annotations(uintptr_t start, uintptr_t end);

bool is_annotated(uintptr_t start, size_t size);

/* Forgets them all. Returns whether there were any, which whoever resets memory must then undo. */
bool annotations_reset(void);

#endif
