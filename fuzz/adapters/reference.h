/* The reference heap promises more than any malloc does. These are the run-time rules for that
   surplus; docs/proof.md lists the promises. */
#ifndef ADAPTERS_REFERENCE_H
#define ADAPTERS_REFERENCE_H

#include <heapproof/fit.h>
#include <heapproof/heap.h>
#include <heapproof/target.h>

enum { HEADER = 8, SMALLEST_BLOCK = 16 };

/* A target that is named for a policy keeps to it. Under `reference`, some inputs try another
   policy, which gives way to the default once its budget is spent. */
#ifndef REFERENCE_FIT
#define REFERENCE_FIT HP_GOOD_FIT
#endif
static const hp_fit named_fit = REFERENCE_FIT;

extern hp_heap reference_heap;

/* The rules are the judge, not the accused: instrumenting them would only slow the campaign. */
#define PRAGMA(text) _Pragma(#text)
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "undefined", "coverage")))
#define RULES_BEGIN PRAGMA(clang attribute push(UNINSTRUMENTED, apply_to = function))
#define RULES_END PRAGMA(clang attribute pop)

RULES_BEGIN
#include "adapter.h"
RULES_END

/* reference.c */

struct settings {
    hp_fit fit;
    hp_lock lock;
    bool reopens;       /* at a trim */
    bool misuses;       /* after each free */
    long policy_budget; /* blocks that may be walked to predict a policy's choices */
};

extern struct settings settings;

hp_source source_with_context;

/* reference_source.c: sbrk, watched. */

/* What a source may do and the simulated sbrk never does. 0 is none. */
enum mischief {
    JUMPS_AGAIN_AND_AGAIN = 1,
    GRANTS_BELOW,
    GRANTS_OUT_OF_REACH,
    GRANTS_BELOW_FOR_GOOD,
    REFUSES_TO_SHRINK,
    JUMPS_BEFORE_SHRINKING,
    MISCHIEF_KINDS
};

struct supply {
    enum mischief mischief;
    bool is_buffer;
    bool forfeited;       /* the source kept or lost bytes, so the heap may stop asking it */
    uintptr_t start, end; /* of the first grant, and of the latest */
    uintptr_t resumed;    /* where the latest grant after a gap starts */
    struct this_call {
        size_t wanted; /* the free block that would make growing needless, or 0 */
        size_t denied; /* the latest request that the source did not serve */
        unsigned grants;
        bool asked, jumped, withheld;
    } call;
};

extern struct supply supply;

void *watched_sbrk(intptr_t increment);

/* reference_rules.c */

struct survey {
    hp_stats stats;
    hp_block last;    /* HP_END if there is none */
    uintptr_t marker; /* where the blocks end */
};

struct survey survey(void);
uintptr_t first_header(void);
bool gap_is_open(uintptr_t marker);

void check_growth_is_needed(void);

void *checked_malloc(size_t size);
void *checked_calloc(size_t count, size_t size);
void *checked_memalign(size_t alignment, size_t size);
void *checked_realloc(void *payload, size_t size);
void checked_free(void *payload);
void checked_trim(void);
void check_inventory(const struct survey *found);

/* reference_policy.c */

/* hp_malloc, which must choose as its policy says among the free blocks of `wanted` bytes or more. */
void *malloc_by_policy(size_t size, size_t wanted);

/* reference_image.c */

void check_a_copy(const struct survey *found);
void reopen_in_place(const struct survey *found);

/* reference_damage.c */

/* Takes a number below `count` out of the dice. */
uint32_t roll(uint64_t *dice, size_t count);
uint64_t dice_for(const struct survey *found);
hp_block any_block(uint64_t *dice, size_t blocks);

void check_that_damage_is_noticed(const struct survey *found);
void check_that_misuse_is_stopped(void *just_freed);
void forget_freed_blocks(void);

#endif
