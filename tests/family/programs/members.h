/* Every member of the family behind the same calls. A program has one member at a time. */
#ifndef TESTS_FAMILY_MEMBERS_H
#define TESTS_FAMILY_MEMBERS_H

#include <heapproof/heap.h>

struct supply {
    void *memory; /* a pool */
    size_t size;
    hp_source *source; /* if not NULL, a member that can grow takes this instead */
    hp_lock lock;
};

struct member {
    const char *name;
    int variant;
    bool (*start)(int variant, struct supply supply);
    void *(*allocate)(size_t alignment, size_t size); /* alignment 0 is malloc */
    void *(*resize)(void *block, size_t old_size, size_t size);
    void (*release)(void *block);
    bool (*check)(void);
    size_t (*trim)(void); /* or NULL */
};

extern const struct member members[]; /* the last has no name */

#endif
