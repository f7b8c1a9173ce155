/* What the model saw of a run, as features for the engine. */
#ifndef SEARCH_OBSERVE_H
#define SEARCH_OBSERVE_H

#include "run/run.h"
#include "search/status.h"

/* Starts observing the next run. */
void observe_next_run(void);

/* For the run's options. */
void observe_call(const struct call *call, const struct block *old, bool succeeded, bool grew);
void observe_heap(struct run *run);
void observe_pause(uint32_t hash);
uint8_t *hashed_edges(void);

/* Ends that, and tells the status file. The engine is told only of what the input has earned. */
void give_feedback(bool is_earned, struct status *status);

/* NULL unless the latest input has measured them, and has earned its feedback. */
const struct costs *latest_costs(void);

/* For an input that is not run. */
void show_features(void);

#endif
