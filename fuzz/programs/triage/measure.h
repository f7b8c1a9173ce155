/* The costs of traces, in the measured build. */
#ifndef PROGRAMS_TRIAGE_MEASURE_H
#define PROGRAMS_TRIAGE_MEASURE_H

#include "base/json.h"
#include "programs/triage/trial.h"

/* Each is 0 for none. */
struct measure_limits {
    uint64_t lines, lines_with_costs; /* of a trace without the setting `costs`, and with it */
    uint64_t work; /* of one that has no budget of its own, or a limit of lines */
    uint64_t pool; /* in place of the trace's own */
};

/* Frees what the trace leaves, and writes one line of JSON. */
void measure_trace(struct json *out, struct trial trial, struct trace *trace,
                   struct measure_limits limits);

/* Shrinks the trace while it keeps this cost, and writes its text and its value. For steps, it
   adds the value when the loops are four times as long. */
void shrink_worst_case(struct json *out, struct trial trial, struct trace *trace,
                       struct measure_limits limits, const char *cost, double seconds);

#endif
