/* NULL is always a legal answer in C. These rules say when it is a poor one, or breaks a lab's. */
#ifndef MODEL_POLICY_H
#define MODEL_POLICY_H

#include "model/shadow.h"

/* `before` is the count at the start of the call. */
void policy_allocated(struct model *model, const struct block *block);
void policy_freed(struct model *model, const struct block *block,
                  const struct grant_counts *before);
void policy_failed(struct model *model, size_t size, int error, const struct grant_counts *before);

#endif
