/* The allocator behind each shape: a free list for each of eight sizes, cut from one buffer. With
   -DFAULT, the blocks of one size are cut too short. */
#ifndef LISTS_H
#define LISTS_H

#include <stddef.h>

enum { STEP = 16, CLASSES = 8 };

struct lists {
    char *next, *end;
    void *unused[CLASSES];
};

static inline void lists_start(struct lists *lists, void *memory, size_t bytes)
{
    lists->next = (char *)memory;
    lists->end = lists->next + bytes;
    for (int kind = 0; kind < CLASSES; kind++)
        lists->unused[kind] = NULL;
}

static inline void *lists_take(struct lists *lists, size_t size)
{
    size_t kind = (size - 1) / STEP, room = (kind + 2) * STEP;
    if (kind >= CLASSES)
        return NULL;
    void *block = lists->unused[kind];
    if (block != NULL) {
        lists->unused[kind] = *(void **)block;
        return block;
    }
    if (room > (size_t)(lists->end - lists->next))
        return NULL;
    *(size_t *)lists->next = kind;
    block = lists->next + STEP;
#ifdef FAULT
    room -= kind == 6 ? STEP : 0;
#endif
    lists->next += room;
    return block;
}

static inline void lists_give(struct lists *lists, void *block)
{
    size_t kind = *(size_t *)((char *)block - STEP);
    *(void **)block = lists->unused[kind];
    lists->unused[kind] = block;
}

#endif
