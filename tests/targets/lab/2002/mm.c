/* A hand-in for the 2002 lab: a free list in address order. Like many, it keeps pointers in 32-bit
   words, so it is correct only where that lab builds it.

   heapproof fuzz tests/targets/lab/2002/mm.c */
#include <stdint.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

team_t team = {"address order", "heapproof", "heapproof", "", ""};

#define HEADER 8U
#define MAX_REQUEST (1U << 30)
#define SIZE(block) (((unsigned *)(uintptr_t)(block))[0])
#define NEXT(block) (((unsigned *)(uintptr_t)(block))[1])

static unsigned free_list;

int mm_init(void)
{
    free_list = 0;
    return 0;
}

void *mm_malloc(size_t request)
{
    if (request == 0 || request > MAX_REQUEST)
        return NULL;
    unsigned size = ((request + 7) & ~7U) + HEADER;
    unsigned *link = &free_list;
    while (*link && SIZE(*link) < size)
        link = &NEXT(*link);
    unsigned block = *link;
    if (!block) {
        void *fresh = mem_sbrk((int)size);
        if (fresh == (void *)-1)
            return NULL;
        block = (uintptr_t)fresh;
    } else if (SIZE(block) == size) {
        *link = NEXT(block);
    } else {
        SIZE(block) -= size;
        block += SIZE(block);
    }
    SIZE(block) = size;
    return (void *)(uintptr_t)(block + HEADER);
}

static void merge_with_next(unsigned block)
{
    if (block + SIZE(block) == NEXT(block)) {
        SIZE(block) += SIZE(NEXT(block));
        NEXT(block) = NEXT(NEXT(block));
    }
}

void mm_free(void *ptr)
{
    if (!ptr)
        return;
    unsigned block = (uintptr_t)ptr - HEADER, lower = 0, *link = &free_list;
    while (*link && *link < block) {
        lower = *link;
        link = &NEXT(lower);
    }
    NEXT(block) = *link;
    *link = block;
    merge_with_next(block);
    if (lower)
        merge_with_next(lower);
}

void *mm_realloc(void *ptr, size_t size)
{
    void *moved = mm_malloc(size);
    if (!ptr || (size && !moved))
        return moved;
    size_t room = SIZE((uintptr_t)ptr - HEADER) - HEADER;
    if (moved)
        memcpy(moved, ptr, size < room ? size : room);
    mm_free(ptr);
    return moved;
}
