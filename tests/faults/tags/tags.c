/* libc's names on sbrk: boundary tags and segregated explicit lists.

   A block starts with a tag, its size and two flags, one word below a multiple of 16. A free block
   also holds its list links, and its size again in its last word. Each stretch of the heap ends in
   a fence: a used tag of size 0. Others may move the break, which starts a new stretch. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef struct block {
    size_t tag;
    struct block *next, *previous;
} block;

enum {
    USED = 1,
    BELOW_USED = 2,
    WORD = sizeof(size_t),
    ALIGN = 16,
    MIN_BLOCK = 32,
    LISTS = 12,
    CHUNK = 4096,
    SLACK = 2 * ALIGN + MIN_BLOCK, /* padding at both ends of a stretch, and its fence */
    TRIM_ABOVE = 64 * 1024,
};
#define MAX_REQUEST (SIZE_MAX / 8)
#define REFUSED ((void *)-1)

static block *lists[LISTS];
static block *fence; /* of the newest stretch */
static char *heap_end;

static size_t size_of(const block *b)
{
    return b->tag & ~(size_t)(USED | BELOW_USED);
}

static bool is_free(const block *b)
{
    return !(b->tag & USED);
}

static block *above(block *b)
{
    return (block *)((char *)b + size_of(b));
}

static block *free_block_below(block *b)
{
    return b->tag & BELOW_USED ? NULL : (block *)((char *)b - ((size_t *)b)[-1]);
}

static char *payload_of(block *b)
{
    return (char *)b + WORD;
}

static block *block_of(void *payload)
{
    return (block *)((char *)payload - WORD);
}

