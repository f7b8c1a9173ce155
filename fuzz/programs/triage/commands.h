/* What the tool can do with the traces that it is given. Each function gets the words after the
   command's name, and writes a line of JSON for each trace. */
#ifndef PROGRAMS_TRIAGE_COMMANDS_H
#define PROGRAMS_TRIAGE_COMMANDS_H

#include "programs/triage/explain.h"

/* replay steps|findings [POOL]
   The counts and findings of a run. A long trace that names no pool may be given one. */
void replay(struct json *out, struct trial trial, struct trace *trace, char **words);

/* triage RULE FOLDER SECONDS [SITE...]
   Confirms and shrinks a finding, of that rule if the trace shows it, and if possible at a site
   that is not listed. Writes trace.txt and repro.c into the folder. The object is empty if the
   trace shows nothing. */
void triage(struct json *out, struct trial trial, struct trace *trace, char **words);

/* evidence RULE
   In a watched build: the steps, the latest stores and the stack that last wrote the offending
   bytes. The object is empty if the trace does not break the rule in this build. */
void gather_evidence(struct json *out, struct trial trial, struct trace *trace, char **words);

/* edits MODE SECONDS EDIT...
   In a build with edits: how each trace ends as the target was written, and then with each edit
   that this run has reached. The processor seconds are for all traces. The modes are:
     full    under the options by which a finding stands
     quick   with short limits on time and steps
     repair  on one failing trace, and then on traces that are like it and on ordinary ones. An edit
             is given up if it does not help the first or most like it, or if it harms another. */
void run_with_edits(struct json *out, struct trial trial, char **paths, char **words);

/* measure LINES LINES_WITH_COSTS WORK POOL
   In the measured build: the costs of each trace, once what it leaves is freed. These four limits
   are each 0 for none. The first two are for a trace without the setting `costs`, and with it. The
   work is for one that has no budget of its own, or a limit of lines. The pool replaces its own. */
void measure_traces(struct json *out, struct trial trial, char **paths, char **words);

/* worst LINES LINES_WITH_COSTS WORK POOL COST SECONDS
   Shrinks the trace while it keeps that cost, and gives its text and its value. For steps, it adds
   the value when the loops are four times as long. */
void shrink_worst_case(struct json *out, struct trial trial, struct trace *trace, char **words);

#endif
