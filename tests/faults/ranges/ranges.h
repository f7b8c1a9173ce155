/* A heap without block headers: the caller says how large a block was. Zero the struct to start. */
#ifndef RANGES_H
#define RANGES_H

#include <stdbool.h>
#include <stddef.h>

#define RANGES_GRAIN (2 * sizeof(void *))

typedef struct {
    struct range *first;
    void *(*grow)(size_t size); /* aligned to the grain, or NULL; called with the lock held */
    void (*lock)(void);         /* must nest */
    void (*unlock)(void);
} ranges;

bool ranges_add(ranges *heap, void *memory, size_t size);
/* Size 0 gives NULL. */
void *ranges_get(ranges *heap, size_t size);
void ranges_put(ranges *heap, void *block, size_t size);
void *ranges_resize(ranges *heap, void *block, size_t old_size, size_t size);

#endif
