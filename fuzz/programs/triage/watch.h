/* Records the branches and the stores of a target. Only a target that was compiled for this calls
   the hooks: see builder/watched.py. */
#ifndef PROGRAMS_TRIAGE_WATCH_H
#define PROGRAMS_TRIAGE_WATCH_H

#include "run/run.h"

/* For the runs of such a target, which are slow and many. */
#define WATCHED_TIMEOUT 0.2
#define WATCHED_BUDGET (UINT64_C(1) << 14)
#define MOST_WATCHED_WORK (UINT64_C(1) << 26)

enum { LATEST_STORES = 1 << 12, MOST_BRANCHES = 1 << 16 };

/* A site is a return address. Programs are not position-independent, so it fits into 32 bits. */
struct store {
    uint32_t site;
    size_t call;
    struct bytes bytes;
};

/* In memory that child processes share. */
struct watch {
    bool notes_stores, notes_branches;
    size_t last_call; /* whose stores are noted */
    size_t store_count, branch_count;
    struct store stores[LATEST_STORES]; /* a ring, without those to the stack */
    uint32_t branches[MOST_BRANCHES];   /* each once */

    uintptr_t bad; /* a byte whose latest writer is wanted */
    size_t writer_call, writer_depth;
    void *writer[MAX_FRAMES];

    bool has_run[]; /* by site */
};

/* The only one of this process. */
struct watch *the_watch(void);

void forget_branches(struct watch *watch);

#endif
