/* Seeded sequences of calls, with every promise checked after each. Plain asserts, so that it also
 * builds for 32 bits. */
#define _DEFAULT_SOURCE
#include "source.h"

#include <stdlib.h>

enum { SEEDS = 150, CALLS = 300, SLOTS = 48, ROOM = 120000 };

typedef struct slot {
    unsigned char *payload;
    size_t size; /* usable */
    unsigned char fill;
} slot;

static slot slots[SLOTS];

static size_t below(size_t limit)
{
    return (size_t)random() % limit;
}

static void check_blocks(void)
{
    size_t offset = 0, live = 0;
    bool after_free = false;
    for (hp_block b = hp_first_block(&heap); b.state != HP_END; b = hp_next_block(&heap, b)) {
        assert(b.offset == offset && !(after_free && b.state == HP_FREE));
        offset += b.size;
        after_free = b.state == HP_FREE;
        for (size_t i = 0; i < SLOTS && b.state == HP_LIVE; i++)
            live += slots[i].payload == b.payload && slots[i].size == b.size - 8;
    }
    size_t held = 0;
    for (size_t i = 0; i < SLOTS; i++)
        held += slots[i].payload != NULL;
    assert(hp_usage_of(&heap).in_use == hp_statistics(&heap).live_bytes);
    assert(live == held && hp_statistics(&heap).live_blocks == held && hp_check(&heap));
}

static void keep(slot *into, unsigned char *payload, size_t size, size_t alignment)
{
    *into = (slot){payload, hp_usable_size(&heap, payload), (unsigned char)(1 + below(200))};
    assert((uintptr_t)payload % alignment == 0 && (uintptr_t)payload % HP_ALIGN == 0);
    assert(into->size >= size && into->size + 8 < block_bytes(size) + 16);
    assert(all_bytes_are(granted + offset_of(payload), true, into->size));
    memset(payload, into->fill, into->size);
}

static void allocate(slot *into, size_t size)
{
    size_t alignment = 1, largest = hp_statistics(&heap).largest_free;
    unsigned calls = source.calls;
    unsigned char *payload;
    if (into->payload != NULL) {
        payload = hp_realloc(&heap, into->payload, size);
        size_t kept = size < into->size ? size : into->size;
        assert(payload == NULL || all_bytes_are(payload, into->fill, kept));
    } else if (below(4) == 0) {
        payload = hp_calloc(&heap, size, 1);
        assert(payload == NULL || all_bytes_are(payload, 0, size));
    } else if (below(4) == 0) {
        alignment <<= below(12);
        payload = hp_memalign(&heap, alignment, size);
    } else {
        payload = hp_malloc(&heap, size);
    }
    if (payload != NULL)
        keep(into, payload, size, alignment);
    else
        assert(largest < block_bytes(size) + (alignment > HP_ALIGN ? alignment + 16 : 0) &&
               (source.calls > calls || HP_MAX_HEAP < ROOM + 70000));
}

static void step(bool shared_break)
{
    slot *chosen = &slots[below(SLOTS)];
    assert(all_bytes_are(chosen->payload, chosen->fill, chosen->size));
    if (shared_break && below(8) == 0)
        someone_else_takes(below(50));
    if (below(12) == 0) {
        size_t before = source.at, returned = hp_trim(&heap);
        assert(source.at == before - returned);
    } else if (chosen->payload != NULL && below(3) != 0) {
        hp_free(&heap, chosen->payload);
        *chosen = (slot){0};
    } else {
        allocate(chosen, below((size_t)2 << below(15)));
    }
    check_blocks();
}

/* Returns the number of calls to the source. */
static unsigned run(unsigned seed, unsigned refused_call)
{
    srandom(seed);
    size_t start = below(64);
    start_heap(start, 100 + below(ROOM));
    source.refused_call = refused_call;
    memset(slots, 0, sizeof slots);
    for (size_t i = 0; i < CALLS; i++)
        step(seed % 2 == 0);
    for (size_t i = 0; i < SLOTS; i++) {
        assert(all_bytes_are(slots[i].payload, slots[i].fill, slots[i].size));
        hp_free(&heap, slots[i].payload);
    }
    hp_stats stats = hp_statistics(&heap);
    assert(stats.live_blocks == 0 && stats.free_blocks <= stats.gaps + 1);
    assert(foreign_bytes_intact());
    return source.calls;
}

int main(void)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++)
        run(seed, 0);
    /* Refuse the Nth call to the source, for every N. */
    for (unsigned seed = 1; seed <= 2; seed++)
        for (unsigned refused = run(seed, 0); refused > 0; refused--)
            run(seed, refused);
    return 0;
}
