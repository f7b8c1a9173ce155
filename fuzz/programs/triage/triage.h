/* From an input that broke a rule to a finding that a person can act on. */
#ifndef PROGRAMS_TRIAGE_TRIAGE_H
#define PROGRAMS_TRIAGE_TRIAGE_H

#include "programs/triage/explain.h"

struct suspicion {
    enum rule rule;
    char **known_sites; /* in decimal, up to a NULL. A finding at another site is preferred */
};

/* Confirms and shrinks a finding, of the suspected rule if the trace shows that. Writes trace.txt
   and repro.c into the folder, and one line of JSON to `out`: an empty object if the trace shows nothing. */
void triage(struct json *out, struct trial trial, struct trace *trace, struct suspicion suspicion,
            const char *folder, double seconds);

#endif
