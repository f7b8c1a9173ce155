/* Arenas from mmap, with two bitmaps each and no headers between the blocks.

   An arena has a bit for each grain that is in use, and a bit for each grain that ends a block. The
   search goes on from where the last one ended. A few freed blocks of each small size wait in a
   stash, with their bits still set. A large block is a mapping of its own, and is kept in a list. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    GRAIN = 16,
    GRAINS = 1024,
    WORD_BITS = 64,
    PAGE = 4096,
    LARGEST_SMALL = GRAINS * GRAIN / 4,
    STASHED_SIZES = 4,
    STASH_DEPTH = 3,
    NOWHERE = GRAINS,
};
#define MAX_REQUEST (SIZE_MAX / 4)

typedef struct arena {
    struct arena *next;
    unsigned rover, free_grains;
    unsigned untouched; /* the grains from here on are still zero */
    uint64_t used[GRAINS / WORD_BITS], ends[GRAINS / WORD_BITS];
    _Alignas(GRAIN) char grains[GRAINS][GRAIN];
} arena;

typedef struct large {
    struct large *next;
    size_t length; /* of the mapping, which starts with this record */
    char *payload;
} large;

static arena *arenas;
static large *larges;
static struct {
    unsigned count;
    void *blocks[STASH_DEPTH];
} stashes[STASHED_SIZES];

