/* What both engines call with each input. */
#ifndef ENGINE_ENTRY_H
#define ENGINE_ENTRY_H

#include "target/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Whether each input runs in a child process. */
static inline bool is_isolated(void)
{
    return profile.is_library || profile.threads > 1;
}

#endif
