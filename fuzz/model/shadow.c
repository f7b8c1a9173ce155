#include "model/shadow.h"

#include "base/array.h"
#include "model/excuses.h"
#include "trace/write.h"

/* A smaller block that exceeds the granted memory is out of bounds, and not a wrapped size. */
#define PLAUSIBLE_SIZE ((size_t)1 << 16)

enum { CACHED_RANGES = 1 << 15, SPARE_VARIABLES = 1024, MOST_COUNTED = 2048 };

uint32_t new_variable(struct model *model)
{
    RESERVE(model->blocks, model->block_capacity, model->block_count + 1);
    model->blocks[model->block_count].state = BLOCK_UNSET;
    return model->block_count++;
}

static struct block *block_overlapping(struct model *model, uintptr_t start, uintptr_t end)
{
    const struct range *range = range_overlapping(&model->live, start, end);
    return range == NULL ? NULL : &model->blocks[range->tag];
}

static void check_release(void *model, uintptr_t start, uintptr_t end)
{
    const struct block *block = block_overlapping(model, start, end);
    if (((struct model *)model)->meter.is_on)
        meter_release(model, start, end);
    if (block != NULL && block->size > 0)
        fail(((struct model *)model)->verdict, RULE_RELEASED_LIVE, block_bytes(block),
             "it holds %s", describe_block(block));
}

void model_reset(struct model *model, uint32_t variables)
{
    model->system->before_release = check_release;
    model->system->observer = model;
    range_clear(&model->live);
    model->verdict->excuses = is_excused;
    model->verdict->subject = model;
    model->mark_count = model->stack_count = model->freed_count = model->bytes_requested = 0;
    model->blocks_were_dropped = model->was_freed_by_realloc = model->was_misused = false;
    model->defers_indexing = model->was_destroyed = false;
    model->live_bytes = model->most_live_bytes = model->live_count = model->unindexed_count = 0;
    model->lowest = UINTPTR_MAX;
    model->highest = model->indexed_at = 0;
    model->largest_served = model->needless_null.size = 0;
    model->skips_checker = (model->verdict->muted & rule_bit(RULE_CHECKER)) != 0;
    model->last_freed.size = model->largest.size = 0;
    if (variables > model->block_capacity) {
        model->block_capacity = variables + SPARE_VARIABLES;
        model->blocks = grow_array(model->blocks, 0, model->block_capacity, sizeof(struct block));
    }
    for (model->block_count = 0; model->block_count < variables;)
        new_variable(model);
}

void prefetch_blocks(struct model *model, uint32_t sooner, uint32_t later)
{
    __builtin_prefetch(&model->blocks[later]);
    __builtin_prefetch(&model->blocks[later].state);
    const struct block *block = &model->blocks[sooner];
    if (block->state != BLOCK_LIVE)
        return;
    __builtin_prefetch((const char *)block->address - 1);
    __builtin_prefetch((const char *)block->address + block->usable / 2);
    __builtin_prefetch((const char *)block->address + block->usable);
    if (model->live.count > CACHED_RANGES)
        range_prefetch(&model->live, block->address);
}

struct bytes block_bytes(const struct block *block)
{
    return (struct bytes){block->address, block->size};
}

static const struct range *occupy(struct model *model, const struct block *block, size_t size)
{
    uintptr_t end = block->address + (size == 0 ? 1 : size);
    return range_add(&model->live,
                     (struct range){block->address, end, (uint32_t)(block - model->blocks)});
}

void forget(struct model *model, struct block *block)
{
    if (block->is_indexed)
        range_remove(&model->live, block->address);
    model->unindexed_count -= !block->is_indexed;
    model->live_count--;
    model->live_bytes -= block->size;
    block->state = BLOCK_UNSET;
}

void vacate(struct model *model, uint32_t variable)
{
    if (model->blocks[variable].state != BLOCK_LIVE)
        return;
    struct block *moved = block_in(model, new_variable(model));
    *moved = model->blocks[variable];
    model->blocks[variable].state = BLOCK_UNSET;
    if (moved->is_indexed) {
        range_remove(&model->live, moved->address);
        occupy(model, moved, moved->usable);
    }
}

