/* A hand-in for the 2015 lab: a free list for each power of two, with the lists' heads in the heap.

   heapproof fuzz tests/targets/lab/2015/mm.c */
#include <assert.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

#ifdef DRIVER
#define malloc mm_malloc
#define free mm_free
#define realloc mm_realloc
#define calloc mm_calloc
#endif

enum { HEADER = 8, MIN_ORDER = 4, ORDERS = 31, MAX_REQUEST = (1 << (ORDERS - 1)) - HEADER };

static void **lists;

static size_t *order_of(void *ptr)
{
    return (size_t *)((char *)ptr - HEADER);
}

int mm_init(void)
{
    lists = mem_sbrk(ORDERS * 8);
    if (lists == (void *)-1)
        return -1;
    memset(lists, 0, ORDERS * sizeof *lists);
    return 0;
}

static void *allocate(size_t size)
{
    if (size == 0 || size > MAX_REQUEST)
        return NULL;
    size_t order = MIN_ORDER;
    while (((size_t)1 << order) < size + HEADER)
        order++;
    void **ptr = lists[order];
    if (ptr) {
        lists[order] = *ptr;
        return ptr;
    }
    char *fresh = mem_sbrk(1 << order);
    if (fresh == (char *)-1)
        return NULL;
    *order_of(fresh + HEADER) = order;
    return fresh + HEADER;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void free(void *ptr)
{
    if (!ptr)
        return;
    *(void **)ptr = lists[*order_of(ptr)];
    lists[*order_of(ptr)] = ptr;
}

void *realloc(void *ptr, size_t size)
{
    size_t room = ptr ? ((size_t)1 << *order_of(ptr)) - HEADER : 0;
    if (size == 0) {
        free(ptr);
        return NULL;
    }
    if (size <= room)
        return ptr;
    void *moved = allocate(size);
    if (moved && ptr) {
        memcpy(moved, ptr, room);
        free(ptr);
    }
    return moved;
}

void *calloc(size_t nmemb, size_t size)
{
    void *ptr = nmemb && size <= MAX_REQUEST / nmemb ? allocate(nmemb * size) : NULL;
    return ptr ? memset(ptr, 0, nmemb * size) : NULL;
}

void mm_checkheap(int lineno)
{
    (void)lineno;
    for (size_t order = MIN_ORDER; order < ORDERS; order++)
        for (void *ptr = lists[order]; ptr; ptr = *(void **)ptr)
            assert(ptr > mem_heap_lo() && ptr < mem_heap_hi() && *order_of(ptr) == order);
}
