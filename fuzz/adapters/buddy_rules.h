/* Each checked_ function makes one call of <heapproof/buddy.h>, and holds it to its contract. */
#ifndef ADAPTERS_BUDDY_RULES_H
#define ADAPTERS_BUDDY_RULES_H

#include "adapter.h"

#include <heapproof/buddy.h>
#include <string.h>

static struct {
    void *memory;
    size_t size;
    char *first;        /* the first block */
    size_t block_bytes; /* all blocks together */
    size_t live_blocks;
} pool;

/* The smallest block for a payload that lies `skip` bytes into it, or SIZE_MAX. */
static size_t block_size_for(size_t skip, size_t size)
{
    size_t needed, block = HP_BUDDY_UNIT;
    if (__builtin_add_overflow(skip, size + (size == 0), &needed) || needed > SIZE_MAX / 2)
        return SIZE_MAX;
    while (block < needed)
        block *= 2;
    return block;
}

static size_t offset_of(const void *payload)
{
    return (uintptr_t)payload - (uintptr_t)pool.first;
}

static void check_payload(const hp_buddy *buddy, const void *payload, size_t skip, size_t size)
{
    hp_buddy_block block = hp_buddy_block_at(buddy, offset_of(payload));
    expect(block.live && block.offset + skip == offset_of(payload),
           "the payload is not at its place in a live block");
    expect(block.size == block_size_for(skip, size), "the block is not the smallest that fits");
    expect(hp_buddy_usable_size(buddy, payload) == block.size - skip,
           "the usable size does not reach the end of the block");
}

static void *check_new(const hp_buddy *buddy, void *payload, bool fitted, size_t skip, size_t size)
{
    expect((payload != NULL) == fitted, "a call must succeed exactly when a free block fits");
    if (payload != NULL) {
        check_payload(buddy, payload, skip, size);
        pool.live_blocks++;
    }
    return payload;
}

static bool fits(const hp_buddy *buddy, size_t skip, size_t size)
{
    return block_size_for(skip, size) <= hp_buddy_largest_free(buddy);
}

static bool checked_init(hp_buddy *buddy, void *memory, size_t size)
{
    size_t padding = -(uintptr_t)memory % HP_BUDDY_UNIT;
    size_t units = size < padding ? 0 : (size - padding) / HP_BUDDY_POOL_SIZE(HP_BUDDY_UNIT);
    pool.memory = memory;
    pool.size = size;
    pool.first = units == 0 ? NULL : (char *)memory + padding;
    pool.block_bytes = units * HP_BUDDY_UNIT;
    memset(buddy, 1, sizeof *buddy); /* init must not count on a zeroed struct */
    expect(!hp_buddy_init(buddy, NULL, size), "init accepted NULL as a pool");
    bool accepted = hp_buddy_init(buddy, memory, size);
    expect(accepted == (units > 0), "init must accept a pool exactly when one block fits");
    return accepted;
}

static void *checked_malloc(hp_buddy *buddy, size_t size)
{
    bool fitted = fits(buddy, 0, size);
    return check_new(buddy, hp_buddy_malloc(buddy, size), fitted, 0, size);
}

static void *checked_calloc(hp_buddy *buddy, size_t count, size_t size)
{
    size_t total;
    bool fitted = !__builtin_mul_overflow(count, size, &total) && fits(buddy, 0, total);
    return check_new(buddy, hp_buddy_calloc(buddy, count, size), fitted, 0, total);
}

static void *checked_memalign(hp_buddy *buddy, size_t alignment, size_t size)
{
    expect(hp_buddy_memalign(buddy, alignment / 2 * 3, size) == NULL,
           "memalign accepted an alignment that is no power of two");
    size_t skip = -(uintptr_t)pool.first % alignment;
    bool fitted = fits(buddy, 0, alignment) && fits(buddy, skip, size);
    return check_new(buddy, hp_buddy_memalign(buddy, alignment, size), fitted, skip, size);
}

static void checked_free(hp_buddy *buddy, void *payload)
{
    hp_buddy_free(buddy, payload);
    pool.live_blocks -= payload != NULL;
    expect(hp_buddy_usable_size(buddy, payload) == 0, "a freed block is still live");
    expect(payload == NULL || hp_buddy_realloc(buddy, payload, 1) == NULL,
           "realloc accepted a freed block");
    hp_buddy_free(buddy, payload); /* must change nothing, as checked_check will see */
}

/* How large the block could become by taking in free buddies on its right. */
static size_t reach_of(const hp_buddy *buddy, hp_buddy_block block)
{
    for (; block.offset / block.size % 2 == 0; block.size *= 2) {
        hp_buddy_block next = hp_buddy_block_at(buddy, block.offset + block.size);
        if (next.live || next.size != block.size)
            break;
    }
    return block.size;
}

static void *checked_realloc(hp_buddy *buddy, void *payload, size_t size)
{
    bool fitted = fits(buddy, 0, size);
    if (payload == NULL)
        return check_new(buddy, hp_buddy_realloc(buddy, NULL, size), fitted, 0, size);
    hp_buddy_block block = hp_buddy_block_at(buddy, offset_of(payload));
    size_t skip = offset_of(payload) - block.offset;
    bool can_stay = block_size_for(skip, size) <= reach_of(buddy, block);

    void *resized = hp_buddy_realloc(buddy, payload, size);
    expect((resized == payload) == can_stay, "realloc must stay in place exactly when it can");
    expect((resized != NULL) == (can_stay || fitted), "realloc must fail only if nothing fits");
    if (resized == NULL)
        check_payload(buddy, payload, skip, block.size - skip);
    else
        check_payload(buddy, resized, can_stay ? skip : 0, size);
    return resized;
}

static void check_blocks(const hp_buddy *buddy)
{
    hp_buddy_block block, before = {0};
    size_t at = 0, live = 0, largest = 0;
    for (; (block = hp_buddy_block_at(buddy, at)).size > 0; at += block.size) {
        expect(block.offset == at, "the blocks do not follow one another");
        expect(block.size == block_size_for(0, block.size) && at % block.size == 0,
               "a block is not a power of two at a multiple of its size");
        bool are_buddies = before.size == block.size && at / block.size % 2 == 1;
        expect(!are_buddies || before.live || block.live, "two free buddies have not merged");
        live += block.live;
        largest = !block.live && block.size > largest ? block.size : largest;
        before = block;
    }
    expect(at == pool.block_bytes, "the blocks do not fill the pool");
    expect(live == pool.live_blocks, "the live blocks are not those that were handed out");
    expect(largest == hp_buddy_largest_free(buddy), "another free block is the largest");
}

/* Blanks the mark of one block, which allocator/buddy/tree.h places like this. */
static void check_that_damage_is_noticed(const hp_buddy *buddy)
{
    hp_buddy_block block = hp_buddy_block_at(buddy, pool.block_bytes / 256 * heapproof_choice(256));
    char *mark =
        pool.first + pool.block_bytes + pool.block_bytes / block.size + block.offset / block.size;
    char saved = *mark;
    hp_buddy attached;
    *mark = 0;
    bool is_noticed = !hp_buddy_check(buddy) && !hp_buddy_attach(&attached, pool.memory, pool.size);
    *mark = saved;
    expect(is_noticed, "check or attach accepted a damaged tree");
}

static bool checked_check(const hp_buddy *buddy)
{
    if (!hp_buddy_check(buddy))
        return false;
    hp_buddy attached;
    expect(hp_buddy_attach(&attached, pool.memory, pool.size), "attach refused a sound pool");
    check_blocks(&attached);
    check_that_damage_is_noticed(buddy);
    return true;
}

#endif
