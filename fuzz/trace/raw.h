/* The bytes that the engines store and mutate. */
#ifndef TRACE_RAW_H
#define TRACE_RAW_H

#include "trace/trace.h"

enum {
    RAW_VERSION = 3,
    RAW_VERSION_AT = 3,
    RAW_MAX_SIZE = RAW_HEADER_SIZE + RAW_MAX_CALLS * RAW_CALL_SIZE
};

/* Of any version that can be read. */
bool raw_has_signature(const uint8_t *bytes, size_t size);

/* For bytes with a signature. */
bool raw_has_header(const uint8_t *bytes, size_t size);

/* Any bytes make a trace, since an engine's own mutations may have been at them. Reuses the
   trace's storage. */
void raw_decode(struct trace *trace, const uint8_t *bytes, size_t size);

/* Stores as many calls as fit, and returns the size. */
size_t raw_encode(const struct trace *trace, uint8_t *bytes, size_t capacity);

#endif
