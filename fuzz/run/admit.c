#include "run/admit.h"

#define LONGEST_JUMP (UINT64_C(1) << 24)
#define LONGEST_WAIT                                                                               \
    UINT64_C(1000000000) /* a few of them are still far from the calendar's dates */
enum { EVEN_BREAK = 16, LARGEST_PAGE_SHIFT = 4, LARGEST_MAP_ALIGN = 26 };

/* SIZE_MAX-k is stored as UINT64_MAX-k, and means the same in 32 bits. */
static bool admit_number(uint64_t *number)
{
    if (*number > SIZE_MAX && ~*number > SIZE_MAX / 2)
        return false;
    *number = (size_t)*number;
    return *number <= profile.largest_argument && (*number <= HUGE_SIZE || may_use(STIMULUS_HUGE));
}

static bool admit_size(uint64_t *size)
{
    return admit_number(size) && (*size != 0 || may_use(STIMULUS_ZERO));
}

static bool admit_calloc(struct call *call)
{
    size_t product;
    if (!admit_size(&call->size) || !admit_size(&call->extra))
        return false;
    if (__builtin_mul_overflow((size_t)call->size, (size_t)call->extra, &product))
        return target_has(OP_CALLOC) && may_use(STIMULUS_HUGE);
    if (target_has(OP_CALLOC))
        return product <= HUGE_SIZE || may_use(STIMULUS_HUGE);
    call->op = OP_MALLOC;
    call->size = product;
    call->extra = 0;
    return admit_size(&call->size);
}

static bool admit_aligned(struct call *call)
{
    static const enum op stand_ins[] = {OP_MEMALIGN, OP_POSIX_MEMALIGN, OP_ALIGNED_ALLOC};
    if (!admit_size(&call->size) || !admit_number(&call->extra))
        return false;
    size_t alignment = (size_t)call->extra;
    if (call->op == OP_POSIX_MEMALIGN && target_has(call->op))
        return true; /* it alone must reject a bad alignment */
    if (!is_power_of_two(alignment))
        return false;
    for (size_t i = 0; i < LENGTH_OF(stand_ins) && !target_has(call->op); i++)
        call->op = stand_ins[i];
    if (call->op == OP_ALIGNED_ALLOC && call->size % alignment != 0) {
        size_t above = round_up((size_t)call->size, alignment);
        call->size = above != 0 ? above : round_down((size_t)call->size, alignment);
    }
    return target_has(call->op) && admit_size(&call->size);
}

/* As in C, a variable whose allocation failed holds NULL. */
static bool admit_realloc(struct model *model, struct call *call)
{
    const struct block *block = block_in(model, call->block);
    if (!admit_size(&call->size))
        return false;
    if (passes_null(call) || block->state != BLOCK_LIVE) {
        bool as_realloc = target_has(OP_REALLOC) && may_use(STIMULUS_NULL);
        call->op = as_realloc ? OP_REALLOC : OP_MALLOC;
        call->extra = as_realloc ? FROM_NULL : 0;
        return true;
    }
    call->extra = 0;
    return target_has(OP_REALLOC) && (block->alignment == 0 || target.free_aligned == NULL);
}

static bool admit_free(struct model *model, struct call *call)
{
    const struct block *block = block_in(model, call->block);
    bool null = passes_null(call) || block->state == BLOCK_NULL;
    call->size = 0;
    call->extra = null ? FROM_NULL : 0;
    if (!target_has(OP_FREE))
        return false;
    return null ? profile.frees_null && may_use(STIMULUS_NULL) : block->state == BLOCK_LIVE;
}

static uint64_t admit_pool_offset(uint64_t offset)
{
    return round_down(offset % PAGE_BYTES, profile.pool_alignment);
}

