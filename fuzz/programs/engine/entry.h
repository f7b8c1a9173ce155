/* What both engines call with each input. */
#ifndef PROGRAMS_ENGINE_ENTRY_H
#define PROGRAMS_ENGINE_ENTRY_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Comes before each input of a campaign. An engine that is slow to start a run makes more of it. */
void run_batch(const uint8_t *bytes, size_t size, void (*run)(const uint8_t *bytes, size_t size));

#endif
