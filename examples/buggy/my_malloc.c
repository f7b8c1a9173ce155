/* A first malloc: first fit over a list of all blocks, on sbrk. It has one bug.

   heapproof fuzz examples/buggy/my_malloc.c */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum { ALIGN = 16 };

typedef struct block {
    _Alignas(ALIGN) struct block *next;
    size_t size; /* of the payload */
    bool used;
} block;

static block *first;

static block *end_of(block *b)
{
    return (block *)((char *)(b + 1) + b->size);
}

static void merge_free_neighbours(block *b)
{
    while (b->next == end_of(b) && !b->next->used) {
        b->size += sizeof(block) + b->next->size;
        b->next = b->next->next;
    }
}

static void split(block *b, size_t size)
{
    block rest = {b->next, b->size - size - sizeof(block), false};
    *b = (block){.size = size, .used = true};
    b->next = end_of(b);
    *b->next = rest;
}

/* The break may be anywhere, so a block may need padding before it. */
static block *grow(size_t size)
{
    char *start = sbrk((intptr_t)(sizeof(block) + size + ALIGN));
    if (start == (char *)-1)
        return NULL;
    size_t padding = -(uintptr_t)start % ALIGN;
    block *b = (block *)(start + padding);
    *b = (block){NULL, padding ? size : size + ALIGN, true};
    return b;
}

void *malloc(size_t request)
{
    if (request > SIZE_MAX / 4) {
        errno = ENOMEM;
        return NULL;
    }
    size_t size = request ? (request + ALIGN - 1) / ALIGN * ALIGN : ALIGN;
    block **link = &first;
    for (; *link; link = &(*link)->next) {
        block *b = *link;
        if (b->used)
            continue;
        merge_free_neighbours(b);
        if (b->size > size + sizeof(block))
            split(b, size);
        if (b->size >= size)
            return b + 1;
    }
    *link = grow(size);
    return *link ? *link + 1 : NULL;
}

void free(void *payload)
{
    if (payload)
        ((block *)payload - 1)->used = false;
}
