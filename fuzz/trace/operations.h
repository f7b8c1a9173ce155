/* What each operation is. The rows are in operations.def. */
#ifndef TRACE_OPERATIONS_H
#define TRACE_OPERATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum op {
#define OPERATION(id, number, ...) OP_##id = (number),
#include "trace/operations.def"
};

enum {
    OP_COUNT = 0
#define OPERATION(...) +1 // NOLINT(bugprone-macro-parentheses)
#include "trace/operations.def"
};

enum trait {
    IS_CALL = 1 << 0, /* it goes to the allocator, and has a number in the trace */
    EVENT = 1 << 1,
    PROBE = 1 << 2,
    ANSWERS = 1 << 3,     /* it has a result to show */
    GIVES_BLOCK = 1 << 4, /* its variable holds a block afterwards */
    REQUESTS = 1 << 5,    /* it asks for `size` bytes, or for COUNT times as many */
    ALIGNS = 1 << 6,
    TAKES_BLOCK = 1 << 7,
    ENDS_BLOCK = 1 << 8,
    ENDS_ALL = 1 << 9,
    FILLS_HEAP = 1 << 10,
    REPEATED = 1 << 11, /* it is kept in the rounds that look for lost memory */
    ENDS_THREAD = 1 << 12,
    ALONE = 1 << 13, /* no program could make it while other threads use the heap */
    MISUSES = 1 << 14,
    BRACKETS = 1 << 15, /* it begins or ends a loop */
    ALLOCATES = ANSWERS | GIVES_BLOCK | REQUESTS,
};

/* How each is stored, read and written is in `operands`. */
enum operand {
    NO_OPERAND,
    BLOCK, /* the call's variable, or NULL if `extra` is FROM_NULL */
    SIZE,
    COUNT,
    SMALL_COUNT,   /* for a call that has a block too */
    ALIGNMENT,     /* a power of two */
    ANY_ALIGNMENT, /* for a function that must reject a bad one */
    OFFSET,        /* into the block, of the byte that is aligned */
    STEPS_BACK,    /* 0 is the latest mark or freed block, 1 the one before, and so on */
    POOL_SIZE,
    POOL_OFFSET, /* from a page boundary */
    PLACE,       /* enum region_place */
    PASSES,
    REFUSALS,
    AFTER, /* this many more requests for memory are granted first */
    DISTANCE,
    MILLISECONDS,
    ORDER, /* 0 by rising address, 1 falling, 2 every other block first */
};

enum { FROM_NULL = 1, MAX_OPERANDS = 3 };

/* Where a further pool lies, beside those that came before it. */
enum region_place { APART_ABOVE, TOUCHING_ABOVE, APART_BELOW, TOUCHING_BELOW };

/* Which blocks of its group a line takes. */
enum pick { PICK_ANY, PICK_OLDEST, PICK_NEWEST, PICK_EVERY };

struct call {
    uint64_t size;
    uint64_t extra;
    /* The variable that holds the block. It may be used again once the block is freed. A realloc
       keeps its variable, whether it succeeds or not. */
    uint32_t block;
    uint8_t op;
    uint8_t thread;
    uint16_t pause; /* at this scheduling point of the call, counted from 1; 0 is at none */
    uint64_t third; /* for an operation with three operands; at most UINT16_MAX */

    /* With any of these the line is not plain, and stands for different calls each time. */
    uint32_t size_spread;  /* the size is drawn from `size` to `size + size_spread` */
    uint8_t group;         /* from 1. The block joins it or comes from it, and `block` is unused */
    uint8_t pick, stride;  /* enum pick, and the N of "every N" */
    uint8_t thread_spread; /* each pass takes the next of `thread` to `thread + thread_spread` */
};

struct operand_form {
    size_t offset;       /* in struct call */
    const char *what;    /* for a message */
    const char *keyword; /* comes before it in the text. It is left out if it has its usual value */
    bool is_optional;
    uint64_t usual, most;
};

struct operation {
    const char *word, *name;
    enum operand operands[MAX_OPERANDS + 1]; /* ended by NO_OPERAND */
};

extern const struct operation operations[OP_COUNT];
struct operand_form form_of(enum operand operand);

#define FOR_EACH_OPERAND(each, op)                                                                 \
    for (const enum operand *(each) = operations[op].operands; *(each) != NO_OPERAND; (each)++)

/* Where the call keeps that operand. */
uint64_t *operand_in(struct call *call, enum operand operand);

static inline uint64_t operand_of(struct call call, enum operand operand)
{
    return *operand_in(&call, operand);
}

/* Whether the operation has any of these traits. */
static inline bool has_trait(enum op op, unsigned traits)
{
    static const uint16_t traits_of[OP_COUNT] = {
#define CALL(id, number, word, name, needs, traits, ...) [number] = IS_CALL | (traits),
#define OPERATION(id, number, word, name, needs, traits, ...) [number] = (traits),
#include "trace/operations.def"
    };
    return (traits_of[op] & traits) != 0;
}

static inline bool passes_null(const struct call *call)
{
    return has_trait(call->op, TAKES_BLOCK) & (call->extra == FROM_NULL);
}

/* Whether the call needs a block that an earlier one made. */
static inline bool uses_block(const struct call *call)
{
    return has_trait(call->op, TAKES_BLOCK) & (call->extra != FROM_NULL);
}

/* Whether the call puts a new block in its variable. */
static inline bool creates_block(const struct call *call)
{
    return (int)has_trait(call->op, GIVES_BLOCK) & !uses_block(call);
}

static inline bool has_variable(const struct call *call)
{
    return call->group == 0 && (creates_block(call) || uses_block(call));
}

static inline bool fills_group(const struct call *call)
{
    return call->group != 0 && (creates_block(call) || call->op == OP_GATHER);
}

static inline bool is_plain_line(const struct call *call)
{
    return (call->size_spread | call->group | call->thread_spread) == 0 &&
           !has_trait(call->op, BRACKETS);
}

/* How many times its size the call asks for. */
static inline uint64_t count_of(const struct call *call)
{
    return call->op == OP_CALLOC         ? call->extra
           : call->op == OP_REALLOCARRAY ? call->third
                                         : has_trait(call->op, REQUESTS);
}

/* What the call asks for, modulo 2^64. */
static inline uint64_t bytes_asked(const struct call *call)
{
    return call->size * count_of(call);
}

#endif
