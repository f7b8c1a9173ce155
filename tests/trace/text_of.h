#ifndef TESTS_TRACE_TEXT_OF_H
#define TESTS_TRACE_TEXT_OF_H

#include "trace/write.h"

#include <stdio.h>

static inline char *text_of(const struct trace *trace)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write_trace(out, trace);
    fclose(out);
    return text;
}

#endif
