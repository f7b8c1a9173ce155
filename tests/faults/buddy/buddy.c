/* A binary buddy allocator on its own static array, set up by the first call.

   Blocks have no header: a table holds the order of the block that starts at each 16 bytes. */
#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    MIN_ORDER = 4,
    MAX_ORDER = 17,
    HEAP_SIZE = 1 << MAX_ORDER,
    MAX_ALIGNMENT = 4096,
    FREE = 0x80, /* beside the order in the table */
};

typedef struct node {
    struct node *next, *previous;
} node;

static _Alignas(MAX_ALIGNMENT) unsigned char heap[HEAP_SIZE];
static unsigned char orders[HEAP_SIZE >> MIN_ORDER];
static node rings[MAX_ORDER + 1];
static bool started;

static size_t bytes_of(unsigned order)
{
    return (size_t)1 << order;
}

static size_t offset_of(const void *block)
{
    return (size_t)((const unsigned char *)block - heap);
}

static unsigned char *entry(size_t offset)
{
    return &orders[offset >> MIN_ORDER];
}

static unsigned order_for(size_t size)
{
    unsigned order = MIN_ORDER;
    while (bytes_of(order) < size)
        order++;
    return order;
}

static void add_free(size_t offset, unsigned order)
{
    node *ring = &rings[order], *added = (node *)&heap[offset];
    *added = (node){ring->next, ring};
    ring->next->previous = added;
    ring->next = added;
    *entry(offset) = (unsigned char)(order | FREE);
}

/* False if no free block of this order starts here. */
static bool claim(size_t offset, unsigned order)
{
    if (*entry(offset) != (order | FREE))
        return false;
    node *claimed = (node *)&heap[offset];
    claimed->previous->next = claimed->next;
    claimed->next->previous = claimed->previous;
    *entry(offset) = 0;
    return true;
}

static void start(void)
{
    if (started)
        return;
    for (unsigned order = MIN_ORDER; order <= MAX_ORDER; order++)
        rings[order] = (node){&rings[order], &rings[order]};
    add_free(0, MAX_ORDER);
    started = true;
}

static void *keep_lower_part(size_t offset, unsigned order, unsigned wanted)
{
    while (order > wanted) {
        order--;
        add_free(offset + bytes_of(order), order);
    }
    *entry(offset) = (unsigned char)wanted;
    return &heap[offset];
}

static void *no_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

static void *take(unsigned wanted)
{
    for (unsigned order = wanted; order <= MAX_ORDER; order++) {
        if (rings[order].next == &rings[order])
            continue;
        size_t offset = offset_of(rings[order].next);
        bool claimed = claim(offset, order);
        assert(claimed);
        (void)claimed;
        return keep_lower_part(offset, order, wanted);
    }
    return no_memory();
}

void *buddy_malloc(size_t size)
{
    start();
    return size <= HEAP_SIZE ? take(order_for(size)) : no_memory();
}

void buddy_free(void *block)
{
    if (!block)
        return;
    size_t offset = offset_of(block);
    unsigned order = *entry(offset);
    assert(order >= MIN_ORDER && order <= MAX_ORDER);
    *entry(offset) = 0;
    while (order < MAX_ORDER && claim(offset ^ bytes_of(order), order)) {
        offset &= ~bytes_of(order);
        order++;
    }
    add_free(offset, order);
}

void *buddy_calloc(size_t count, size_t size)
{
    if (count && size > HEAP_SIZE / count)
        return no_memory();
    void *block = buddy_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *buddy_realloc(void *block, size_t size)
{
    if (!block)
        return buddy_malloc(size);
    if (size > HEAP_SIZE)
        return no_memory();
    unsigned order = *entry(offset_of(block)), wanted = order_for(size);
    if (wanted <= order)
        return keep_lower_part(offset_of(block), order, wanted);
    void *moved = take(wanted);
    if (moved) {
        memcpy(moved, block, bytes_of(order));
        buddy_free(block);
    }
    return moved;
}

/* A block is aligned to its size, as far as the array itself is aligned. */
void *buddy_memalign(size_t alignment, size_t size)
{
    if (!alignment || alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment > MAX_ALIGNMENT)
        return no_memory();
    return buddy_malloc(size < alignment ? alignment : size);
}
