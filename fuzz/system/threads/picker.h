/* Picks the thread that runs next, and the pauses that the trace leaves to PCT. */
#ifndef SYSTEM_THREADS_PICKER_H
#define SYSTEM_THREADS_PICKER_H

#include "base/random.h"
#include "system/threads/scheduler.h"

enum { KNOWN_SITES = 1024, RECENT_USES = 16 };

struct picker {
    bool is_plain; /* neither PCT nor the search for ABA has a say for now */
    struct random random;
    uint32_t trace_priority;
    uint32_t generation; /* of the sequence; a site that has an older one is not yet known */
    size_t site_count;
    bool is_after_aba;
    /* Of the running thread's turn, at its scheduling points. */
    size_t use_count, uses_at_last_look;
    struct recent_use {
        uintptr_t address, site;
    } uses[RECENT_USES];
    struct known_site {
        uintptr_t address;
        uint32_t generation;
        uint32_t rarity; /* one visit in so many is a change point; 0 if none is */
    } sites[2 * KNOWN_SITES];
};

void picker_reset(struct system *system);

/* Comes before each call of the trace. */
void count_trace_step(struct system *system);

/* The trace's next call is for `wanted`. Returns it if it is free and the call may start. Otherwise
   returns a thread that is in a call, or NULL if none can run. `wanted` may be NULL. */
struct thread *next_thread(struct system *system, struct thread *wanted);

/* Whether PCT pauses the running thread at this scheduling point. */
bool is_change_point(struct system *system, uintptr_t site, uintptr_t address);

/* Remembers that the running thread uses the address. True if it has just done so at another site. */
bool note_use(struct picker *picker, uintptr_t site, uintptr_t address);

/* Whether the running thread has used a new address since this was last asked. If not, it spins. */
bool is_getting_somewhere(struct picker *picker);

/* An ABA often leaves two threads with one object, and only a further pause shows the harm. */
void draw_sites_after_aba(struct picker *picker);

#endif
