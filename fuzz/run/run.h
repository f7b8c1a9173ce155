/* Runs a trace against the target and the model. Fuzzing, replay, shrinking and repro.c share it. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "model/finding.h"

enum care {
    QUICK,        /* large blocks are sampled, and the whole heap is audited at a few points */
    WHOLE_BLOCKS, /* every byte of a block up to a MiB is checked */
    THOROUGH, /* also audits after every call while that is cheap, and so blames the right one */
};

/* Fills `outcome`. A fatal finding leaves through leave_sequence. */
void run_trace(const struct trace *trace, enum care care);

/* The same, a call at a time. run_begin is false if init declined. */
bool run_begin(const struct environment *environment, uint32_t variables, enum care care);
void run_step(struct call call, const char *name);
void run_end(void);

/* Resets the target within a run, in the same environment but with an ordinary pool. */
bool restart_target(uint32_t variables);

/* The pool of this sequence, made on first use. */
struct bytes sequence_pool(void);

#endif
