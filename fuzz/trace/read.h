/* Reads a trace in any format: our text, a malloc-lab .rep file, an mtrace log, an engine's input. */
#ifndef TRACE_READ_H
#define TRACE_READ_H

#include "trace/trace.h"

enum {
    MAX_LINES = 30 * 1000 * 1000, /* and as many calls */
    READ_ERROR_SIZE = 4608,
};

/* Fills an empty trace. On failure the trace stays empty, and error holds "PATH:LINE: cause". */
bool trace_read(struct trace *trace, const char *path, char error[READ_ERROR_SIZE]);

#endif
