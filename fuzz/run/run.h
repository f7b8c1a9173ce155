/* One run of a sequence against the target and the model. Fuzzing, replay, shrinking, the lab's
   driver and repro.c all share it. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "model/shadow.h"

#include <setjmp.h>

#define HANG_SECONDS 2.0
#define ROOMY_POOL (64 * MIB)

/* The depth of checking. */
enum depth {
    QUICK,        /* large blocks are sampled, and the whole heap is audited at a few points */
    WHOLE_BLOCKS, /* every byte of a block up to a MiB is checked */
    THOROUGH, /* also audits after every call while that is cheap, and so blames the right one */
};

/* For the search for lost memory. Only a finding under the full budget stands. */
struct repeat_budget {
    double seconds;       /* of processor time; after that there is no verdict */
    size_t rounds;        /* in which the heap must keep moving on to new addresses */
    size_t calls;         /* made even if it does not, for a loss that is slow to show */
    size_t further_calls; /* after that, for a cache that empties only when it is full */
};

#define FULL_BUDGET ((struct repeat_budget){20, 8192, 131072, 1 << 20})

struct run_options {
    enum depth depth;
    /* A call is a hang once it has run or slept this long; waiting for a core does not count. Less
       than HANG_SECONDS gives only a suspicion, sooner. */
    double timeout;
    bool limits_memory_per_call; /* for a long trace, which needs much memory in any case */
    struct repeat_budget budget;
    uint64_t muted;          /* a bit for each rule that is not recorded */
    struct journal *journal; /* if there is one, findings get their stacks too */
    void (*observe)(const struct call *call, bool succeeded, bool grew); /* see struct model */
    void (*observe_pause)(uint32_t hash);                                /* see struct scheduler */
    uint64_t *heartbeat; /* if set, the watchdog adds to it whenever calls have returned */
    uint8_t *edges;      /* see struct scheduler */
};

/* Those under which a finding stands. */
struct run_options full_options(void);

/* What the watchdog has seen of the call at hand. */
struct stall {
    unsigned long progress;
    double seconds, clock;
    size_t first_resident, most_resident; /* 0 until a second tick finds the same call */
    size_t first_grants;
    bool is_asleep;
};

/* One serves for any number of sequences. A process has only one, since it has only one target. */
struct run {
    struct system system; /* first, so that current_system leads to the run */
    struct model model;
    struct verdict verdict;
    struct outcome *outcome; /* in memory that child processes share */
    struct run_options options;

    int64_t audit_credit;
    bool checks_first_failure;
    size_t probe_calls_left;
    uint32_t *freed; /* the variables of a free-all */
    size_t freed_capacity;
    struct line {
        struct call call;
        const char *name;
    } lines[MAX_THREADS]; /* what each thread is at */
    struct stall stall;
    sigjmp_buf way_back;
};

/* A way to run a trace: in order, repeatedly, on threads, or as the lab does. */
typedef void driver(struct run *run, const struct trace *trace);

/* Loads the target, and makes this the current run. */
struct run *run_create(void);

static inline struct run *current_run(void)
{
    return (struct run *)current_system;
}

/* Whether the run only looks for suspicions, which a run under the full options then confirms. */
static inline bool is_hasty(const struct run *run)
{
    return run->options.timeout < HANG_SECONDS;
}

/* Takes the options for the next sequence, and forgets the last one's outcome. */
void run_prepare(struct run *run, const struct run_options *options);

/* A driver makes these three calls. run_begin is false if init declined. A fatal finding leaves
   through the verdict. */
bool run_begin(struct run *run, const struct environment *environment, uint32_t variables);
void run_step(struct run *run, struct call call, const char *name);
void run_end(struct run *run);

/* The two halves of run_begin, for a driver that does something between them or repeats one. */
void reset_target(struct run *run, const struct environment *environment, uint64_t pool_size);
bool start_target(struct run *run, uint32_t variables, bool runs_constructors);

/* Resets the target within a run, in the same environment but with an ordinary pool. */
bool restart_target(struct run *run, uint32_t variables);

/* Checks every block, and runs the target's checker. */
void audit(struct run *run);

#endif
