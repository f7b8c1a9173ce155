/* What both engines call with each input. */
#ifndef PROGRAMS_ENGINE_ENTRY_H
#define PROGRAMS_ENGINE_ENTRY_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size); /* each engine's own */
void run_engine_input(const uint8_t *bytes, size_t size);

#endif
