/* Small objects without headers: the caller passes the size again when it gives one back. */
#ifndef SMALL_OBJECTS_H
#define SMALL_OBJECTS_H

#include <stddef.h>

enum { SMALL_STEP = 16, SMALL_MAX = 512 };

/* Set `get_chunk` and zero the rest. It returns memory aligned to SMALL_STEP, or NULL. */
typedef struct {
    void *(*get_chunk)(size_t size);
    void *free_lists[SMALL_MAX / SMALL_STEP];
} small_objects;

/* NULL for size 0, above SMALL_MAX, or when no chunk is to be had. */
void *small_new(small_objects *objects, size_t size);
void small_delete(small_objects *objects, void *object, size_t size);

#endif
