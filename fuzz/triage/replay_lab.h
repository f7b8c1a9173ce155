/* A .rep file, run as the malloc lab's driver runs it. */
#ifndef TRIAGE_REPLAY_LAB_H
#define TRIAGE_REPLAY_LAB_H

#include "trace/trace.h"

bool is_for_lab_driver(const struct trace *trace);

/* Fills `outcome` and the journal. Only what the driver would notice is a finding. */
void run_lab_driver(const struct trace *trace);

#endif