size_t admit_pool_size(uint64_t size)
{
    if (size > HUGE_SIZE && !may_use(STIMULUS_HUGE))
        size = HUGE_SIZE;
    size = size < profile.pool_min ? profile.pool_min : size;
    size = size > profile.pool_max ? profile.pool_max : size;
    uint64_t whole = size - size % profile.pool_alignment;
    whole += whole < profile.pool_min ? profile.pool_alignment : 0;
    return (size_t)(whole <= profile.pool_max ? whole : size);
}

static bool admit_operand(struct model *model, struct call *call, enum operand operand)
{
    uint64_t *value = operand_in(call, operand);
    switch (operand) {
    case BLOCK:
        return !passes_null(call) && block_in(model, call->block)->state == BLOCK_LIVE;
    case SIZE:
    case COUNT:
        return admit_size(value);
    case ALIGNMENT:
        return admit_number(value) && is_power_of_two(*value);
    case ANY_ALIGNMENT:
        return admit_number(value);
    case POOL_SIZE:
        *value = admit_pool_size(*value);
        break;
    case POOL_OFFSET:
        *value = admit_pool_offset(*value);
        break;
    case REFUSALS:
        return may_use(STIMULUS_REFUSAL) && *value != 0;
    case DISTANCE:
        *value = *value < LONGEST_JUMP ? *value : LONGEST_JUMP;
        *value = may_use(STIMULUS_ODD_BREAK) ? *value : round_up((size_t)*value, EVEN_BREAK);
        return may_use(STIMULUS_JUMP) && *value != 0;
    case MILLISECONDS:
        *value = *value < LONGEST_WAIT ? *value : LONGEST_WAIT;
        break;
    case AFTER:
    case ORDER:
    case NO_OPERAND:
        break;
    }
    return true;
}

/* The standard calls may stand in for one another. Any other is judged by its operands. */
bool admit_call(struct model *model, struct call *call)
{
    if (!has_threads())
        call->thread = call->pause = 0;
    switch (call->op) {
    case OP_MALLOC:
        call->extra = 0;
        return admit_size(&call->size);
    case OP_CALLOC:
        return admit_calloc(call);
    case OP_MEMALIGN:
    case OP_POSIX_MEMALIGN:
    case OP_ALIGNED_ALLOC:
        return admit_aligned(call);
    case OP_REALLOC:
        return admit_realloc(model, call);
    case OP_FREE:
        return admit_free(model, call);
    default:
        FOR_EACH_OPERAND(operand, call->op)
            if (!admit_operand(model, call, *operand))
                return false;
        return target_has(call->op);
    }
}

void admit_environment(struct environment *environment)
{
    /* What cannot matter to this target must not show in its findings. */
    if (!has_memory(MEMORY_POOL))
        environment->pool_size = environment->pool_offset = 0;
    if (environment->pool_size != 0)
        environment->pool_size = admit_pool_size(environment->pool_size);
    environment->pool_offset = admit_pool_offset(environment->pool_offset);
    if (!may_use(STIMULUS_ODD_BREAK))
        environment->break_offset = round_down(environment->break_offset, EVEN_BREAK);
    if (!has_memory(MEMORY_BREAK))
        environment->break_offset = environment->low_break = 0;
    if (!has_memory(MEMORY_SOURCE))
        environment->top_down = environment->map_align = 0;
    if (environment->map_align > LARGEST_MAP_ALIGN)
        environment->map_align = LARGEST_MAP_ALIGN;
    if (!profile.machine.asks_page_size || !may_use(STIMULUS_LARGE_PAGES))
        environment->page_shift = 0;
    if (environment->page_shift > LARGEST_PAGE_SHIFT)
        environment->page_shift = LARGEST_PAGE_SHIFT;
    if (!has_threads())
        environment->plain_points = environment->stand_ins = 0;
    if (!may_use(STIMULUS_REFUSAL) || !has_memory(MEMORY_SOURCE) || environment->repeat)
        environment->limit = 0;
    if (!may_use(STIMULUS_DIRT) || !(has_memory(MEMORY_POOL) || has_memory(MEMORY_SOURCE)))
        environment->dirt = 0;
}
