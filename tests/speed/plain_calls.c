/* Stands in for model/calls.c. As it is, it checks nothing. With ORDINARY it checks as a first
   harness would: a loop over every byte, and a search of all live blocks for an overlap. */
#include "model/calls.h"
#include "model/shadow.h"
#include "target/target.h"

#include <stdlib.h>

#ifdef ORDINARY
static const bool checks = true;
#else
static const bool checks = false;
#endif

enum { LARGEST_FILLED = 1 << 20, MOST_LIVE = 2048 };

static const struct block *live[MOST_LIVE];
static size_t count;

static void expect(const uint8_t *bytes, size_t size, uint8_t start, uint8_t step)
{
    for (size_t i = 0; i < size && i < LARGEST_FILLED; i++)
        if (bytes[i] != (uint8_t)(start + step * i))
            abort();
}

static void enter(const struct block *block)
{
    for (size_t i = 0; i < count; i++)
        if (live[i]->address < block->address + block->size &&
            block->address < live[i]->address + live[i]->size)
            abort();
    live[count++] = block;
    for (size_t i = 0; i < block->size && i < LARGEST_FILLED; i++)
        ((uint8_t *)block->address)[i] = (uint8_t)(block->variable + i);
}

static void leave(const struct block *block)
{
    expect((const uint8_t *)block->address, block->size, (uint8_t)block->variable, 1);
    for (size_t i = 0; i < count; i++)
        if (live[i] == block)
            live[i] = live[--count];
}

static void *call_target(const struct call *call, void *old)
{
    void *result = NULL;
    if (call->op == OP_MALLOC)
        result = target.malloc(call->size);
    else if (call->op == OP_CALLOC)
        result = target.calloc(call->extra, call->size);
    else if (call->op == OP_REALLOC)
        result = target.realloc(old, 0, call->size);
    else if (has_trait(call->op, ALIGNS))
        result = target.memalign(call->extra, call->size);
    else if (call->op == OP_FREE)
        target.free(old, 0);
    else
        target.trim();
    return result;
}

void checked_call(struct model *model, const struct call *call, const char *name)
{
    (void)name;
    struct block *block = block_in(model, call->block);
    bool uses = uses_block(call);
    size_t size = call->op == OP_CALLOC ? call->size * call->extra : call->size;
    context.number = ++model->verdict->outcome->calls;
    count = context.number == 1 ? 0 : count;
    if (checks && uses)
        leave(block);
    void *result = call_target(call, uses ? (void *)block->address : NULL);
    if (result != NULL) {
        if (checks && (uses || call->op == OP_CALLOC))
            expect(result, uses && block->size < size ? block->size : size,
                   uses ? (uint8_t)call->block : 0, uses);
        *block = (struct block){.address = (uintptr_t)result,
                                .size = size,
                                .state = BLOCK_LIVE,
                                .variable = call->block,
                                .number = context.number};
    } else if (creates_block(call) || (uses && call->op == OP_FREE)) {
        block->state = uses ? BLOCK_UNSET : BLOCK_NULL;
    }
    if (checks && (uses || creates_block(call)) && block->state == BLOCK_LIVE)
        enter(block);
}

void run_checker(struct model *model)
{
    (void)model;
}
