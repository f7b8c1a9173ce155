/* A sequence of allocator calls, and the environment that it runs in. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values are stored in corpora: add at the end only. Each comment is the text form. */
enum op {
    OP_MALLOC,         /* a = malloc SIZE */
    OP_CALLOC,         /* a = calloc EXTRA SIZE */
    OP_MEMALIGN,       /* a = memalign EXTRA SIZE */
    OP_POSIX_MEMALIGN, /* a = posix_memalign EXTRA SIZE */
    OP_ALIGNED_ALLOC,  /* a = aligned_alloc EXTRA SIZE */
    OP_REALLOC,        /* a = realloc a SIZE; with EXTRA = FROM_NULL, a = realloc NULL SIZE */
    OP_FREE,           /* free a; with EXTRA = FROM_NULL, free NULL */
    OP_TRIM,           /* trim */
    OP_REGION,         /* region SIZE [offset EXTRA] */

    /* What the system does to the target. */
    OP_REFUSE, /* refuse [SIZE] [after EXTRA]: that many requests (1), once EXTRA more were granted */
    OP_JUMP,   /* jump SIZE [after EXTRA]: move the break now, or after EXTRA grants in one call */

    /* Probes, which become plain calls that depend on the target's answers. */
    OP_EXHAUST,  /* exhaust SIZE: malloc until NULL, free one block, ask again */
    OP_LARGEST,  /* a = largest: search for the largest malloc that succeeds, and keep it */
    OP_FREE_ALL, /* free-all [EXTRA]: 0 in rising order of address, 1 falling, 2 every other first */

    OP_COUNT
};

enum { FROM_NULL = 1, MAX_THREADS = 16 };

struct call {
    uint64_t size;
    uint64_t extra;
    /* The variable that holds the block. It may be used again once the block is freed. A realloc
       keeps its variable, whether it succeeds or not. */
    uint32_t block;
    uint8_t op;
    uint8_t thread; /* thread N: CALL */
};

/* All zeroes is the plainest environment, and has no lines in the text form. */
struct environment {
    uint64_t pool_size;    /* pool SIZE [offset N]; 0 is a default that init accepts */
    uint64_t limit;        /* limit BYTES: the most that the target may hold; 0 is no limit */
    uint16_t pool_offset;  /* from a page boundary; below 4096 */
    uint16_t break_offset; /* break N: where it starts, from a page boundary */
    uint8_t dirt;          /* dirt BYTE: what fresh memory holds, except from mmap */
    uint8_t contents;      /* contents BYTE: what blocks are filled with, if plain_contents */
    uint8_t choice;        /* choice N: see heapproof_choice */
    bool plain_contents;   /* otherwise each block gets a pattern of its own */
    bool spare_slack;      /* spare-slack: write only the size asked for, not the usable size */
    bool repeat;           /* repeat: run the calls round after round, to look for lost memory */
};

struct trace {
    struct environment environment;
    struct call *calls;
    size_t length;
    size_t capacity;
    uint32_t blocks; /* above every call's block */
    /* NULL, or for each call the name that the user gave its block (NULL if none). */
    char **names;
    bool is_rep; /* it was written for the malloc lab's driver */
};

static inline bool is_allocator_call(enum op op)
{
    return op <= OP_REGION;
}

static inline bool is_aligned_call(enum op op)
{
    return op == OP_MEMALIGN || op == OP_POSIX_MEMALIGN || op == OP_ALIGNED_ALLOC;
}

static inline bool passes_null(const struct call *call)
{
    return (call->op == OP_REALLOC || call->op == OP_FREE) && call->extra == FROM_NULL;
}

/* Whether the call puts a new block in its variable. */
static inline bool creates_block(const struct call *call)
{
    return call->op < OP_REALLOC || call->op == OP_LARGEST ||
           (call->op == OP_REALLOC && passes_null(call));
}

/* Whether the call needs a block that an earlier one made. */
static inline bool uses_block(const struct call *call)
{
    return (call->op == OP_REALLOC || call->op == OP_FREE) && !passes_null(call);
}

/* A zeroed struct is an empty trace. These end the program if memory runs out. */
void trace_reserve(struct trace *trace, size_t capacity);
void trace_append(struct trace *trace, struct call call);
void trace_copy(struct trace *to, const struct trace *from); /* without the names */
void trace_destroy(struct trace *trace);

/* The word for the operation in the text form. */
const char *op_name(enum op op);

#endif
