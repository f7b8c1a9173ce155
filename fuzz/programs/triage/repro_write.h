/* A trace as a C program. */
#ifndef PROGRAMS_TRIAGE_REPRO_WRITE_H
#define PROGRAMS_TRIAGE_REPRO_WRITE_H

#include "verdict/finding.h"

#include <stdio.h>

/* The trace has plain calls only, and is repaired. No text of the user's goes into the program. */
void write_repro(FILE *out, const struct trace *trace, const struct finding *finding);

#endif