struct block *block_after(struct model *model, const struct block *previous)
{
    if (previous == NULL) {
        index_blocks(model);
        return block_overlapping(model, 0, UINTPTR_MAX);
    }
    uintptr_t end = previous->address + (previous->usable == 0 ? 1 : previous->usable);
    return block_overlapping(model, end, UINTPTR_MAX);
}

size_t memory_held(const struct model *model)
{
    return model->system->grants.counts.held + model->system->statics.heap.size;
}

const char *describe_block(const struct block *block)
{
    static char text[96];
    char name[BLOCK_NAME_SIZE];
    snprintf(text, sizeof text, "%.60s (call %zu)",
             block->name != NULL ? block->name : block_name(block->variable, name), block->number);
    return text;
}

inline size_t bytes_owned(struct model *model, uintptr_t address, size_t size)
{
    struct system *system = model->system;
    if (was_found_granted(&system->grants, address, size))
        return size;
    size_t owned = granted_from(system, address);
    if (owned < size && handles_faults(&system->signals) &&
        covers(&system->mappings.mapped, address, address + size))
        return size;
    return owned < size ? owned : size;
}

size_t alignment_for_size(size_t size)
{
    if (profile.alignment != 0)
        return profile.alignment;
    size_t alignment = _Alignof(max_align_t);
    while (alignment > 1 && alignment > size)
        alignment /= 2;
    return alignment;
}

/* C promises aligned_alloc's blocks what it promises malloc's, too. */
static size_t promised_alignment(const struct block *block)
{
    if (block->alignment != 0 && (block->made_by != OP_ALIGNED_ALLOC || profile.alignment != 0))
        return block->alignment;
    size_t alignment = alignment_for_size(block->size);
    return alignment > block->alignment ? alignment : block->alignment;
}

static _Noreturn void fail_outside(struct model *model, const struct block *block, size_t owned)
{
    cut_if_not_simulated(model->system, block_bytes(block));
    const struct grant_counts *counts = &model->system->grants.counts;
    size_t held = counts->held + counts->most_withheld + model->system->statics.heap.size;
    if (block->size >= PLAUSIBLE_SIZE && block->size / 2 >= held)
        fail(model->verdict, RULE_IMPOSSIBLE_SIZE, block_bytes(block), "it should have failed");
    fail(model->verdict, RULE_BLOCK_OUTSIDE,
         (struct bytes){block->address + owned, block->size - owned},
         "bytes %zu..%zu were never granted", owned, block->size - 1);
}

void check_new_block(struct model *model, const struct block *block)
{
    size_t owned = bytes_owned(model, block->address, block->size);
    if (owned < block->size)
        fail_outside(model, block, owned);
    size_t alignment = promised_alignment(block);
    /* A block that stays where it is has been judged already. */
    size_t excess =
        block->made_by == OP_RESIZE ? 0 : (block->address + block->offset) & (alignment - 1);
    if (excess != 0 && alignment > HUGE_SIZE)
        note(model->verdict, RULE_MISALIGNED, block_bytes(block), "not a multiple of %#zx",
             alignment);
    else if (excess != 0)
        note(model->verdict, RULE_MISALIGNED, block_bytes(block), "%zu past a multiple of %zu",
             excess, alignment);
}

static _Noreturn void fail_overlap(struct model *model, const struct block *block,
                                   const struct block *other)
{
    if (block->size == 0)
        fail(model->verdict, RULE_OVERLAP, (struct bytes){block->address, 1}, "it lies in %s",
             describe_block(other));
    uintptr_t start = block->address > other->address ? block->address : other->address;
    uintptr_t end = block->address + block->size, other_end = other->address + other->size;
    end = end < other_end ? end : other_end;
    fail(model->verdict, RULE_OVERLAP, (struct bytes){start, end - start},
         "bytes %zu..%zu lie in %s", (size_t)(start - block->address),
         (size_t)(end - 1 - block->address), describe_block(other));
}

/* Takes back the slack of a block whose usable size proved too large. */
static void distrust_usable_size(struct model *model, struct block *block, const char *why)
{
    note(model->verdict, RULE_USABLE_TOO_LARGE,
         (struct bytes){block->address + block->size, block->usable - block->size},
         "the %zu usable bytes of %s %s", block->usable, describe_block(block), why);
    block->usable = block->size;
}

