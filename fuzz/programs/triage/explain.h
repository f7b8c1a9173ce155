/* Findings as JSON, for the heapproof command to render. */
#ifndef PROGRAMS_TRIAGE_EXPLAIN_H
#define PROGRAMS_TRIAGE_EXPLAIN_H

#include "base/json.h"
#include "programs/triage/trial.h"

enum { NEED_COUNT = STIMULUS_COUNT + 2 }; /* with the pool's address and its size */

/* What one trace shows without each of its needs. Its findings, which may be dozens, share this. */
struct reruns {
    struct rerun {
        bool is_done;
        size_t count;
        struct cause causes[MAX_FINDINGS];
    } without[NEED_COUNT];
};

/* The members "environment" and "steps" of a recorded run: up to the finding, or all of it if that
   is NULL. */
void explain_run(struct json *out, const struct journal *journal, const struct trace *trace,
                 const struct finding *finding);

/* The members that describe a finding of a recorded run, those above included. */
void explain_finding(struct json *out, const struct trial *trial, const struct trace *trace,
                     const struct finding *finding, struct reruns *reruns);

/* needs.c. The member "needs": the stimuli without which the trace passes. The trace is that of
   the trial's journal, which stays as it is. */
void explain_needs(struct json *out, const struct trial *trial, const struct trace *trace,
                   const struct finding *finding, struct reruns *reruns);

/* Adds its text. */
void explain_trace(struct json *out, const struct trace *trace);

#endif
