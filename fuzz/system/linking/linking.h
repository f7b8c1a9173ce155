/* What the linking of a target needs at run time. */
#ifndef SYSTEM_LINKING_LINKING_H
#define SYSTEM_LINKING_LINKING_H

#include "base/bytes.h"

struct system;

/* library.c. A prebuilt library is loaded into a namespace of its own, with its own copy of libc,
   as if it had been preloaded into another program. That libc's calls to the system are then
   replaced, and all the namespace's state can be reset without touching the harness's. */

struct replacement;

struct library {
    const struct replacement *replacements;
    int *(*errno_location)(void); /* of its libc; NULL for any other target */
};

/* unsimulated.c. What the simulation does not cover. The command finds such functions and
   instructions in the target's objects, and learns here of system calls, flags and files. */

/* Adds a line to the file named by HEAPPROOF_UNSIMULATED, once in a process. */
__attribute__((format(printf, 1, 2))) void name_unsimulated(const char *format, ...);

/* These two stand for a function that must not really run. The first ends the sequence without a
   verdict, and the second fails as on a kernel that lacks the call. */
_Noreturn void simulated_refused(void);
long simulated_absent(void);

/* For bytes that the target used and was not granted: ends the sequence without a verdict if they
   may be memory that the simulation does not know of. */
void cut_if_not_simulated(struct system *system, struct bytes bytes);

/* For a call that seems to hang: does the same if another thread might have ended the wait. */
void cut_if_a_thread_was_due(struct system *system, bool is_asleep);

#endif
