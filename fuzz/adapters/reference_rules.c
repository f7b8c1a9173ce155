/* When the reference heap may fail, grow, move a block or waste bytes. */
#include "reference.h"

#include <unistd.h>

RULES_BEGIN

/* A walk costs as much as many calls, so those that check a single call are rationed. Each block
   walked adds to a debt, and each allocation pays off one. */
enum { WALKING_ALLOWANCE = 600, CALLS_PER_BLOCK_WALKED = 4 };

static long walking_debt;
static size_t live_blocks, live_bytes, peak_bytes, failures;

static size_t block_for(size_t size)
{
    return size == 0 ? SMALLEST_BLOCK : (size + HEADER + HP_ALIGN - 1) / HP_ALIGN * HP_ALIGN;
}

static size_t size_in_header(const void *payload)
{
    return ((const uint32_t *)payload)[-2];
}

/* The first header is the first place at which a payload is aligned. */
uintptr_t first_header(void)
{
    return supply.start + -(supply.start + HEADER) % HP_ALIGN;
}

struct survey survey(void)
{
    struct survey found = {.last.state = HP_END, .marker = first_header()};
    hp_stats *sum = &found.stats;
    for (hp_block b = hp_first_block(&reference_heap); b.state != HP_END;
         b = hp_next_block(&reference_heap, b)) {
        expect(first_header() + b.offset == found.marker && b.size >= SMALLEST_BLOCK &&
                   (uintptr_t)b.payload == (b.state == HP_LIVE ? found.marker + HEADER : 0),
               "the walker's blocks do not tile the heap");
        if (b.state == HP_FREE) {
            expect(found.last.state != HP_FREE, "two free blocks touch");
            sum->free_blocks++;
            sum->free_bytes += b.size;
            sum->largest_free = b.size > sum->largest_free ? b.size : sum->largest_free;
        } else if (b.state == HP_LIVE) {
            sum->live_blocks++;
            sum->live_bytes += b.size;
        } else {
            sum->gaps++;
            sum->gap_bytes += b.size;
        }
        found.last = b;
        found.marker += b.size;
        walking_debt += CALLS_PER_BLOCK_WALKED;
    }
    return found;
}

/* The break has jumped, and what lies beyond the gap is not yet enough for a block. */
bool gap_is_open(uintptr_t marker)
{
    return supply.resumed > marker;
}

void check_growth_is_needed(void)
{
    size_t wanted = supply.call.wanted;
    /* A block that is a quarter larger is in a higher bin, where malloc always looks. */
    if (wanted != 0 && walking_debt < WALKING_ALLOWANCE)
        expect(survey().stats.largest_free < (uint64_t)wanted + wanted / 4 + HEADER,
               "the heap grew although a free block was ample");
}

static void check_failure(size_t wanted)
{
    if (walking_debt >= WALKING_ALLOWANCE)
        return;
    struct survey found = survey();
    expect(found.stats.largest_free < wanted, "NULL, although a free block was big enough");
    uint64_t missing = (uint64_t)wanted + HEADER;
    if (supply.call.jumped || gap_is_open(found.marker))
        missing += HP_ALIGN - 1;
    else if (supply.start != 0)
        missing += (uint64_t)found.marker - (found.last.state == HP_FREE ? found.last.size : 0) -
                   supply.end;
    uint64_t span = supply.start == 0 ? 0 : supply.end - first_header();
    if (supply.is_buffer || supply.forfeited || span + missing > HP_MAX_HEAP)
        return;
    expect(supply.call.denied != 0 && supply.call.denied <= missing,
           "NULL, although the source never refused just what was missing");
}

/* Returns the size of a free block that is sure to do, or 0 if the request is impossible. */
static size_t begin_allocation(size_t size, size_t alignment)
{
    size_t slack = alignment > HP_ALIGN ? alignment + SMALLEST_BLOCK : 0;
    bool possible = slack <= HP_MAX_REQUEST && size <= HP_MAX_REQUEST - slack;
    supply.call = (struct this_call){.wanted = possible ? block_for(size) + slack : 0};
    walking_debt--;
    forget_freed_blocks();
    return supply.call.wanted;
}

static void *end_allocation(void *payload, size_t size, size_t wanted)
{
    failures += payload == NULL;
    if (wanted == 0) {
        expect(payload == NULL && !supply.call.asked, "an impossible request did not fail at once");
    } else if (payload == NULL) {
        check_failure(wanted);
    } else {
        size_t bytes = size_in_header(payload);
        expect(bytes == hp_usable_size(&reference_heap, payload) + HEADER,
               "a header does not start with the size of its block");
        expect(bytes - block_for(size) < SMALLEST_BLOCK, "a block wastes room for another");
        expect(supply.call.grants == 0 || supply.call.jumped ||
                   supply.end - (uintptr_t)payload < (uint64_t)wanted + HP_PIECE,
               "the heap took a whole piece more than it needed");
        live_blocks++;
        live_bytes += bytes;
        peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    }
    return payload;
}