/* Finds who is at fault when two blocks share bytes. False if the new block is of no more use. */
static bool settle(struct model *model, struct block *block, struct block *other)
{
    struct block *lower = other->address <= block->address ? other : block;
    struct block *upper = lower == other ? block : other;
    if (upper->address - lower->address >= (lower->size == 0 ? 1 : lower->size)) {
        if (lower == other)
            range_remove(&model->live, other->address);
        distrust_usable_size(model, lower, "reach into the next block");
        if (lower == other)
            occupy(model, other, other->usable);
        return true;
    }
    if (other->size != 0)
        fail_overlap(model, block, other);
    note(model->verdict, RULE_ZERO_SHARED, (struct bytes){upper->address, 1}, "%s is there too",
         describe_block(other));
    model->blocks_were_dropped = true;
    if (block->size != 0)
        forget(model, other);
    return block->size != 0;
}

static bool index_block(struct model *model, struct block *block)
{
    const struct range *other;
    while ((other = occupy(model, block, block->usable)) != NULL)
        if (!settle(model, block, &model->blocks[other->tag]))
            return false;
    return block->is_indexed = true;
}

void index_blocks(struct model *model)
{
    model->defers_indexing = false;
    model->indexed_at = model->verdict->outcome->calls;
    for (struct block *block = model->blocks; model->unindexed_count > 0; block++)
        if (block->state == BLOCK_LIVE && !block->is_indexed) {
            index_block(model, block);
            model->unindexed_count--;
        }
}

void unindex_blocks(struct model *model)
{
    model->defers_indexing = true;
    for (uint32_t i = 0; i < model->block_count; i++)
        model->blocks[i].is_indexed = false;
    model->unindexed_count = model->live_count;
    range_clear(&model->live);
}

bool adopt(struct model *model, struct block *block, size_t usable)
{
    block->usable = usable;
    if (usable < block->size) {
        note(model->verdict, RULE_USABLE_TOO_SMALL, block_bytes(block), "the usable size is %zu",
             usable);
        block->usable = block->size;
    } else if (usable > block->size && bytes_owned(model, block->address, usable) < usable) {
        distrust_usable_size(model, block, "pass the end of granted memory");
    }
    block->is_indexed = false;
    block->state = BLOCK_UNSET;
    if (model->defers_indexing && block->size - 1 < LARGEST_UNINDEXED)
        model->unindexed_count++;
    else if (!index_block(model, block))
        return false;
    block->state = BLOCK_LIVE;
    count_as_live(model, block);
    return true;
}

void write_contents(struct model *model, struct block *block)
{
    const struct environment *environment = &model->system->environment;
    block->pattern = environment->plain_contents
                         ? pattern_plain(environment->contents, model->patterned_whole)
                         : pattern_numbered(block->number, model->patterned_whole);
    block->laid_out = environment->spare_slack ? block->size : block->usable;
    pattern_write(block->pattern, block->address, block->laid_out);
    counted_work +=
        (block->size < MOST_COUNTED ? block->size : MOST_COUNTED) / (BYTES_PER_WORK / 2);
}

void check_contents(struct model *model, const struct block *block, enum rule rule)
{
    size_t kept = block->laid_out < block->usable ? block->laid_out : block->usable;
    size_t at = pattern_mismatch(block->pattern, block->address, block->laid_out, kept);
    if (at == kept)
        return;
    const uint8_t *bytes = (const uint8_t *)block->address;
    size_t end = at + 1;
    while (end < kept && end - at < 64 && bytes[end] != pattern_byte(block->pattern, end))
        end++;
    fail(model->verdict, rule, (struct bytes){block->address + at, end - at},
         "byte %zu of %s is 0x%02x, but was 0x%02x", at, describe_block(block), bytes[at],
         pattern_byte(block->pattern, at));
}

size_t check_all_contents(struct model *model)
{
    size_t work = 0;
    index_blocks(model);
    /* Walking the ranges lets the next block be prefetched while this one is checked. */
    for (const struct range *r = range_after(&model->live, 0), *next; r != NULL; r = next) {
        const struct block *block = &model->blocks[r->tag];
        next = range_after(&model->live, r->end);
        __builtin_prefetch(next == NULL ? block : &model->blocks[next->tag]);
        check_contents(model, block, RULE_CORRUPTED);
        work += 256 + (block->laid_out < model->patterned_whole ? block->laid_out : 0);
    }
    return work;
}
