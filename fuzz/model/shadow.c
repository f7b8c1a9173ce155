#include "model/shadow.h"

#include "memory/grants.h"
#include "memory/range_set.h"
#include "memory/statics.h"
#include "target/target.h"
#include "trace/array.h"
#include "trace/write.h"

#include <sys/mman.h>

/* Below this, a size that the granted memory cannot hold is a slip rather than a wrap. */
#define PLAUSIBLE_SIZE ((size_t)1 << 16)

enum { CACHED_RANGES = 1 << 15 };

bool blocks_were_dropped;

static struct block *blocks;
static uint32_t block_count, block_capacity;
static struct range_set live; /* usable bytes, tagged with the variable; one byte for size 0 */

static void reserve_blocks(uint32_t capacity)
{
    blocks = grow_array(blocks, block_count, capacity + 1024, sizeof *blocks);
    block_capacity = capacity + 1024;
}

uint32_t new_variable(void)
{
    if (block_count == block_capacity)
        reserve_blocks(2 * block_capacity);
    blocks[block_count].state = BLOCK_UNSET;
    return block_count++;
}

void shadow_reset(uint32_t variables)
{
    range_clear(&live);
    blocks_were_dropped = false;
    block_count = 0;
    if (variables > block_capacity)
        reserve_blocks(variables);
    while (block_count < variables)
        new_variable();
}

void drop_variables_from(uint32_t first)
{
    block_count = first;
}

struct block *block_in(uint32_t variable)
{
    return &blocks[variable];
}

void prefetch_blocks(uint32_t sooner, uint32_t later)
{
    __builtin_prefetch(&blocks[later]);
    __builtin_prefetch(&blocks[later].state);
    const struct block *block = &blocks[sooner];
    if (block->state != BLOCK_LIVE)
        return;
    __builtin_prefetch((const char *)block->address - 1);
    __builtin_prefetch((const char *)block->address + block->usable / 2);
    __builtin_prefetch((const char *)block->address + block->usable);
    if (live.count > CACHED_RANGES)
        range_prefetch(&live, block->address);
}

uint32_t variable_of(const struct block *block)
{
    return (uint32_t)(block - blocks);
}

size_t live_count(void)
{
    return live.count;
}

struct bytes block_bytes(const struct block *block)
{
    return (struct bytes){block->address, block->size};
}

static const struct range *occupy(const struct block *block, size_t size)
{
    uintptr_t end = block->address + (size == 0 ? 1 : size);
    return range_add(&live, (struct range){block->address, end, variable_of(block)});
}

void forget(struct block *block)
{
    range_remove(&live, block->address);
    block->state = BLOCK_UNSET;
}

void vacate(uint32_t variable)
{
    if (blocks[variable].state != BLOCK_LIVE)
        return;
    struct block *moved = block_in(new_variable());
    *moved = blocks[variable];
    forget(&blocks[variable]);
    occupy(moved, moved->usable);
}

struct block *block_overlapping(uintptr_t start, uintptr_t end)
{
    const struct range *range = range_overlapping(&live, start, end);
    return range == NULL ? NULL : &blocks[range->tag];
}

struct block *block_after(const struct block *previous)
{
    if (previous == NULL)
        return block_overlapping(0, UINTPTR_MAX);
    uintptr_t end = previous->address + (previous->usable == 0 ? 1 : previous->usable);
    return block_overlapping(end, UINTPTR_MAX);
}

const char *describe_block(const struct block *block)
{
    static char text[96];
    char name[BLOCK_NAME_SIZE];
    snprintf(text, sizeof text, "%.60s (call %zu)",
             block->name != NULL ? block->name : block_name(block->variable, name), block->number);
    return text;
}

/* What a library has is the system's to know. Asking is too slow for small blocks, where writing
   the contents faults instead. */
size_t bytes_owned(uintptr_t address, size_t size)
{
    if (!profile.is_library || profile.takes_pool) {
        size_t owned = granted_from(address);
        return owned < size ? owned : size;
    }
    uintptr_t page = round_down(address, PAGE_BYTES);
    if (size > PTRDIFF_MAX || address + size < address)
        return 0;
    return size < PLAUSIBLE_SIZE || msync((void *)page, address + size - page, MS_ASYNC) == 0 ? size
                                                                                              : 0;
}

static size_t promised_alignment(const struct block *block)
{
    if (block->alignment != 0)
        return block->alignment;
    if (profile.alignment != 0)
        return profile.alignment;
    size_t alignment = _Alignof(max_align_t);
    while (alignment > 1 && alignment > block->size)
        alignment /= 2;
    return alignment;
}

