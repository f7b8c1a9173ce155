/* What the model saw of a run, as features for the engine. */
#ifndef ENGINE_OBSERVE_H
#define ENGINE_OBSERVE_H

#include "engine/status.h"

/* Starts observing the next run, also if a child process makes it. */
void observe_next_run(void);

/* Ends that, and tells the engine and the status file. */
void give_feedback(struct status *status);

void clear_edges(void);

#endif