static bool is_set(const uint64_t *map, unsigned bit)
{
    return map[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

static void set_bits(uint64_t *map, unsigned first, unsigned count, bool value)
{
    while (count > 0) {
        unsigned shift = first % WORD_BITS;
        unsigned width = count < WORD_BITS - shift ? count : WORD_BITS - shift;
        uint64_t mask = UINT64_MAX >> (WORD_BITS - width) << shift;
        if (value)
            map[first / WORD_BITS] |= mask;
        else
            map[first / WORD_BITS] &= ~mask;
        first += width;
        count -= width;
    }
}

static unsigned grains_for(size_t size)
{
    return size == 0 ? 1 : (unsigned)((size + GRAIN - 1) / GRAIN);
}

static void *map_pages(size_t length)
{
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        errno = ENOMEM;
        return NULL;
    }
    return start;
}

static arena *add_arena(void)
{
    arena *a = map_pages(sizeof *a);
    if (!a)
        return NULL;
    a->free_grains = GRAINS;
    a->next = arenas;
    arenas = a;
    return a;
}

static void drop_arena(arena *a)
{
    arena **link = &arenas;
    while (*link != a)
        link = &(*link)->next;
    *link = a->next;
    munmap(a, sizeof *a);
}

static arena *arena_of(const void *block)
{
    arena *a = arenas;
    while (a && (uintptr_t)block - (uintptr_t)a->grains >= sizeof a->grains)
        a = a->next;
    return a;
}

static unsigned grain_of(const arena *a, const void *block)
{
    return (unsigned)(((const char *)block - a->grains[0]) / GRAIN);
}

static unsigned length_at(const arena *a, unsigned first)
{
    unsigned last = first;
    while (!is_set(a->ends, last))
        last++;
    return last - first + 1;
}

static unsigned find_run(const arena *a, unsigned from, unsigned count, size_t alignment)
{
    unsigned run = 0;
    for (unsigned grain = from; grain < GRAINS; grain++) {
        if (is_set(a->used, grain))
            run = 0;
        else if (run > 0 || (uintptr_t)a->grains[grain] % alignment == 0)
            run++;
        if (run == count)
            return grain + 1 - count;
    }
    return NOWHERE;
}

static void occupy(arena *a, unsigned first, unsigned count)
{
    set_bits(a->used, first, count, true);
    set_bits(a->ends, first + count - 1, 1, true);
    a->free_grains -= count;
    if (a->untouched < first + count)
        a->untouched = first + count;
}

static void vacate(arena *a, unsigned first, unsigned count)
{
    set_bits(a->used, first, count, false);
    set_bits(a->ends, first + count - 1, 1, false);
    a->free_grains += count;
}

static void *take_from(arena *a, unsigned count, size_t alignment, bool *is_zero)
{
    unsigned first = find_run(a, a->rover, count, alignment);
    if (first == NOWHERE)
        first = find_run(a, 0, count, alignment);
    if (first == NOWHERE)
        return NULL;
    *is_zero = first >= a->untouched;
    occupy(a, first, count);
    a->rover = first + count;
    return a->grains[first];
}

static void *take_small(unsigned count, size_t alignment, bool *is_zero)
{
    if (count <= STASHED_SIZES && alignment <= GRAIN && stashes[count - 1].count > 0) {
        *is_zero = false;
        return stashes[count - 1].blocks[--stashes[count - 1].count];
    }
    for (arena *a = arenas; a; a = a->next) {
        void *block = a->free_grains >= count ? take_from(a, count, alignment, is_zero) : NULL;
        if (block)
            return block;
    }
    arena *fresh = add_arena();
    return fresh ? take_from(fresh, count, alignment, is_zero) : NULL;
}

static void *take_large(size_t size, size_t alignment)
{
    size_t length = (sizeof(large) + alignment + size + PAGE - 1) / PAGE * PAGE;
    large *l = map_pages(length);
    if (!l)
        return NULL;
    char *lowest = (char *)(l + 1);
    l->payload = lowest + (-(uintptr_t)lowest & (alignment - 1));
    l->length = length;
    l->next = larges;
    larges = l;
    return l->payload;
}

static large **link_to_large(const void *block)
{
    large **link = &larges;
    while ((*link)->payload != block)
        link = &(*link)->next;
    return link;
}

static void *take(size_t size, size_t alignment, bool *is_zero)
{
    if (size > MAX_REQUEST || alignment > MAX_REQUEST) {
        errno = ENOMEM;
        return NULL;
    }
    if (size <= LARGEST_SMALL && alignment <= PAGE)
        return take_small(grains_for(size), alignment, is_zero);
    *is_zero = true;
    return take_large(size, alignment < GRAIN ? GRAIN : alignment);
}

static void give_small(arena *a, void *block)
{
    unsigned first = grain_of(a, block), count = length_at(a, first);
    if (count <= STASHED_SIZES && stashes[count - 1].count < STASH_DEPTH) {
        stashes[count - 1].blocks[stashes[count - 1].count++] = block;
        return;
    }
    vacate(a, first, count);
    if (a->free_grains == GRAINS && a != arenas)
        drop_arena(a);
}

static void give_large(void *block)
{
    large **link = link_to_large(block), *l = *link;
    *link = l->next;
    munmap(l, l->length);
}

static bool resize_in_place(arena *a, void *block, unsigned wanted)
{
    unsigned first = grain_of(a, block), count = length_at(a, first);
    if (first + wanted > GRAINS)
        return false;
    for (unsigned grain = first + count; grain < first + wanted; grain++)
        if (is_set(a->used, grain))
            return false;
    vacate(a, first, count);
    occupy(a, first, wanted);
    return true;
}

void *bitmap_malloc(size_t size)
{
    bool is_zero;
    return take(size, GRAIN, &is_zero);
}

void bitmap_free(void *block)
{
    if (!block)
        return;
    arena *a = arena_of(block);
    if (a)
        give_small(a, block);
    else
        give_large(block);
}

size_t bitmap_malloc_usable_size(void *block)
{
    arena *a = arena_of(block);
    if (a)
        return (size_t)length_at(a, grain_of(a, block)) * GRAIN;
    large *l = *link_to_large(block);
    return l->length - (size_t)(l->payload - (char *)l);
}

void *bitmap_calloc(size_t count, size_t size)
{
    bool is_zero;
    size_t total = size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    void *block = take(total, GRAIN, &is_zero);
    if (block && !is_zero)
        memset(block, 0, total);
    return block;
}

void *bitmap_realloc(void *block, size_t size)
{
    if (!block)
        return bitmap_malloc(size);
    arena *a = arena_of(block);
    if (a && size <= LARGEST_SMALL && resize_in_place(a, block, grains_for(size)))
        return block;
    size_t room = bitmap_malloc_usable_size(block);
    void *moved = bitmap_malloc(size);
    if (!moved)
        return NULL;
    memcpy(moved, block, room < size ? room : size);
    bitmap_free(block);
    return moved;
}

void *bitmap_memalign(size_t alignment, size_t size)
{
    bool is_zero;
    return take(size, alignment, &is_zero);
}
