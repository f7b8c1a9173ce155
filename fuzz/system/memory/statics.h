/* The target's static and thread-local objects: memory that it may hand out, and state to reset. */
#ifndef SYSTEM_MEMORY_STATICS_H
#define SYSTEM_MEMORY_STATICS_H

#include "base/bytes.h"
#include "base/range_set.h"

struct snapshot {
    uintptr_t start, end; /* for thread-local bytes, from the start of their module's block */
    size_t module;        /* 0 unless they are thread-local */
    uint8_t *bytes;       /* NULL for zeroes */
};

struct statics {
    bool are_remembered, are_being_constructed;
    struct snapshot *snapshots;
    size_t snapshot_count, snapshot_capacity;
    struct range_set objects; /* with each thread's copy of the thread-local ones */
    struct bytes heap;        /* the largest object is the heap, if any is */
    size_t size;              /* of them all */
    void (**constructors)(int count, char **arguments, char **environment);
    size_t constructor_count, constructor_capacity;
};

/* Keeps the bytes as they are now, for each reset to put back. */
void remember_object(struct statics *statics, uintptr_t start, uintptr_t end, bool is_zeroed);
void remember_thread_local(struct statics *statics, size_t module, size_t offset, size_t size);
void add_constructor(struct statics *statics, uintptr_t function);

/* Puts every object back as it was at program start. Undoing poison costs as much as the objects
   are large, so it is done only where needed. */
void statics_reset(struct statics *statics, bool may_be_poisoned);

/* The same for the running thread's own objects. */
void reset_thread_locals(struct statics *statics, bool may_be_poisoned);

/* They run after each reset, since they may take simulated memory. */
void run_constructors(struct statics *statics);

#endif