static void report_outside(const struct block *block, size_t owned)
{
    size_t held = granted.held + granted.most_withheld + (static_heap_end - static_heap_start);
    if (block->size >= PLAUSIBLE_SIZE && block->size / 2 >= held)
        report(RULE_IMPOSSIBLE_SIZE, block_bytes(block), "it should have failed");
    report(RULE_BLOCK_OUTSIDE, (struct bytes){block->address + owned, block->size - owned},
           "bytes %zu..%zu were never granted", owned, block->size - 1);
}

void check_new_block(const struct block *block)
{
    size_t owned = bytes_owned(block->address, block->size);
    if (owned < block->size)
        report_outside(block, owned);
    size_t alignment = promised_alignment(block);
    size_t excess = block->address & (alignment - 1);
    if (excess != 0 && alignment > HUGE_SIZE)
        report(RULE_MISALIGNED, block_bytes(block), "not a multiple of %#zx", alignment);
    else if (excess != 0)
        report(RULE_MISALIGNED, block_bytes(block), "%zu past a multiple of %zu", excess,
               alignment);
}

static void report_overlap(const struct block *block, const struct block *other)
{
    if (block->size == 0)
        report(RULE_OVERLAP, (struct bytes){block->address, 1}, "it lies in %s",
               describe_block(other));
    uintptr_t start = block->address > other->address ? block->address : other->address;
    uintptr_t end = block->address + block->size, other_end = other->address + other->size;
    end = end < other_end ? end : other_end;
    report(RULE_OVERLAP, (struct bytes){start, end - start}, "bytes %zu..%zu lie in %s",
           (size_t)(start - block->address), (size_t)(end - 1 - block->address),
           describe_block(other));
}

/* Takes back the slack of a block whose usable size proved too large. */
static void distrust_usable_size(struct block *block, const char *why)
{
    report(RULE_USABLE_TOO_LARGE,
           (struct bytes){block->address + block->size, block->usable - block->size},
           "the %zu usable bytes of %s %s", block->usable, describe_block(block), why);
    block->usable = block->written = block->size;
}

/* Finds who is at fault when two blocks share bytes. False if the new block is of no more use. */
static bool settle(struct block *block, struct block *other)
{
    struct block *lower = other->address <= block->address ? other : block;
    struct block *upper = lower == other ? block : other;
    if (upper->address - lower->address >= (lower->size == 0 ? 1 : lower->size)) {
        if (lower == other)
            range_remove(&live, other->address);
        distrust_usable_size(lower, "reach into the next block");
        if (lower == other)
            occupy(other, other->usable);
        return true;
    }
    if (other->size != 0)
        report_overlap(block, other);
    report(RULE_ZERO_SHARED, (struct bytes){upper->address, 1}, "%s is there too",
           describe_block(other));
    blocks_were_dropped = true;
    if (block->size != 0)
        forget(other);
    return block->size != 0;
}

bool adopt(struct block *block, size_t usable)
{
    block->usable = usable;
    if (usable < block->size) {
        report(RULE_USABLE_TOO_SMALL, block_bytes(block), "the usable size is %zu", usable);
        block->usable = block->size;
    } else if (usable > block->size && bytes_owned(block->address, usable) < usable) {
        distrust_usable_size(block, "pass the end of granted memory");
    }
    const struct range *other;
    while ((other = occupy(block, block->usable)) != NULL)
        if (!settle(block, &blocks[other->tag]))
            return false;
    block->state = BLOCK_LIVE;
    return true;
}

void write_contents(struct block *block)
{
    const struct environment *environment = memory_environment();
    block->pattern = environment->plain_contents ? pattern_plain(environment->contents)
                                                 : pattern_numbered(block->number);
    block->laid_out = block->written = environment->spare_slack ? block->size : block->usable;
    pattern_write(block->pattern, block->address, block->laid_out);
}

void check_contents(const struct block *block, enum rule rule)
{
    size_t at = pattern_mismatch(block->pattern, block->address, block->laid_out, block->written);
    if (at == block->written)
        return;
    const uint8_t *bytes = (const uint8_t *)block->address;
    size_t end = at + 1;
    while (end < block->written && end - at < 64 && bytes[end] != pattern_byte(block->pattern, end))
        end++;
    report(rule, (struct bytes){block->address + at, end - at},
           "byte %zu of %s is 0x%02x, but was 0x%02x", at, describe_block(block), bytes[at],
           pattern_byte(block->pattern, at));
}

size_t check_all_contents(void)
{
    size_t work = 0;
    /* By the ranges, so that finding the next block need not wait for this one's entry. */
    for (const struct range *r = range_after(&live, 0), *next; r != NULL; r = next) {
        const struct block *block = &blocks[r->tag];
        next = range_after(&live, r->end);
        __builtin_prefetch(next == NULL ? block : &blocks[next->tag]);
        check_contents(block, RULE_CORRUPTED);
        work += 256 + (block->written < patterned_whole ? block->written : 0);
    }
    return work;
}