static size_t padding(const char *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

static size_t block_size(size_t request)
{
    size_t size = (request + WORD + ALIGN - 1) & ~(size_t)(ALIGN - 1);
    return size < MIN_BLOCK ? MIN_BLOCK : size;
}

static unsigned list_for(size_t size)
{
    unsigned list = 0;
    while (list < LISTS - 1 && size > (size_t)MIN_BLOCK << list)
        list++;
    return list;
}

static void list_insert(block *b)
{
    block **head = &lists[list_for(size_of(b))];
    b->previous = NULL;
    b->next = *head;
    if (*head)
        (*head)->previous = b;
    *head = b;
}

static void list_remove(block *b)
{
    if (b->previous)
        b->previous->next = b->next;
    else
        lists[list_for(size_of(b))] = b->next;
    if (b->next)
        b->next->previous = b->previous;
}

static void mark_used(block *b, size_t size)
{
    b->tag = size | USED | (b->tag & BELOW_USED);
    above(b)->tag |= BELOW_USED;
}

static void mark_free(block *b, size_t size)
{
    b->tag = size | BELOW_USED;
    ((size_t *)above(b))[-1] = size;
    above(b)->tag &= ~(size_t)BELOW_USED;
    list_insert(b);
}

static block *release(block *b)
{
    size_t size = size_of(b);
    block *upper = above(b), *lower = free_block_below(b);
    if (is_free(upper)) {
        list_remove(upper);
        size += size_of(upper);
    }
    if (lower) {
        list_remove(lower);
        size += size_of(lower);
        b = lower;
    }
    mark_free(b, size);
    return b;
}

/* Cuts a used block in two used blocks, and returns the upper one. */
static block *cut(block *b, size_t size)
{
    size_t rest = size_of(b) - size;
    b->tag -= rest;
    above(b)->tag = rest | USED | BELOW_USED;
    return above(b);
}

static void shorten(block *b, size_t size)
{
    if (size_of(b) - size >= MIN_BLOCK)
        release(cut(b, size));
}

/* Returns the free block at the top of the grown heap. */
static block *extend(size_t bytes)
{
    char *start = sbrk((intptr_t)bytes);
    if (start == REFUSED)
        return NULL;
    block *b = fence;
    if (!fence || start != heap_end) {
        b = (block *)(start + padding(start + WORD, ALIGN));
        b->tag = BELOW_USED;
    }
    heap_end = start + bytes;
    size_t size = (size_t)(heap_end - payload_of(b)) & ~(size_t)(ALIGN - 1);
    fence = (block *)((char *)b + size);
    fence->tag = USED;
    mark_used(b, size);
    return release(b);
}

static block *grow(size_t size)
{
    block *top = fence ? free_block_below(fence) : NULL;
    size_t missing = size - (top ? size_of(top) : 0) + SLACK;
    block *b = missing < CHUNK ? extend(CHUNK) : NULL;
    if (!b)
        b = extend(missing);
    /* After a jump the old top does not count. */
    if (b && size_of(b) < size)
        b = extend(size + SLACK);
    return b;
}

static void trim(block *top)
{
    if (above(top) != fence || size_of(top) < TRIM_ABOVE || sbrk(0) != heap_end)
        return;
    size_t excess = size_of(top) - CHUNK;
    if (sbrk(-(intptr_t)excess) == REFUSED)
        return;
    list_remove(top);
    heap_end -= excess;
    fence = (block *)((char *)top + CHUNK);
    fence->tag = USED;
    mark_free(top, CHUNK);
}

static block *find_fit(size_t size)
{
    for (unsigned list = list_for(size); list < LISTS; list++)
        for (block *b = lists[list]; b; b = b->next)
            if (size_of(b) >= size)
                return b;
    return NULL;
}

static block *take(size_t size)
{
    block *b = find_fit(size);
    if (!b)
        b = grow(size);
    if (!b)
        return NULL;
    list_remove(b);
    mark_used(b, size_of(b));
    shorten(b, size);
    return b;
}

static void *fail(int error)
{
    errno = error;
    return NULL;
}

static void *allocate(size_t size)
{
    if (size > MAX_REQUEST)
        return fail(ENOMEM);
    block *b = take(block_size(size));
    return b ? payload_of(b) : fail(ENOMEM);
}

void *malloc(size_t size)
{
    return allocate(size);
}

void free(void *payload)
{
    if (!payload)
        return;
    assert(!is_free(block_of(payload)));
    trim(release(block_of(payload)));
}

size_t malloc_usable_size(void *payload)
{
    return payload ? size_of(block_of(payload)) - WORD : 0;
}

void *calloc(size_t count, size_t size)
{
    if (size && count > SIZE_MAX / size)
        return fail(ENOMEM);
    void *payload = allocate(count * size);
    return payload ? memset(payload, 0, count * size) : NULL;
}

void *realloc(void *payload, size_t size)
{
    if (!payload)
        return allocate(size);
    if (size > MAX_REQUEST)
        return fail(ENOMEM);
    block *b = block_of(payload), *upper = above(b);
    size_t wanted = block_size(size);
    if (is_free(upper) && size_of(b) + size_of(upper) >= wanted) {
        list_remove(upper);
        mark_used(b, size_of(b) + size_of(upper));
    }
    if (size_of(b) >= wanted) {
        shorten(b, wanted);
        return payload;
    }
    void *moved = allocate(size);
    if (moved) {
        memcpy(moved, payload, malloc_usable_size(payload));
        free(payload);
    }
    return moved;
}

static bool is_power_of_two(size_t n)
{
    return n && !(n & (n - 1));
}

void *memalign(size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment))
        return fail(EINVAL);
    if (alignment <= ALIGN)
        return allocate(size);
    if (size > MAX_REQUEST || alignment > MAX_REQUEST)
        return fail(ENOMEM);
    block *b = take(block_size(size) + alignment + MIN_BLOCK);
    if (!b)
        return fail(ENOMEM);
    size_t gap = padding(payload_of(b), alignment);
    if (gap) {
        /* The gap must be able to stand as a free block. */
        block *aligned = cut(b, gap < MIN_BLOCK ? gap + alignment : gap);
        release(b);
        b = aligned;
    }
    shorten(b, block_size(size));
    return payload_of(b);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}
