/* Finds data races with vector clocks: two accesses to one byte, of which one writes and one is not
   atomic, with no lock, atomic or handed-over block to order them. */
#ifndef SYSTEM_THREADS_RACES_H
#define SYSTEM_THREADS_RACES_H

#include "system/threads/scheduler.h"

/* Only the first `width` times are ever touched, so a sequence pays for the threads that it has. */
struct vector_clock {
    uint32_t width;
    uint32_t of[ALL_THREADS];
};

struct races {
    uint32_t generation; /* of the sequence; what has an older one is empty */
    uint32_t epoch;      /* the same for the cells, which can also be emptied on the way */
    unsigned started;    /* the threads below this have their clocks */
    struct vector_clock now[ALL_THREADS];
    struct vector_clock at_fence[ALL_THREADS];     /* which a relaxed store releases */
    struct vector_clock before_fence[ALL_THREADS]; /* which relaxed loads have brought */
    bool has_fenced[ALL_THREADS];
    struct shadow_cell *cells;
    char *channels;
    size_t channel_count, channel_capacity;
};

void races_reset(struct races *races);

/* Whoever starts a thread comes before all that it does. */
void order_thread_start(struct system *system, unsigned thread);

/* As if the running thread had joined all the others; and as if it then started them again. */
void order_after_all_threads(struct system *system);
void order_before_all_threads(struct system *system);

/* What a thread did before it released a channel comes before what follows an acquire of it. Any
   address or small number is a channel. */
void sync_release(struct system *system, const void *channel);
void sync_acquire(struct system *system, const void *channel);

/* Comes before an access of the target's. It is also a step towards the end of the thread's turn. */
void plain_access(uintptr_t address, size_t size, bool writes, uintptr_t site);

enum atomic_kind {
    ATOMIC_LOAD = 1,
    ATOMIC_STORE = 2,
    ATOMIC_UPDATE = ATOMIC_LOAD | ATOMIC_STORE,
    VOLATILE_STORE = ATOMIC_STORE | 4
};

/* `order` is one of __ATOMIC_RELAXED and its kin. */
void atomic_access(uintptr_t address, size_t size, enum atomic_kind kind, int order,
                   uintptr_t site);
void atomic_fence(int order);

/* For an access whose order is unknown: all that came before it is taken to be ordered. */
void order_everything(struct races *races);

/* Tells the paused threads that watch this word. */
void note_write(struct system *system, uintptr_t address);

#endif
