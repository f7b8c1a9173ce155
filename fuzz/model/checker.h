/* What the allocator says of its own heap: its checker, and its counts of bytes. */
#ifndef MODEL_CHECKER_H
#define MODEL_CHECKER_H

#include "model/shadow.h"

/* Asks both. No call may be under way. */
void run_checker(struct model *model);

/* By the allocator's count of the bytes in use, or else of the free ones. 0 if it has neither. */
int64_t counted_bytes(struct model *model);

#endif
