#include "run/admit.h"

#include "model/order.h"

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
    static const enum op fallbacks[] = {OP_MEMALIGN, OP_POSIX_MEMALIGN, OP_ALIGNED_ALLOC};
    if (!admit_size(&call->size) || !admit_number(&call->extra))
        return false;
    size_t alignment = (size_t)call->extra;
    if (call->op == OP_MEMALIGN_AT) {
        call->third = call->third <= call->size ? call->third : call->size;
        return target_has(call->op) && is_power_of_two(alignment);
    }
    if (call->op == OP_POSIX_MEMALIGN && target_has(call->op))
        return true; /* it alone must reject a bad alignment */
    if (!is_power_of_two(alignment))
        return false;
    for (size_t i = 0; i < LENGTH_OF(fallbacks) && !target_has(call->op); i++)
        call->op = fallbacks[i];
    if (call->op == OP_ALIGNED_ALLOC && !profile.aligned_alloc_takes_any_size &&
        call->size % alignment != 0) {
        size_t above = round_up((size_t)call->size, alignment);
        call->size = above != 0 ? above : round_down((size_t)call->size, alignment);
    }
    return target_has(call->op) && admit_size(&call->size);
}

static bool admit_product(struct call *call)
{
    size_t product;
    if (!admit_size(&call->third) || !admit_size(&call->size))
        return false;
    if (__builtin_mul_overflow((size_t)call->third, (size_t)call->size, &product))
        return target_has(call->op) && may_use(STIMULUS_HUGE);
    if (target_has(call->op) && (!passes_null(call) || may_use(STIMULUS_NULL)))
        return product <= HUGE_SIZE || may_use(STIMULUS_HUGE);
    call->op = OP_REALLOC;
    call->size = product;
    return true;
}

/* Which function may resize this block, given the one that is asked for. */
static enum op resizer_of(const struct block *block, enum op op)
{
    bool has_own_functions = block->alignment != 0 && target.free_aligned != NULL;
    bool stays_aligned = block->alignment != 0 && block->offset == 0;
    if (op == OP_REALLOC && has_own_functions)
        return OP_REALLOC_ALIGNED;
    if (op == OP_REALLOC_ALIGNED && !has_own_functions && !(stays_aligned && target_has(op)))
        return OP_REALLOC;
    return op;
}

/* As in C, a variable whose allocation failed holds NULL. */
static bool admit_realloc(struct model *model, struct call *call)
{
    const struct block *block = block_in(model, call->block);
    call->extra = passes_null(call) || block->state != BLOCK_LIVE ? FROM_NULL : 0;
    if ((call->op == OP_REALLOCARRAY && !admit_product(call)) || !admit_size(&call->size))
        return false;
    if (passes_null(call) && call->op == OP_REALLOCARRAY)
        return may_use(STIMULUS_NULL);
    if (passes_null(call)) {
        bool as_realloc = target_has(OP_REALLOC) && may_use(STIMULUS_NULL);
        call->op = as_realloc ? OP_REALLOC : OP_MALLOC;
        call->extra = as_realloc ? FROM_NULL : 0;
        return true;
    }
    call->op = resizer_of(block, call->op);
    if (call->op == OP_RESIZE || call->op == OP_REALLOC_ALIGNED)
        return target_has(call->op) && call->size != 0 &&
               (call->op == OP_RESIZE || block->offset == 0);
    return target_has(call->op) && (block->alignment == 0 || target.free_aligned == NULL);
}

/* C23 has a sized free for the blocks of malloc, calloc and realloc, and one for aligned_alloc's. */
static bool has_sized_free(const struct block *block)
{
    if (block->alignment == 0)
        return target.free_sized != NULL;
    return block->made_by == OP_ALIGNED_ALLOC && target.free_aligned_sized != NULL;
}

static bool admit_free(struct model *model, struct call *call)
{
    const struct block *block = block_in(model, call->block);
    bool null = passes_null(call) || block->state == BLOCK_NULL;
    call->size = 0;
    call->extra = null ? FROM_NULL : 0;
    if (call->op == OP_FREE_SIZED && (null || !has_sized_free(block)))
        call->op = OP_FREE;
    if (!target_has(OP_FREE))
        return false;
    return null ? profile.frees_null && may_use(STIMULUS_NULL) : block->state == BLOCK_LIVE;
}

