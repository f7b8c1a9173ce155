#include "model/order.h"

#include "base/array.h"

void drop_marks_after(struct model *model, size_t number)
{
    while (model->mark_count > 0 && mark_before(model, 0)->number > number)
        model->mark_count--;
}

void end_blocks_after(struct model *model, size_t number)
{
    for (struct block *block = block_after(model, NULL); block != NULL;
         block = block_after(model, block))
        if (block->number > number) {
            check_contents(model, block, RULE_CORRUPTED);
            forget(model, block);
        }
    drop_marks_after(model, number);
    model->freed_count = 0;
    model->most_live_bytes = model->live_bytes; /* the allocator may start its peak again */
}

void push_block(struct model *model, const struct block *block)
{
    RESERVE(model->stack, model->stack_capacity, model->stack_count + 1);
    model->stack[model->stack_count++] = (struct mark){(void *)block->address, block->number};
}

struct block *top_block(struct model *model)
{
    for (; model->stack_count > 0; model->stack_count--) {
        const struct mark *top = &model->stack[model->stack_count - 1];
        const struct range *range = range_after(&model->live, (uintptr_t)top->value);
        if (range != NULL && block_in(model, range->tag)->number == top->number)
            return block_in(model, range->tag);
    }
    return NULL;
}
