/* What the model saw of a run, as features for the engine. */
#ifndef PROGRAMS_ENGINE_OBSERVE_H
#define PROGRAMS_ENGINE_OBSERVE_H

#include "programs/engine/status.h"

/* Starts observing the next run. */
void observe_next_run(void);

/* For the run's options. */
void observe_allocation(const struct call *call, bool succeeded, bool grew);
void observe_pause(uint32_t hash);
uint8_t *hashed_edges(void);

/* Ends that, and tells the engine and the status file. */
void give_feedback(const struct outcome *outcome, struct status *status);

void clear_edges(void);

/* For an input that is not run. */
void show_features(void);

#endif
