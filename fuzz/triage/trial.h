/* Asks whether a trace still shows one particular finding, in a fresh process each time. */
#ifndef TRIAGE_TRIAL_H
#define TRIAGE_TRIAL_H

#include "model/finding.h"
#include "model/journal.h"
#include "run/isolate.h"

struct cause {
    enum rule rule;
    uintptr_t site;
    unsigned tries;        /* more than 1 for a finding that shows only sometimes */
    bool shows_when_quick; /* so that a long trace need not be audited after every call */
};

/* In the outcome of the latest run, or NULL. */
const struct finding *find_cause(const struct cause *cause);

/* Runs the trace until it shows the cause or the tries are used. */
const struct finding *shows(const struct trace *trace, const struct cause *cause);

/* One run that fills the journal. */
void run_recorded(const struct trace *trace);
void run_recorded_by(runner *run, const struct trace *trace);
const struct journal *recorded(void);

/* Whether the entry comes no later than the call at fault. */
bool leads_up_to(const struct entry *entry, const struct finding *finding);

/* The plain calls of the latest recorded run, up to the finding. False if they were too many. */
bool recorded_calls(struct trace *trace, const struct finding *finding);

/* Changes the finding's rule if the damage comes only from writing between a block's size and its
   usable size. The trace is that of the latest recorded run. */
void blame_usable_size(const struct trace *trace, struct finding *finding);

#endif
