/* One run of a sequence against the target and the model. Fuzzing, replay, shrinking, the lab's
   driver and repro.c all share it. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "model/shadow.h"
#include "trace/unroll.h"

#include <setjmp.h>

#define HANG_SECONDS 2.0
#define ROOMY_POOL (64 * MIB)

/* The depth of checking. */
enum depth {
    SAMPLED,      /* a long loop checks the ends of each block, and their places only afterwards */
    QUICK,        /* large blocks are sampled, and the whole heap is audited at a few points */
    WHOLE_BLOCKS, /* every byte of a block up to a MiB is checked */
    THOROUGH, /* also audits after every call while that is cheap, and so blames the right one */
};

/* Only a loss that shows after so much work in its rounds is a finding. */
#define FULL_BUDGET (UINT64_C(1) << 24)

struct run;

struct run_options {
    enum depth depth;
    /* A call is a hang once it has run or slept this long; waiting for a core does not count. Less
       than HANG_SECONDS gives only a suspicion, sooner. */
    double timeout;
    bool limits_memory_per_call; /* for a long trace, which needs much memory in any case */
    uint64_t budget;             /* of work, for the rounds that measure lost memory */
    uint64_t most_work;          /* for a trace that has no budget of its own; 0 is no limit */
    bool compares_costs;         /* with an earlier version's, as the measured build always does */
    uint64_t muted;              /* a bit for each rule that is not recorded */
    struct journal *journal;     /* if there is one, findings get their stacks too */
    /* See struct model. */
    void (*observe)(const struct call *call, const struct block *old, bool succeeded, bool grew);
    void (*observe_heap)(struct run *run); /* now and then, and at the end */
    void (*observe_pause)(uint32_t hash);  /* see struct scheduler */
    /* If set, a slow loop ends early and leaves work for the lines after it. This is told of that. */
    void (*shorten_loop)(size_t index, uint64_t passes);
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

/* When a trace must end, in work_done() and in plain lines. */
struct budget {
    uint64_t last_work, last_line;
    uint64_t last_loop_work;          /* for the loop at hand */
    uint64_t next_look, most_counted; /* a line, and counted_work: either comes to the next look */
    uint64_t work, looked_at;         /* as of the latest look, and its line */
    size_t checked_live;              /* blocks, when the checker last looked */
};

/* One serves for any number of sequences. A process has only one, since it has only one target. */
struct run {
    struct system system; /* first, so that current_system leads to the run */
    struct model model;
    struct verdict verdict;
    struct outcome *outcome; /* in memory that child processes share */
    struct run_options options;

    struct unroller unroller; /* its has_stopped also holds for plain lines */
    struct budget budget;
    uint32_t variables;     /* the trace's own; the others are for groups and probes */
    unsigned needed_traits; /* if there are any, a line of the trace must have one */
    bool is_summarised;     /* the journal has only those of these calls that are in its window */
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
static inline bool is_screening(const struct run *run)
{
    return run->options.timeout < HANG_SECONDS;
}

/* Takes the options for the next sequence, and forgets the last one's outcome. */
void run_prepare(struct run *run, const struct run_options *options);

/* A driver makes these three calls. run_begin is false if init declined. A fatal finding leaves
   through the verdict. */
bool run_begin(struct run *run, const struct environment *environment, uint32_t variables);
void take_step(struct run *run, struct call *call, const char *name); /* it may change the call */
void run_end(struct run *run);

static inline void run_step(struct run *run, struct call call, const char *name)
{
    take_step(run, &call, name);
}

/* The two halves of run_begin, for a driver that does something between them or repeats one. */
void reset_target(struct run *run, const struct environment *environment, uint64_t pool_size);
bool start_target(struct run *run, uint32_t variables, bool runs_constructors);

/* Resets the target within a run, in the same environment. The calls count on. */
bool restart_target(struct run *run, uint32_t variables, size_t pool_size);

/* Checks every block, and runs the target's checker. */
void audit(struct run *run);

/* Sampled blocks are written only at their ends, and at depth SAMPLED stay out of the index. */
void sample_blocks(struct run *run, bool is_sampled);

#endif
