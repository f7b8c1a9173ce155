/* Measures a run's costs, call by call. */
#ifndef MODEL_METER_H
#define MODEL_METER_H

#include "base/range_set.h"
#include "verdict/finding.h"

struct model;
struct block;
struct attempt;

struct meter {
    bool is_on;
    bool has_wide_alignment; /* a block's padding may then be any multiple of its size */
    uint64_t steps_before_call;
    uintptr_t first_address;
    struct range_set used; /* where blocks have been, less what went back to the system */
    size_t used_bytes;
};

void meter_reset(struct model *model, bool is_on);

void meter_call_begins(struct model *model);
void meter_call_ends(const struct attempt *attempt, bool has_failed);
void meter_block(struct model *model, const struct block *block);
void meter_release(struct model *model, uintptr_t start, uintptr_t end);

/* For a heap that has no live block, and has had time to give memory back. */
void meter_empty_heap(struct model *model);

/* A gap of less than a page is used too: it is a header, padding, or a hole between blocks. Returns
   the bytes that were not in the set. */
size_t mark_as_used(struct range_set *used, uintptr_t start, uintptr_t end);

#endif
