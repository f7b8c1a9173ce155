#include "memory/range_set.h"

#include <err.h>
#include <stdlib.h>

enum { CHUNK_RANGES = 32 };

struct range_chunk {
    size_t count; /* never 0 while in use */
    struct range ranges[CHUNK_RANGES];
};

/* The first chunk that ends above the address, else the last. The searches have no branch on the
   data, which a processor could not predict. */
static size_t chunk_index(const struct range_set *set, uintptr_t address)
{
    size_t low = 0;
    for (size_t count = set->used; count > 1; count -= count / 2)
        low += set->chunk_ends[low + count / 2 - 1] <= address ? count / 2 : 0;
    return low;
}

static size_t range_index(const struct range_chunk *chunk, uintptr_t address)
{
    size_t low = 0;
    for (size_t count = chunk->count + 1; count > 1; count -= count / 2)
        low += chunk->ranges[low + count / 2 - 1].end <= address ? count / 2 : 0;
    return low;
}

static void allocate_spares(struct range_set *set)
{
    size_t allocated = 2 * set->allocated + 8;
    struct range_chunk *spares = calloc(allocated - set->allocated, sizeof *spares);
    set->chunks = reallocarray(set->chunks, allocated, sizeof(struct range_chunk *));
    set->chunk_ends = reallocarray(set->chunk_ends, allocated, sizeof *set->chunk_ends);
    if (spares == NULL || set->chunks == NULL || set->chunk_ends == NULL)
        err(2, "a set of %zu ranges", set->count);
    do
        set->chunks[set->allocated++] = spares++;
    while (set->allocated < allocated);
}

static struct range_chunk *open_chunk(struct range_set *set, size_t at)
{
    if (set->used == set->allocated)
        allocate_spares(set);
    struct range_chunk *chunk = set->chunks[set->used];
    for (size_t i = set->used++; i > at; i--) {
        set->chunks[i] = set->chunks[i - 1];
        set->chunk_ends[i] = set->chunk_ends[i - 1];
    }
    chunk->count = 0;
    return set->chunks[at] = chunk;
}

static void close_chunk(struct range_set *set, size_t at)
{
    struct range_chunk *chunk = set->chunks[at];
    for (set->used--; at < set->used; at++) {
        set->chunks[at] = set->chunks[at + 1];
        set->chunk_ends[at] = set->chunk_ends[at + 1];
    }
    set->chunks[set->used] = chunk;
}

static void update_end(struct range_set *set, size_t at)
{
    const struct range_chunk *chunk = set->chunks[at];
    set->chunk_ends[at] = chunk->ranges[chunk->count - 1].end;
}

static void split_chunk(struct range_set *set, size_t at)
{
    struct range_chunk *upper = open_chunk(set, at + 1);
    struct range_chunk *lower = set->chunks[at];
    lower->count = upper->count = CHUNK_RANGES / 2;
    for (size_t i = 0; i < upper->count; i++)
        upper->ranges[i] = lower->ranges[lower->count + i];
    update_end(set, at);
    update_end(set, at + 1);
}

const struct range *range_after(const struct range_set *set, uintptr_t address)
{
    if (set->used == 0)
        return NULL;
    const struct range_chunk *chunk = set->chunks[chunk_index(set, address)];
    size_t i = range_index(chunk, address);
    return i < chunk->count ? &chunk->ranges[i] : NULL;
}

const struct range *range_overlapping(const struct range_set *set, uintptr_t start, uintptr_t end)
{
    const struct range *range = range_after(set, start);
    return range != NULL && range->start < end && start < end ? range : NULL;
}

const struct range *range_add(struct range_set *set, struct range range)
{
    size_t at = chunk_index(set, range.start);
    struct range_chunk *chunk = set->used == 0 ? open_chunk(set, 0) : set->chunks[at];
    size_t place = range_index(chunk, range.start);
    if (place < chunk->count && chunk->ranges[place].start < range.end)
        return &chunk->ranges[place];

    for (size_t i = chunk->count++; i > place; i--)
        chunk->ranges[i] = chunk->ranges[i - 1];
    chunk->ranges[place] = range;
    set->count++;
    if (chunk->count == CHUNK_RANGES)
        split_chunk(set, at);
    else
        update_end(set, at);
    return NULL;
}

void range_remove(struct range_set *set, uintptr_t start)
{
    size_t at = chunk_index(set, start);
    struct range_chunk *chunk = set->chunks[at];
    for (size_t i = range_index(chunk, start) + 1; i < chunk->count; i++)
        chunk->ranges[i - 1] = chunk->ranges[i];
    set->count--;
    if (--chunk->count == 0)
        close_chunk(set, at);
    else
        update_end(set, at);
}

size_t range_include(struct range_set *set, uintptr_t start, uintptr_t end)
{
    struct range joined = {start, end, 0};
    size_t had = 0;
    const struct range *touching;
    if (start == end)
        return 0;
    while ((touching = range_overlapping(set, start - 1, end + 1)) != NULL) {
        joined.start = touching->start < joined.start ? touching->start : joined.start;
        joined.end = touching->end > joined.end ? touching->end : joined.end;
        had += touching->end - touching->start;
        range_remove(set, touching->start);
    }
    range_add(set, joined);
    return joined.end - joined.start - had;
}

size_t range_exclude(struct range_set *set, uintptr_t start, uintptr_t end)
{
    size_t removed = 0;
    const struct range *found;
    while ((found = range_overlapping(set, start, end)) != NULL) {
        struct range old = *found;
        range_remove(set, old.start);
        if (old.start < start)
            range_add(set, (struct range){old.start, start, old.tag});
        if (old.end > end)
            range_add(set, (struct range){end, old.end, old.tag});
        removed += (old.end < end ? old.end : end) - (old.start > start ? old.start : start);
    }
    return removed;
}

void range_clear(struct range_set *set)
{
    set->used = 0;
    set->count = 0;
}
