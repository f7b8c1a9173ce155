/* What both engines call with each input. */
#ifndef SEARCH_ENTRY_H
#define SEARCH_ENTRY_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size); /* each engine's own */

/* Returns the work that the input has done. */
uint64_t run_engine_input(const uint8_t *bytes, size_t size);

#endif
