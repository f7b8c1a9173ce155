/* Blocks are cut from the top of a chunk, and a chunk only counts how many of them are live. When
   the count reaches 0, the current chunk is rewound and any other is unmapped. A large block has a
   chunk to itself. A header names its chunk by its number in a table. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGN = 16, CHUNK = 4 << 20, LARGEST_SHARED = 1 << 20, STEP = 2048, PURGE_EVERY = 10000 };

typedef struct {
    _Alignas(ALIGN) uint32_t generation; /* catches a block from before a rewind */
    uint32_t number;
} header;

typedef struct {
    char *start;
    size_t length, top;
    size_t dirty; /* the bytes from here on are zero */
    uint32_t live;
    uint32_t rewinds, next_vacant;
} chunk;

static chunk *table, *current;
static uint32_t capacity, first_vacant;

static void *map(size_t length)
{
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static bool grow_table(void)
{
    chunk *larger = map((capacity + STEP) * sizeof *larger);
    if (!larger)
        return false;
    if (table) {
        memcpy(larger, table, capacity * sizeof *table);
        current = current ? larger + (current - table) : NULL;
        munmap(table, capacity * sizeof *table);
    }
    for (uint32_t number = capacity; number < capacity + STEP; number++)
        larger[number].next_vacant = number + 1;
    table = larger;
    capacity += STEP;
    return true;
}

static chunk *add_chunk(size_t length)
{
    char *start = first_vacant < capacity || grow_table() ? map(length) : NULL;
    if (!start)
        return NULL;
    chunk *added = &table[first_vacant];
    first_vacant = added->next_vacant;
    *added = (chunk){.start = start, .length = length};
    return added;
}

static void rewind_chunk(chunk *c)
{
    if (++c->rewinds % PURGE_EVERY == 0 && madvise(c->start, c->dirty, MADV_DONTNEED) == 0)
        c->dirty = 0;
    c->top = 0;
}

static void *take(size_t size, bool cleared)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t length = sizeof(header) + (size ? (size + ALIGN - 1) / ALIGN * ALIGN : ALIGN);
    if (size <= LARGEST_SHARED && (!current || current->top + length > CHUNK))
        current = add_chunk(CHUNK);
    chunk *c = size <= LARGEST_SHARED ? current : add_chunk(length);
    if (!c)
        return NULL;
    header *h = (header *)(c->start + c->top);
    *h = (header){c->rewinds, (uint32_t)(c - table)};
    if (cleared && c->top < c->dirty)
        memset(h + 1, 0, size);
    c->live++;
    c->top += length;
    if (c->dirty < c->top)
        c->dirty = c->top;
    return h + 1;
}

void *chunks_malloc(size_t size)
{
    return take(size, false);
}

void *chunks_calloc(size_t count, size_t size)
{
    return size && count > SIZE_MAX / size ? NULL : take(count * size, true);
}

void chunks_free(void *block)
{
    if (!block)
        return;
    header h = ((header *)block)[-1];
    chunk *c = &table[h.number];
    assert(h.generation == c->rewinds);
    if (--c->live > 0)
        return;
    if (c == current) {
        rewind_chunk(c);
    } else {
        munmap(c->start, c->length);
        c->next_vacant = first_vacant;
        first_vacant = h.number;
    }
}
