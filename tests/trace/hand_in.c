/* A hand-in that never reuses memory, with one habit chosen by -D. */
#include <string.h>

#include "memlib.h"
#include "mm.h"

enum { HEADER = 16 };

static char *spare;

int mm_init(void)
{
#ifdef INIT_FAILS
    return -1;
#endif
#ifndef KEEPS_STATICS
    spare = NULL;
#endif
    return 0;
}

void *mm_malloc(size_t size)
{
#ifdef GIVES_UP
    if (size > (6 << 20))
        return NULL;
#endif
    char *block = size <= HEADER ? spare : NULL;
    if (block != NULL) {
        spare = NULL;
        return block;
    }
#ifdef MISALIGNS
    block = mem_sbrk((int)size + 2 * HEADER + 4);
#elif defined FORGETS_HEADER
    block = mem_sbrk((int)size);
#else
    block = mem_sbrk((int)(size + 2 * HEADER) & -HEADER);
#endif
    if (block == (void *)-1)
        return NULL;
    *(size_t *)block = size;
    return block + HEADER;
}

void mm_free(void *block)
{
    spare = block;
}

void *mm_realloc(void *old, size_t size)
{
#ifndef KEEPS_EMPTY_BLOCKS
    if (size == 0)
        return NULL;
#endif
    char *block = mm_malloc(size);
    if (block == NULL || old == NULL)
        return block;
    size_t kept = *(size_t *)((char *)old - HEADER);
#ifdef READS_PAST_THE_BREAK
    kept += *((volatile char *)mem_heap_hi() + 9) & 0;
#elif defined LOSES_A_BYTE
    kept--;
#endif
    return memmove(block, old, kept < size ? kept : size);
}
