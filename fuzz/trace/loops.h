/* The shape of a trace that has loops, groups or ranges. A loop is the lines from an OP_LOOP to its
   OP_END, or to the end of the trace. A statement is a loop, or any other single line. */
#ifndef TRACE_LOOPS_H
#define TRACE_LOOPS_H

#include "trace/trace.h"

bool is_plain_trace(const struct trace *trace);

/* One more than the highest thread that any line may run on. */
unsigned threads_in(const struct trace *trace);

/* The index after the statement that starts here. */
size_t end_of_statement(const struct trace *trace, size_t index);

/* Clears a range or a group that means nothing for the line's operation. */
void tidy_line(struct call *call);

/* Drops ends without a loop, loops without a line or nested too deeply, and lines that take from a
   group which nothing fills. Numbers the groups in order of first use. */
void repair_loops(struct trace *trace);

/* What a trace will do if every request succeeds. */
struct forecast {
    double calls;
    double most_live, most_bytes; /* of the blocks that are live at one time */
    double live;                  /* at the end */
    double cost;                  /* the sum of what `cost_of` says of each call */
};

/* `cost_of` may be NULL. Requests above `largest` are taken to fail. */
struct forecast forecast_of(const struct trace *trace, uint64_t largest,
                            double (*cost_of)(const struct call *call, double bytes));

static inline double planned_calls(const struct trace *trace)
{
    return forecast_of(trace, UINT64_MAX, NULL).calls;
}

#endif
