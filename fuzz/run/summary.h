/* Keeps the journal short where one statement stands for many calls. */
#ifndef RUN_SUMMARY_H
#define RUN_SUMMARY_H

#include "run/run.h"

/* Before any call. A run that records a window need not go on, which may take long or hang. */
void end_after_window(struct run *run, struct journal *journal);

/* Before a call that is no line of the trace: has it recorded only if it is in the journal's window. */
void choose_journal(struct run *run, struct journal *journal);

/* Records roughly what is granted and live, in place of the calls that were left out. */
void journal_state(struct run *run, struct journal *journal);

#endif
