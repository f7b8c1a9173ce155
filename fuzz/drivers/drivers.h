/* The ways to run a whole trace. */
#ifndef DRIVERS_DRIVERS_H
#define DRIVERS_DRIVERS_H

#include "run/run.h"

/* In order, repeatedly or on threads, as the trace and the build say. */
void drive_trace(struct run *run, const struct trace *trace);

/* After the last line: ends the threads, and makes the last checks. */
void end_sequence(struct run *run);

/* Runs the statement that starts at this index, and returns the index after it. */
size_t run_statement(struct run *run, const struct trace *trace, size_t index);
void run_statements(struct run *run, const struct trace *trace);

/* A line that is not the trace's own. False if it came to nothing, as a request does that fails. */
bool add_line(struct run *run, struct call call);

/* Measures lost memory, with the trace as one round. docs/rules.md gives the method. */
void run_repeatedly(struct run *run, const struct trace *trace);

/* Runs the calls, frees everything, and asks for the whole pool. */
void run_to_whole_pool(struct run *run, const struct trace *trace);

/* After the last line of a trace that measures its costs. */
void conclude_costs(struct run *run);

/* After a sequence in which a size failed with room to spare, tries that size on a fresh heap. */
void look_for_needless_null(struct run *run);

/* One line of a trace. In the build for threads it runs on its own thread, and may be left paused. */
void run_line(struct run *run, struct call call, const char *name);

/* Lets every call that is under way return. */
void finish_calls(struct run *run);

/* The same, at the end of a sequence. A checker may expect that the threads have exited too. */
void finish_threads(struct run *run);

/* Runs a .rep file in a child, as the malloc lab's driver does. Only what that driver would notice
   is a finding. */
void drive_as_the_lab(struct run *run, const struct run_options *options,
                      const struct trace *trace);

#endif
