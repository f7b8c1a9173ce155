/* The drop-in's own rules: every heap is healthy, every live block of a heap is the program's or in
 * exactly one list, the books agree with the lists, and a second free stops the program. */
#include "dropin.h"

#ifndef HEAPPROOF_UNCHECKED

#include <malloc.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

RULES_BEGIN

#include <../heap/check.c>   /* NOLINT(bugprone-suspicious-include) */
#include <../heap/inspect.c> /* NOLINT(bugprone-suspicious-include) */

enum { REMEMBERED = 8 };

static void *freed[REMEMBERED]; /* lately, and not handed out again */
static size_t free_count;
static jmp_buf *on_stop;

void note_handed_out(const void *block)
{
    for (size_t i = 0; i < REMEMBERED && !HAS_REAL_THREADS; i++)
        if (freed[i] == block)
            freed[i] = NULL;
}

/* A real thread cannot know that no other has got the block since. */
void note_freed(void *block)
{
    if (block != NULL && !HAS_REAL_THREADS) {
        expect(malloc_usable_size(block) == 0, "a freed block still counts as the program's");
        freed[free_count++ % REMEMBERED] = block;
    }
}

/* These two stand in for libc's, with which the drop-in stops a program. */
ssize_t write(int file, const void *bytes, size_t size) /* NOLINT(readability-inconsistent-*) */
{
    (void)file, (void)bytes;
    return (ssize_t)size;
}

void abort(void)
{
    expect(on_stop != NULL, "it stopped a correct program");
    longjmp(*on_stop, 1);
}

static void expect_stop(void *pointer, const char *otherwise)
{
    jmp_buf here;
    on_stop = &here;
    if (setjmp(here) == 0) {
        free(pointer);
        heapproof_fail(otherwise);
    }
    on_stop = NULL;
}

struct count {
    size_t blocks, bytes;
};

static bool is_marked(const void *payload)
{
    return malloc_usable_size((void *)payload) != 0;
}

/* Counts the list off `unlisted`, which also ends a cycle. */
static struct count check_list(const struct spare *spare, size_t list, size_t *unlisted)
{
    struct count count = {0, 0};
    for (; spare != NULL; spare = spare->next) {
        expect(*unlisted > 0, "the lists hold more blocks than are spare");
        expect(!is_marked(spare), "a list holds a block of the program's");
        size_t usable = region_usable_size(spare);
        expect(list == (is_small(list) ? class_for(usable) : medium_list(usable)),
               "a block is in the wrong list");
        --*unlisted;
        count.blocks++;
        count.bytes += usable + HEADER_BYTES;
    }
    return count;
}

static void check_cache(const struct cache *own, size_t *unlisted)
{
    size_t small = 0, medium = 0;
    for (size_t list = FIRST_CLASS; list < LISTS; list++)
        if (own->lists[list] != NULL)
            *(is_small(list) ? &small : &medium) +=
                check_list(own->lists[list], list, unlisted).bytes;
    expect(small == cached_bytes(&own->budgets[FINE]) &&
               medium == cached_bytes(&own->budgets[COARSE]),
           "a cache has miscounted");
    expect(small <= tuning.most_cache * 2 && medium <= tuning.most_cache / 4,
           "a cache is too large");
    expect(own->budgets[FINE].size != 0 || small + medium == 0, "a closed cache holds blocks");
}

static void check_inbox(const struct region *region, size_t *unlisted)
{
    size_t bytes = 0;
    for (size_t size_class = FIRST_CLASS; size_class < CLASSES; size_class++) {
        struct count count = check_list(region->inbox.lists[size_class], size_class, unlisted);
        expect(count.blocks == region->inbox.counts[size_class], "an inbox has miscounted a list");
        bytes += count.bytes;
    }
    expect(bytes == region->idle.in_inbox, "an inbox has miscounted its bytes");
    expect(bytes == 0 || region->residents > 0, "blocks are stranded in an inbox");
}

static size_t count_spares(const struct region *region)
{
    const hp_heap *heap = &region->heap;
    size_t spares = 0;
    expect(hp_statistics(heap).live_bytes == region->idle.live,
           "a region has miscounted its bytes");
    for (hp_block b = hp_first_block(heap); b.state != HP_END; b = hp_next_block(heap, b)) {
        expect(b.state != HP_GAP, "a region has a gap");
        if (b.state != HP_LIVE)
            continue;
        size_t usable = malloc_usable_size(b.payload);
        expect(b.size >= grain_of(is_held_coarse(b.payload) ? COARSE : FINE),
               "a block is smaller than a mark's grain");
        expect(usable == 0 || usable == b.size - HEADER_BYTES, "a mark has the wrong class");
        spares += usable == 0;
    }
    return spares;
}

static const struct cache *cache_of(unsigned number)
{
    return number == role ? &cache : &waiting_roles[number];
}

/* Real threads have exited by the time of a check. */
static void check_residents(const struct region *region)
{
    unsigned residents = 0;
    for (unsigned number = 0; number < ROLES; number++) {
        const struct resident *resident = &cache_of(number)->resident;
        residents += !resident->has_left && resident->home[region->space.kind] == region;
    }
    expect(residents == region->residents, "a region has miscounted its threads");
}

bool target_check(void)
{
    size_t unlisted = 0;
    for (const struct region *region = homes.first; region != NULL; region = region->next) {
        if (!hp_check(&region->heap))
            return false;
        check_residents(region);
        unlisted += count_spares(region);
    }
    for (const struct region *region = homes.first; region != NULL; region = region->next)
        check_inbox(region, &unlisted);
    for (unsigned number = 0; number < ROLES; number++)
        check_cache(cache_of(number), &unlisted);
    expect(unlisted == 0, "a block is stranded: neither the program nor a list holds it");
    for (size_t i = 0; i < REMEMBERED; i++)
        if (freed[i] != NULL)
            expect_stop(freed[i], "a second free went unnoticed");
    return true;
}

RULES_END

#endif
