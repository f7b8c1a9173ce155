/* The heap under several of these targets: a free list for each power of two. The target defines
   where fresh memory comes from. */
#ifndef CLASSES_H
#define CLASSES_H

#include <stddef.h>
#include <stdint.h>

enum { ALIGN = 16, ORDERS = 31 };

typedef struct header {
    _Alignas(ALIGN) struct header *next;
    unsigned order;
} header;

/* At any address. NULL if refused. */
static char *fresh_memory(size_t size);

static header *free_lists[ORDERS];

static inline size_t room_of(const header *block)
{
    return (size_t)1 << block->order;
}

static inline void *take(size_t size)
{
    if (size > (size_t)1 << (ORDERS - 1))
        return NULL;
    unsigned order = 4;
    while ((size_t)1 << order < size)
        order++;
    header *block = free_lists[order];
    if (block) {
        free_lists[order] = block->next;
        return block + 1;
    }
    char *start = fresh_memory(ALIGN + sizeof(header) + ((size_t)1 << order));
    if (!start)
        return NULL;
    block = (header *)(start + -(uintptr_t)start % ALIGN);
    block->order = order;
    return block + 1;
}

static inline void give(header *block)
{
    block->next = free_lists[block->order];
    free_lists[block->order] = block;
}

#endif
