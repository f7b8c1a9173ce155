#include "trace/trace.h"

#include "trace/array.h"

#include <stdlib.h>

void trace_reserve(struct trace *trace, size_t capacity)
{
    if (capacity <= trace->capacity)
        return;
    trace->calls = grow_array(trace->calls, trace->capacity, capacity, sizeof *trace->calls);
    trace->capacity = capacity;
}

void trace_append(struct trace *trace, struct call call)
{
    if (trace->length == trace->capacity)
        trace_reserve(trace, 2 * trace->capacity + 16);
    trace->calls[trace->length++] = call;
    if (call.block >= trace->blocks)
        trace->blocks = call.block + 1;
}

void trace_copy(struct trace *to, const struct trace *from)
{
    to->environment = from->environment;
    to->length = 0;
    to->blocks = 0;
    for (size_t i = 0; i < from->length; i++)
        trace_append(to, from->calls[i]);
}

void trace_destroy(struct trace *trace)
{
    for (size_t i = 0; trace->names != NULL && i < trace->length; i++)
        free(trace->names[i]);
    free(trace->names);
    free(trace->calls);
    *trace = (struct trace){0};
}

const char *op_name(enum op op)
{
    static const char *const names[OP_COUNT] = {
#define OPERATION(id, word) [OP_##id] = (word),
#include "trace/operations.def"
#undef OPERATION
    };
    return names[op];
}
