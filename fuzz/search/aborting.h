/* How a program that stands alone ends at a finding. */
#ifndef SEARCH_ABORTING_H
#define SEARCH_ABORTING_H

#include "verdict/finding.h"

/* Fuzzing services tell crashes apart by the three innermost frames of their stacks. These name
   the rule, the operation and the place in the target. */
void abort_with_own_stack(const struct finding *finding);

#endif