void *checked_malloc(size_t size)
{
    size_t wanted = begin_allocation(size, 1);
    void *payload = settings.fit == HP_GOOD_FIT ? hp_malloc(&reference_heap, size)
                                                : malloc_by_policy(size, wanted);
    return end_allocation(payload, size, wanted);
}

void *checked_calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    size_t wanted = begin_allocation(total, 1);
    return end_allocation(hp_calloc(&reference_heap, count, size), total, wanted);
}

void *checked_memalign(size_t alignment, size_t size)
{
    size_t wanted = begin_allocation(size, alignment);
    expect(hp_memalign(&reference_heap, alignment / 2 * 3, size) == NULL,
           "memalign accepted an alignment that is no power of two");
    failures++;
    return end_allocation(hp_memalign(&reference_heap, alignment, size), size, wanted);
}

/* Where the block could end by taking in a free neighbour, and what follows there. */
static hp_block beyond_reach(const void *payload)
{
    hp_block own = {.offset = (uintptr_t)payload - HEADER - first_header(),
                    .size = size_in_header(payload)};
    hp_block next = hp_next_block(&reference_heap, own);
    return next.state == HP_FREE ? hp_next_block(&reference_heap, next) : next;
}

void *checked_realloc(void *payload, size_t size)
{
    size_t wanted = begin_allocation(size, 1);
    if (payload == NULL || wanted == 0)
        return end_allocation(hp_realloc(&reference_heap, payload, size), size, wanted);

    size_t old_bytes = size_in_header(payload);
    hp_block beyond = beyond_reach(payload);
    uintptr_t reach = first_header() + beyond.offset;
    bool at_top = beyond.state == HP_END && !gap_is_open(reach) && !supply.is_buffer;
    if (at_top)
        supply.call.wanted = 0; /* it grows rather than move to a free block */

    void *result = hp_realloc(&reference_heap, payload, size);
    if (reach - ((uintptr_t)payload - HEADER) >= wanted)
        expect(result == payload && !supply.call.asked,
               "realloc ignored room right behind a block");
    else if (at_top && supply.call.denied == 0 && !supply.call.jumped && !supply.forfeited &&
             (uint64_t)wanted + ((uintptr_t)payload - supply.start) <= HP_MAX_HEAP)
        expect(result == payload, "realloc did not grow the last block in place");

    if (result == NULL) {
        expect(size_in_header(payload) == old_bytes, "a failed realloc changed the block's size");
    } else {
        live_blocks--;
        live_bytes -= old_bytes;
    }
    return end_allocation(result, size, wanted);
}

void checked_free(void *payload)
{
    if (payload != NULL) {
        live_blocks--;
        live_bytes -= size_in_header(payload);
    }
    hp_free(&reference_heap, payload);
    if (settings.misuses && payload != NULL)
        check_that_misuse_is_stopped(payload);
}

void checked_trim(void)
{
    struct survey before = {.last.state = HP_END};
    if (walking_debt < WALKING_ALLOWANCE)
        before = survey();
    uintptr_t end = supply.end;
    bool possible = before.last.state == HP_FREE && !gap_is_open(before.marker) &&
                    !supply.is_buffer && !supply.forfeited && (uintptr_t)sbrk(0) == end;
    supply.call = (struct this_call){0};
    size_t returned = hp_trim(&reference_heap);
    expect(returned == end - supply.end && !supply.call.asked, "trim miscounted what it gave back");
    if (possible && !supply.call.withheld)
        expect(supply.end == before.marker - before.last.size + HEADER,
               "trim did not give back exactly the free top");
    if (settings.reopens && walking_debt < WALKING_ALLOWANCE) {
        struct survey after = survey();
        reopen_in_place(&after);
    }
}

void check_inventory(const struct survey *found)
{
    hp_stats stats = hp_statistics(&reference_heap);
    expect(__builtin_memcmp(&stats, &found->stats, sizeof stats) == 0,
           "the statistics disagree with the walker");
    expect(stats.live_blocks == live_blocks && stats.live_bytes == live_bytes,
           "the live blocks are not those that the caller holds");
    hp_usage usage = hp_usage_of(&reference_heap); /* reopening starts the last two afresh */
    expect(usage.in_use == live_bytes &&
               (settings.reopens || (usage.peak == peak_bytes && usage.failures == failures)),
           "the usage is miscounted");
    if (live_blocks % 4 == 1) {
        hp_reset_peak(&reference_heap);
        peak_bytes = live_bytes;
    }
    expect(supply.start == 0 || gap_is_open(found->marker) ||
               supply.end - (found->marker + HEADER) < SMALLEST_BLOCK,
           "granted memory that would make a block lies unused");
    expect(hp_usable_size(&reference_heap, NULL) == 0, "NULL has a usable size");
}

RULES_END
