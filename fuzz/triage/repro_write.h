/* A trace as a C program. */
#ifndef TRIAGE_REPRO_WRITE_H
#define TRIAGE_REPRO_WRITE_H

#include "model/finding.h"

#include <stdio.h>

/* The trace has plain calls only, and is renumbered. No text of the user's goes into the program. */
void write_repro(FILE *out, const struct trace *trace, const struct finding *finding);

#endif
