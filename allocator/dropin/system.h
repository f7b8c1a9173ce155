/* All that the drop-in asks of the system. Nothing here allocates or changes errno. */
#ifndef DROPIN_SYSTEM_H
#define DROPIN_SYSTEM_H

#include "tuning.h"

#include <pthread.h>
#include <sys/single_threaded.h>

enum outcome {
    DONE,
    NO_ROOM,  /* at these addresses; others may do */
    NO_MEMORY /* the system refuses */
};

INTERNAL size_t page_size(void);
INTERNAL unsigned processor_count(void);
INTERNAL unsigned milliseconds(void); /* from any start, and wrapping */

/* These return the address, or 0. */
INTERNAL uintptr_t map_pages(size_t size);
INTERNAL uintptr_t remap_pages(uintptr_t start, size_t old_size, size_t size);

INTERNAL bool can_map(size_t size);
INTERNAL enum outcome map_pages_at(uintptr_t start, size_t size);
INTERNAL bool unmap_pages(uintptr_t start, size_t size);

/* The whole pages between the two go back, but keep their addresses. False if there are none. */
INTERNAL bool discard_pages(uintptr_t start, uintptr_t end);
INTERNAL void want_huge_pages(uintptr_t start, size_t size, bool wanted);

/* Prints one line and aborts. */
INTERNAL _Noreturn void stop_program(const char *call, const void *pointer, const char *complaint);

/* A mutex that a program with one thread does not pay for. */
struct lock {
    pthread_mutex_t mutex;
    bool is_held;
};

#define UNLOCKED                                                                                   \
    {                                                                                              \
        PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, false                                               \
    }

static inline void lock(struct lock *guard)
{
    if (!__libc_single_threaded) {
        pthread_mutex_lock(&guard->mutex);
        guard->is_held = true;
    }
}

static inline void unlock(struct lock *guard)
{
    if (guard->is_held) {
        guard->is_held = false;
        pthread_mutex_unlock(&guard->mutex);
    }
}

/* For the child of a fork. True if a thread of the parent held it. */
static inline bool break_lock(struct lock *guard)
{
    bool was_held = pthread_mutex_trylock(&guard->mutex) != 0;
    *guard = (struct lock)UNLOCKED;
    return was_held;
}

#endif
