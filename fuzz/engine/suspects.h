/* Hands inputs that broke a rule to the heapproof command, which confirms and shrinks them. The
   engine itself never stops for a finding, so a shallow bug costs it little. */
#ifndef ENGINE_SUSPECTS_H
#define ENGINE_SUSPECTS_H

#include "model/finding.h"

/* Writes to the folder in HEAPPROOF_SUSPECTS. Without one, a finding aborts, as engines expect. */
void save_suspect(const struct trace *trace, const struct finding *finding);

#endif
