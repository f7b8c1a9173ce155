/* A hand-in for the 2016 lab: an implicit list with a tag at both ends of each block.

   heapproof fuzz tests/targets/lab/2016/mm.c */
#include <stdbool.h>
#include <stdint.h>

#include "memlib.h"
#include "mm.h"

#ifdef DRIVER
#define malloc mm_malloc
#define free mm_free
#define realloc mm_realloc
#define calloc mm_calloc
#define memset mem_memset
#define memcpy mem_memcpy
#endif

/* The block's length in words, which is even, plus 1 while it is used. */
typedef uint64_t tag;
enum { USED = 1, TAGS = 2 };
static const size_t max_request = SIZE_MAX / 4;

static tag *first;

static size_t words_of(const tag *block)
{
    return *block & ~(tag)USED;
}

static void set_tags(tag *block, size_t words, tag used)
{
    block[0] = block[words - 1] = words | used;
}

bool mm_init(void)
{
    tag *edges = mem_sbrk(TAGS * sizeof(tag));
    if (edges == (void *)-1)
        return false;
    edges[0] = edges[1] = USED;
    first = &edges[1];
    return true;
}

static void *allocate(size_t size)
{
    if (size == 0 || size > max_request)
        return NULL;
    size_t words = (size + 15) / 16 * 2 + TAGS;
    tag *block = first;
    while (words_of(block) && (*block & USED || *block < words))
        block += words_of(block);
    if (!words_of(block)) {
        if (mem_sbrk((intptr_t)(words * sizeof(tag))) == (void *)-1)
            return NULL;
        block[words] = USED;
    } else if (*block > words) {
        set_tags(block + words, *block - words, 0);
    }
    set_tags(block, words, USED);
    return block + 1;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void free(void *ptr)
{
    if (!ptr)
        return;
    tag *start = (tag *)ptr - 1, *end = start + words_of(start);
    if (!(*end & USED))
        end += *end;
    if (!(start[-1] & USED))
        start -= start[-1];
    set_tags(start, (size_t)(end - start), 0);
}

void *realloc(void *ptr, size_t size)
{
    void *moved = allocate(size);
    if (ptr && moved) {
        size_t room = (words_of((tag *)ptr - 1) - TAGS) * sizeof(tag);
        memcpy(moved, ptr, room < size ? room : size);
    }
    if (moved || size == 0)
        free(ptr);
    return moved;
}

void *calloc(size_t nmemb, size_t size)
{
    if (size == 0 || nmemb > max_request / size)
        return NULL;
    void *ptr = allocate(nmemb * size);
    if (ptr)
        memset(ptr, 0, nmemb * size);
    return ptr;
}

bool mm_checkheap(int lineno)
{
    (void)lineno;
    const tag *block = first;
    for (; words_of(block); block += words_of(block))
        if (*block != block[words_of(block) - 1] || !((block[-1] | *block) & USED))
            return false;
    return (const char *)(block + 1) == (char *)mem_heap_hi() + 1;
}
