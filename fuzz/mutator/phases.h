/* Makes the loops that take a heap to a deep state: many blocks, old blocks, many holes, long use. */
#ifndef MUTATOR_PHASES_H
#define MUTATOR_PHASES_H

#include "mutator/generate.h"

/* Appends one phase of at most about that much work. It has at most PHASE_LINES lines. */
void append_phase(struct random *random, const struct style *style, struct trace *trace,
                  double work);

enum { PHASE_LINES = 32 };

/* As many blocks as the work and memory allow. Each call takes another magnitude of size. */
void append_peak(struct random *random, const struct style *style, struct trace *trace,
                 double work);

/* Makes and frees blocks as often as the work allows, with sizes chosen as for a peak. */
void append_cycles(struct random *random, const struct style *style, struct trace *trace,
                   double work);

/* Frees a part of a peak, and asks for more. */
void append_holes(struct random *random, const struct style *style, struct trace *trace,
                  double work);

#endif
