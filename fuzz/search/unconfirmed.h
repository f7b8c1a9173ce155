/* Hands inputs that broke a rule to the heapproof command, which confirms and shrinks them. The
   engine itself never stops for a finding, so a shallow bug costs it little. */
#ifndef SEARCH_UNCONFIRMED_H
#define SEARCH_UNCONFIRMED_H

#include "verdict/finding.h"

#include <stdlib.h>

/* Whether someone drives the engine by hand. Nothing then confirms a finding, and the engine's
   crash file must be enough to show it again. */
static inline bool stands_alone(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = getenv("HEAPPROOF_UNCONFIRMED") == NULL;
    return answer;
}

/* Before the harness takes SIGABRT for itself. The engine's handler writes the crash file. */
void keep_crash_handler(void);

/* Writes to the folder in HEAPPROOF_UNCONFIRMED. Without one, a finding aborts, as engines expect.
   A note that has been seen often enough is added to the muted rules. `saved` has the rules for
   which this input is saved already, since its replay shows every place at which it breaks one. */
void save_unconfirmed(uint64_t *muted, uint64_t *saved, const struct trace *trace,
                      const struct outcome *outcome, const struct finding *finding);

#endif
