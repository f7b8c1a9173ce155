/* The shadow model: which blocks are live, where they lie and what they hold. */
#ifndef MODEL_SHADOW_H
#define MODEL_SHADOW_H

#include "model/finding.h"
#include "model/pattern.h"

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
    size_t written;    /* how much of that the block must keep */
    size_t alignment;  /* as asked for; 0 from malloc, calloc and realloc */
    size_t number;     /* of the call that made it */
    const char *name;  /* the user's, or NULL */
    uint32_t variable; /* the one that the trace gave it */
    struct pattern pattern;
    enum block_state state;
};

/* Set once the target may count a block as live that the model no longer knows. */
extern bool blocks_were_dropped;

/* Forgets all blocks, and makes this many variables. */
void shadow_reset(uint32_t variables);

/* A variable that the trace does not use. It invalidates pointers to blocks. */
uint32_t new_variable(void);

/* Undoes new_variable, while no block is live. */
void drop_variables_from(uint32_t first);

struct block *block_in(uint32_t variable);

/* Starts to fetch what two coming calls will need: for the later one, only its entry. */
void prefetch_blocks(uint32_t sooner, uint32_t later);

/* Makes the variable free for a new block. A live one stays live, under another variable. */
void vacate(uint32_t variable);

/* How many of these bytes the target has. */
size_t bytes_owned(uintptr_t address, size_t size);

/* Checks the place of a block that the target has just returned. */
void check_new_block(const struct block *block);

/* Makes it live, with this usable size. Reports overlap. False if it is of no more use. */
bool adopt(struct block *block, size_t usable);
void forget(struct block *block);

void write_contents(struct block *block);
void check_contents(const struct block *block, enum rule rule);

/* Returns the number of bytes that it took, roughly. */
size_t check_all_contents(void);

size_t live_count(void);
uint32_t variable_of(const struct block *block);

/* The lowest live block in [start, end), or NULL. */
struct block *block_overlapping(uintptr_t start, uintptr_t end);
struct block *block_after(const struct block *previous); /* the first, after NULL */

struct bytes block_bytes(const struct block *block);

/* "b (call 2)". Valid until the next call. */
const char *describe_block(const struct block *block);

#endif
