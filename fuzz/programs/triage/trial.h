/* Asks whether a trace still shows one particular finding, in a fresh process each time. */
#ifndef PROGRAMS_TRIAGE_TRIAL_H
#define PROGRAMS_TRIAGE_TRIAL_H

#include "drivers/drivers.h"
#include "run/isolate.h"

enum { JOURNAL_ENTRIES = 1 << 19 }; /* holds any input of an engine */

/* What the runs of one trace and of its variants share. */
struct trial {
    struct run *run;
    struct run_options options;
    struct journal *journal; /* of the latest recorded run */
    /* run_isolated, or run_guarded under in_one_child */
    void (*execute)(struct run *run, const struct run_options *options, driver *drive,
                    const struct trace *trace);
};

struct cause {
    enum rule rule;
    uintptr_t site;
    unsigned tries;        /* more than 1 for a finding that shows only sometimes */
    bool shows_when_quick; /* so that a long trace need not be audited after every call */
};

/* How often a trace is run before a finding that may be flaky counts as gone. */
unsigned most_tries(enum rule rule);

struct trial trial_create(void);
struct journal *journal_create(void);

/* A fork takes far longer than most runs. So this does the work in a child, with a trial whose runs
   all stay in that process. It may end at any point, and only shared memory comes back. */
void in_one_child(const struct trial *trial, void (*work)(struct trial trial, void *subject),
                  void *subject);

/* In the outcome of the latest run, or NULL. */
const struct finding *find_cause(const struct trial *trial, const struct cause *cause);

/* Runs the trace until it shows the cause or the tries are used. */
const struct finding *shows(const struct trial *trial, const struct trace *trace,
                            const struct cause *cause);

/* The options for a run that fills the journal, and such a run. */
struct run_options recording(const struct trial *trial);
void run_recorded(const struct trial *trial, const struct trace *trace);

/* After such a run: if a loop made the call at fault, runs again to record its last few calls. */
void record_last_calls(const struct trial *trial, const struct trace *trace,
                       struct finding *finding);

/* Replaces the trace's loops by the last of their calls that lead to its finding. False if those are
   too many to record. */
bool unroll_trace(const struct trial *trial, struct trace *trace, const struct finding *finding,
                  size_t most_calls);

/* Whether the entry comes no later than the call at fault. */
bool leads_up_to(const struct journal *journal, const struct entry *entry,
                 const struct finding *finding);

/* Whether the call of this entry may have reached the point at which it was to pause. */
bool pause_matters(const struct journal *journal, size_t index);

/* The plain calls of the latest recorded run, up to the finding. False if they were too many. */
bool recorded_calls(const struct journal *journal, struct trace *trace,
                    const struct finding *finding);

/* Changes the finding's rule if the damage comes only from writing between a block's size and its
   usable size. The trace is that of the latest recorded run. */
void blame_usable_size(const struct trial *trial, const struct trace *trace,
                       struct finding *finding);

#endif
