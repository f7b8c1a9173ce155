/* The target's static and thread-local objects: memory that it may hand out, and state to reset. */
#ifndef SYSTEM_STATICS_H
#define SYSTEM_STATICS_H

#include "base/bytes.h"
#include "base/range_set.h"

struct statics {
    bool are_remembered;
    struct snapshot *snapshots;
    size_t snapshot_count, snapshot_capacity;
    struct range_set objects;
    struct bytes heap; /* the largest object is the heap, if any is */
};

/* Puts every object back as it was at program start. Undoing poison costs as much as the objects
   are large, so it is done only where needed. */
void statics_reset(struct statics *statics, bool may_be_poisoned);

/* They run after each reset, since they may take simulated memory. */
void run_constructors(void);

/* The bytes from here to the end of the object that holds the address, or 0. */
size_t static_bytes_from(const struct statics *statics, uintptr_t address);

#endif
