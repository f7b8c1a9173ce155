#include "trace/trace.h"

#include "base/array.h"
#include "trace/loops.h"

#include <stdlib.h>

const struct setting_row settings[SETTING_COUNT] = {
#define SETTING(id, member, word, form, what, most, ...) {#member, word, AS_##form, what, most},
#include "trace/settings.def"
};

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

void trace_forget_names(struct trace *trace)
{
    for (size_t i = 0; trace->names != NULL && i < trace->length; i++)
        free(trace->names[i]);
    free(trace->names);
    trace->names = NULL;
}

void trace_destroy(struct trace *trace)
{
    trace_forget_names(trace);
    free(trace->calls);
    *trace = (struct trace){0};
}

/* Loops, because the sanitizers' memmove goes byte by byte. */
void trace_open_gap(struct trace *trace, size_t at, size_t count)
{
    trace_reserve(trace, trace->length + count);
    for (size_t i = trace->length; i > at; i--)
        trace->calls[i - 1 + count] = trace->calls[i - 1];
    trace->length += count;
}

void trace_erase(struct trace *trace, size_t at, size_t count)
{
    for (trace->length -= count; at < trace->length; at++)
        trace->calls[at] = trace->calls[at + count];
}

void trace_repair(struct trace *trace)
{
    /* Each variable's new number plus 1, if that is above `ended`. Kept, for the mutator's speed. */
    static uint32_t *numbers;
    static size_t capacity;
    uint32_t blocks = 0, ended = 0;
    size_t length = 0;
    RESERVE(numbers, capacity, trace->blocks + (size_t)1);
    memset(numbers, 0, trace->blocks * sizeof *numbers);
    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        if (!is_plain_line(&call))
            tidy_line(&call);
        if (!has_variable(&call)) {
            call.block = 0;
            ended = has_trait(call.op, ENDS_ALL) || call.op == OP_GATHER ? blocks : ended;
            trace->calls[length++] = call;
            continue;
        }
        uint32_t *number = &numbers[call.block];
        if (uses_block(&call) && *number <= ended) {
            if (!has_trait(call.op, REQUESTS))
                continue;
            call.op = OP_MALLOC;
            call.extra = 0;
        }
        if (creates_block(&call))
            *number = ++blocks;
        call.block = *number - 1;
        *number = has_trait(call.op, ENDS_BLOCK) ? 0 : *number;
        trace->calls[length++] = call;
    }
    trace->length = length;
    trace->blocks = blocks + (blocks == 0);
    if (!is_plain_trace(trace))
        repair_loops(trace);
}