static bool admit_extension(const struct pieces *pieces, struct call *call)
{
    uint64_t most = pieces->pool_room < profile.pool_max ? pieces->pool_room : profile.pool_max;
    call->size = round_up((size_t)(call->size < most ? call->size : most), profile.pool_alignment);
    return target_has(OP_EXTEND) && pieces->first_pool.start != 0 && call->size != 0 &&
           pieces->first_pool.size + call->size <= most;
}

/* How many marks, or freed blocks, the call can choose from. */
static size_t choices_for(const struct model *model, enum op op)
{
    if (op == OP_REWIND)
        return model->mark_count;
    return model->freed_count < FREED_KEPT ? model->freed_count : FREED_KEPT;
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
    case SMALL_COUNT:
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
    case STEPS_BACK:
        return *value < choices_for(model, call->op);
    case PLACE:
        *value %= TOUCHING_BELOW + 1;
        break;
    case OFFSET:
    case PASSES:
    case AFTER:
    case ORDER:
    case NO_OPERAND:
        break;
    }
    return true;
}

/* The standard calls may stand in for one another. Any other is judged by its operands. */
static bool admit_operation(struct model *model, struct call *call)
{
    switch (call->op) {
    case OP_MALLOC:
        call->extra = 0;
        return admit_size(&call->size);
    case OP_CALLOC:
        return admit_calloc(call);
    case OP_MEMALIGN:
    case OP_POSIX_MEMALIGN:
    case OP_ALIGNED_ALLOC:
    case OP_MEMALIGN_AT:
        return admit_aligned(call);
    case OP_REALLOC:
    case OP_REALLOCARRAY:
    case OP_REALLOC_ALIGNED:
    case OP_RESIZE:
        return admit_realloc(model, call);
    case OP_FREE:
    case OP_FREE_SIZED:
        return admit_free(model, call);
    case OP_MARK:
        return target_has(OP_MARK) && model->mark_count < MOST_MARKS;
    case OP_EXTEND:
        return admit_extension(&model->system->pieces, call);
    case OP_TRUNCATE:
        return target_has(OP_TRUNCATE) && model->system->pieces.first_pool.start != 0;
    default:
        FOR_EACH_OPERAND(operand, call->op)
            if (!admit_operand(model, call, *operand))
                return false;
        return target_has(call->op);
    }
}

static bool has_stated_size(const struct call *call)
{
    uint64_t bytes;
    return !__builtin_mul_overflow(call->size, count_of(call), &bytes) &&
           bytes >= profile.size_min && bytes <= profile.size_max;
}

/* Maps a size into the range of --sizes. Skipping the call would leave little of most seeds. */
static void fold_into_stated_sizes(struct call *call)
{
    uint64_t span = profile.size_max - profile.size_min + 1;
    call->size = profile.size_min + call->size % span;
    call->extra = call->op == OP_CALLOC ? 1 : call->extra;
    call->third = call->op == OP_REALLOCARRAY ? 1 : call->third;
}

bool admit_call(struct model *model, struct call *call)
{
    bool has_range = profile.size_max != 0 && has_trait(call->op, REQUESTS);
    if (model->was_destroyed)
        return false;
    if (!has_threads())
        call->thread = call->pause = 0;
    if (has_range && !has_stated_size(call))
        fold_into_stated_sizes(call);
    if (!admit_operation(model, call) || (has_range && !has_stated_size(call)))
        return false;
    return !profile.frees_in_stack_order || !uses_block(call) ||
           block_in(model, call->block) == top_block(model);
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
        environment->plain_points = environment->any_thread = environment->seeks_aba = 0;
    if (!has_threads() || environment->repeat)
        environment->pct = 0;
    if (has_threads() || environment->repeat || environment->whole_pool)
        environment->costs = 0;
    if (!may_use(STIMULUS_REFUSAL) || !has_memory(MEMORY_SOURCE) || environment->repeat)
        environment->limit = 0;
    if (!may_use(STIMULUS_DIRT) || !(has_memory(MEMORY_POOL) || has_memory(MEMORY_SOURCE)))
        environment->dirt = 0;
}
