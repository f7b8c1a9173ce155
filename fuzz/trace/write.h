/* The text form of a trace. Reading what is written here gives the same trace. */
#ifndef TRACE_WRITE_H
#define TRACE_WRITE_H

#include "trace/trace.h"

#include <stdio.h>

enum { BLOCK_NAME_SIZE = 16 };

/* a to z, then a1 to z1, and so on: never a word of the text form or of C. */
const char *block_name(uint32_t block, char name[BLOCK_NAME_SIZE]);

/* What the line's block or group is called, if the user has not named it. */
const char *default_name(const struct call *call, char name[BLOCK_NAME_SIZE]);

/* Decimal when small, otherwise hex or SIZE_MAX-N. Also valid as C. */
void write_number(FILE *out, uint64_t number);

/* One call, without a newline. `name` is what to call its block or its group. */
void write_call(FILE *out, const struct call *call, const char *name);

/* The statement that starts here, without the last newline. Returns the index after it. */
size_t write_statement(FILE *out, const struct trace *trace, size_t index);

/* A line for each thing that differs from the plainest environment. */
void write_environment(FILE *out, const struct environment *environment);

/* The trace is sound, as after trace_repair. */
void write_trace(FILE *out, const struct trace *trace);

#endif
