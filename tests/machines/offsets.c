/* Replays traces on every member of the family, and prints where each block lies.
   It replaces the harness, which does not run on all of these machines. */
#include "../family/programs/members.h"
#include "trace/read.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* So small that every machine refuses the same requests. */
#define SPAN ((size_t)64 << 20)

enum { EXHAUST_BLOCKS = 256, FALLING = 1, EVERY_OTHER_FIRST = 2 };

struct block {
    char *address;
    size_t size;
};

static const struct member *member;
static char *memory;
static struct block *blocks; /* one for each allocation; the first stays NULL */
static size_t block_count;

static struct system {
    size_t start, end, limit;
    uint64_t refusals, grants_before_refusing;
    uint64_t jump, grants_before_jumping;
} source;

static void jump_if_due(void)
{
    if (source.jump != 0 && source.grants_before_jumping-- == 0) {
        source.end += source.jump < SPAN - source.end ? (size_t)source.jump : 0;
        source.jump = 0;
    }
}

static void *move_break(__attribute__((unused)) void *context, intptr_t increment)
{
    if (increment > 0) {
        /* First, because a 32-bit heap does not even ask for the largest of these. */
        if ((size_t)increment > SPAN - source.end ||
            source.end - source.start + (size_t)increment > source.limit)
            return NULL;
        if (source.grants_before_refusing > 0) {
            source.grants_before_refusing--;
        } else if (source.refusals > 0) {
            source.refusals--;
            return NULL;
        }
    }
    char *found = memory + source.end;
    source.end += (size_t)increment;
    if (increment > 0)
        jump_if_due();
    return found;
}

/* A number too large for this machine becomes one that it must refuse as well. */
static size_t narrowed(uint64_t number)
{
    return number > SIZE_MAX ? SIZE_MAX : (size_t)number;
}

static char *shown(char *address)
{
    if (address == NULL)
        puts("NULL");
    else
        printf("%td\n", address - memory);
    return address;
}

static size_t allocate(uint64_t alignment, uint64_t size)
{
    char *address = shown(member->allocate(narrowed(alignment), narrowed(size)));
    if (address == NULL)
        return 0;
    blocks[block_count] = (struct block){address, (size_t)size};
    return block_count++;
}

static void resize(struct block *block, uint64_t size)
{
    char *address = shown(member->resize(block->address, block->size, narrowed(size)));
    if (address != NULL)
        *block = (struct block){address, (size_t)size};
}

static void release(struct block *block)
{
    member->release(block->address);
    block->address = NULL;
}

static void exhaust(uint64_t size)
{
    size_t first = block_count;
    while (block_count - first < EXHAUST_BLOCKS && allocate(0, size) != 0)
        continue;
    if (block_count > first)
        release(&blocks[(first + block_count) / 2]);
    allocate(0, size);
}

static size_t take_largest(void)
{
    size_t fits = 0;
    for (size_t step = SPAN / 2; step > 0; step /= 2) {
        size_t index = allocate(0, fits + step);
        release(&blocks[index]);
        fits += index != 0 ? step : 0;
    }
    return allocate(0, fits);
}

static int by_address(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct block *)left)->address;
    uintptr_t b = (uintptr_t)((const struct block *)right)->address;
    return (a > b) - (a < b);
}

static void free_all(uint64_t order)
{
    qsort(blocks, block_count, sizeof *blocks, by_address);
    size_t stride = order == EVERY_OTHER_FIRST ? 2 : 1;
    for (size_t first = 0; first < stride; first++)
        for (size_t i = first; i < block_count; i += stride)
            release(&blocks[order == FALLING ? block_count - 1 - i : i]);
}

static void run_call(const struct call *call, size_t *variables)
{
    size_t *variable = &variables[call->block];
    uint64_t product;
    if (call->op == OP_CALLOC) {
        bool wraps = __builtin_mul_overflow(call->extra, call->size, &product);
        *variable = allocate(0, wraps ? UINT64_MAX : product);
    } else if (call->op == OP_LARGEST) {
        *variable = take_largest();
    } else if (creates_block(call) || (call->op == OP_REALLOC && !blocks[*variable].address)) {
        *variable = allocate(has_trait(call->op, ALIGNS) ? call->extra : 0, call->size);
    } else if (call->op == OP_REALLOC) {
        resize(&blocks[*variable], call->size);
    } else if (call->op == OP_FREE) {
        release(&blocks[passes_null(call) ? 0 : *variable]);
    } else if (call->op == OP_TRIM && member->trim != NULL) {
        printf("trimmed %zu\n", member->trim());
    } else if (call->op == OP_EXHAUST) {
        exhaust(call->size);
    } else if (call->op == OP_FREE_ALL) {
        free_all(call->extra);
    } else if (call->op == OP_REFUSE) {
        source.refusals = call->size;
        source.grants_before_refusing = call->extra;
    } else if (call->op == OP_JUMP) {
        source.jump = call->size;
        source.grants_before_jumping = call->extra;
        jump_if_due();
    }
}

/* A trace that names a pool gets it. Otherwise the members that can grow get a source. */
static bool start(const struct environment *wanted)
{
    size_t most = SPAN - wanted->pool_offset;
    source = (struct system){.start = wanted->break_offset,
                             .end = wanted->break_offset,
                             .limit = wanted->limit != 0 ? narrowed(wanted->limit) : SPAN};
    struct supply supply = {
        .memory = memory + wanted->pool_offset,
        .size = wanted->pool_size - 1 < most ? (size_t)wanted->pool_size : most,
        .source = wanted->pool_size == 0 ? move_break : NULL,
    };
    return member->start(member->variant, supply);
}

static void replay(const struct trace *trace, const char *path)
{
    size_t most = 1;
    for (size_t i = 0; i < trace->length; i++)
        most += has_trait(trace->calls[i].op, IS_CALL) ? 1 : EXHAUST_BLOCKS + 1;
    size_t *variables = calloc(trace->blocks + 1, sizeof *variables);
    blocks = calloc(most, sizeof *blocks);
    if (variables == NULL || blocks == NULL)
        err(2, "%s", path);
    block_count = 1;
    printf("# %s %s\n", member->name, path);
    if (start(&trace->environment)) {
        for (size_t i = 0; i < trace->length; i++)
            run_call(&trace->calls[i], variables);
        if (!member->check())
            errx(1, "%s: the checker of %s returned false", path, member->name);
    }
    free(variables);
    free(blocks);
}

int main(int count, char **paths)
{
    /* At an odd multiple of SPAN, an offset's alignment is its address's, and no larger one fits. */
    char *reserved = malloc(3 * SPAN);
    if (reserved == NULL)
        err(2, "memory for the pool");
    memory = reserved + (SPAN - (uintptr_t)reserved) % (2 * SPAN);

    const uint16_t one = 1;
    printf("%zu-bit %s-endian\n", 8 * sizeof(void *), *(const char *)&one ? "little" : "big");
    for (int i = 1; i < count; i++) {
        struct trace trace = {0};
        char error[READ_ERROR_SIZE];
        if (!trace_read(&trace, paths[i], error))
            errx(2, "%s", error);
        for (member = members; member->name != NULL; member++)
            replay(&trace, paths[i]);
        trace_destroy(&trace);
    }
    free(reserved);
    return 0;
}
