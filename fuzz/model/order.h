/* What depends on the order in which blocks were made: an arena's marks, and a stack's top. */
#ifndef MODEL_ORDER_H
#define MODEL_ORDER_H

#include "model/shadow.h"

/* The mark that lies this many before the latest. The model has at least that many more. */
static inline struct mark *mark_before(struct model *model, size_t steps)
{
    return &model->marks[model->mark_count - 1 - steps];
}

/* A block that is freed or resized may take the allocator's top below a later mark, and a program
   then cannot use that mark. */
void drop_marks_after(struct model *model, size_t number);

/* Checks and forgets every block that a call after this one has made. */
void end_blocks_after(struct model *model, size_t number);

/* These two serve a target whose blocks must be freed in stack order. The top is NULL if none is
   live. */
void push_block(struct model *model, const struct block *block);
struct block *top_block(struct model *model);

#endif
