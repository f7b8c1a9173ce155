/* NULL is always a legal answer in C. These rules say when it is a poor one, or breaks a lab's. */
#ifndef MODEL_POLICY_H
#define MODEL_POLICY_H

#include "memory/grants.h"
#include "model/shadow.h"

void policy_reset(void);

/* `before` is the count at the start of the call. */
void policy_allocated(const struct block *block);
void policy_freed(const struct block *block, const struct grant_counts *before);
void policy_failed(size_t size, int error, const struct grant_counts *before);

#endif
