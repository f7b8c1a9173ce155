/* The shadow model: which blocks are live, where they lie and what they hold. */
#ifndef MODEL_SHADOW_H
#define MODEL_SHADOW_H

#include "model/meter.h"
#include "model/pattern.h"
#include "system/system.h"

enum block_state {
    BLOCK_UNSET,
    BLOCK_NULL, /* its allocation failed */
    BLOCK_LIVE,
};

struct block {
    uintptr_t address;
    size_t size;       /* as asked for */
    size_t usable;     /* as the target says, and never less */
    size_t laid_out;   /* one of those two: the size that the pattern was written for */
    size_t alignment;  /* as asked for; 0 from malloc, calloc and realloc */
    size_t number;     /* of the call that made it */
    const char *name;  /* the user's, or NULL */
    uint32_t variable; /* the one that the trace gave it */
    struct pattern pattern;
    uint16_t offset; /* of the byte that is aligned */
    uint8_t state;   /* enum block_state */
    uint8_t made_by; /* enum op */
    bool is_indexed; /* in the model's set of ranges */
};

/* A block that the rules of policy.c remember. */
struct remembered_block {
    uintptr_t address;
    size_t size, number;
    size_t releases; /* memory that went back to the system need not come again */
};

/* What a call returned, and that call's number. */
struct mark {
    void *value;
    size_t number;
};

enum { MOST_MARKS = 64, FREED_KEPT = 4, LARGEST_UNINDEXED = 16 << 10 };

struct model {
    struct system *system;
    struct verdict *verdict;
    size_t patterned_whole; /* blocks up to this size are checked in every byte */
    /* If set, told of each call once it has returned. `old` is the block that it was given. */
    void (*observe)(const struct call *call, const struct block *old, bool succeeded, bool grew);

    struct block *blocks; /* by variable */
    uint32_t block_count, block_capacity;
    struct range_set live; /* usable bytes, tagged with the variable; one byte for size 0 */
    size_t live_count, unindexed_count;
    uint64_t live_bytes, most_live_bytes; /* as asked for; the most since the last reset */
    bool blocks_were_dropped;  /* the target may count a block as live that the model does not */
    bool was_freed_by_realloc; /* to size 0, with NULL as its answer */
    bool was_destroyed, was_misused;
    bool skips_checker; /* it has failed, or is too slow for so large a heap */
    /* While this is set, new small blocks stay out of `live`. Their contents show most overlaps, and
       index_blocks shows the rest. */
    bool defers_indexing;
    size_t indexed_at;         /* the number of the call after which index_blocks last ran */
    uint64_t address_sum;      /* a hash of where blocks have been */
    uintptr_t lowest, highest; /* of those addresses */
    size_t largest_served;     /* by malloc */
    struct call needless_null; /* it failed with room to spare. Its size is 0 if none has */
    struct remembered_block last_freed, largest;
    bool largest_was_split;

    struct mark marks[MOST_MARKS], *stack; /* see order.h */
    size_t mark_count, stack_count, stack_capacity;
    struct block freed[FREED_KEPT]; /* the latest since the last request, in a ring */
    size_t freed_count;
    uint64_t bytes_requested; /* in all, with a guess at each block's overhead */
    struct meter meter;
};

/* Forgets all blocks, and makes this many variables. */
void model_reset(struct model *model, uint32_t variables);

/* A variable that the trace does not use. It invalidates pointers to blocks. */
uint32_t new_variable(struct model *model);

static inline struct block *block_in(struct model *model, uint32_t variable)
{
    return &model->blocks[variable];
}

static inline void count_as_live(struct model *model, const struct block *block)
{
    if (++model->live_count > model->verdict->outcome->most_live)
        model->verdict->outcome->most_live = model->live_count;
    if ((model->live_bytes += block->size) <= model->most_live_bytes)
        return;
    model->most_live_bytes = model->live_bytes;
    if (model->live_bytes > model->verdict->outcome->most_live_bytes)
        model->verdict->outcome->most_live_bytes = model->live_bytes;
}

/* Starts to fetch what two coming calls will need: for the later one, only its entry. */
void prefetch_blocks(struct model *model, uint32_t sooner, uint32_t later);

/* Makes the variable free for a new block. A live one stays live, under another variable. */
void vacate(struct model *model, uint32_t variable);

/* How many of these bytes the target has. */
size_t bytes_owned(struct model *model, uintptr_t address, size_t size);

/* What malloc promises. */
size_t alignment_for_size(size_t size);

/* Checks the place of a block that the target has just returned. */
void check_new_block(struct model *model, const struct block *block);

/* Makes it live, with this usable size. Reports overlap. False if it is of no more use. */
bool adopt(struct model *model, struct block *block, size_t usable);
void forget(struct model *model, struct block *block);

/* Ends `defers_indexing`, and reports any overlap that it has hidden. */
void index_blocks(struct model *model);

/* Starts it, also for the blocks that are live, which are all about to be freed. */
void unindex_blocks(struct model *model);

/* All that the target has for its heap, static objects included. */
size_t memory_held(const struct model *model);

void write_contents(struct model *model, struct block *block);
void check_contents(struct model *model, const struct block *block, enum rule rule);

/* Returns the number of bytes that it took, roughly. */
size_t check_all_contents(struct model *model);

struct block *block_after(struct model *model,
                          const struct block *previous); /* the first, after NULL */

struct bytes block_bytes(const struct block *block);

/* "b (call 2)". Valid until the next call. */
const char *describe_block(const struct block *block);

#endif
