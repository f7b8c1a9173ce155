/* The address space that simulated memory comes from, and who may touch which byte of it.

   Each area starts with a near part, which stays mapped and is guarded to the byte by ASan's
   poison. The far part is guarded by page protection, since poisoning gigabytes is too slow. */
#ifndef SYSTEM_MEMORY_SPACE_H
#define SYSTEM_MEMORY_SPACE_H

#include "base/bytes.h"
#include "base/machine.h"
#include "base/range_set.h"
#include "system/memory/pages.h"

/* The harness's own tests build it with ASan. */
#define UNSANITIZED __attribute__((no_sanitize("address")))

/* Allocators seed random numbers and hashes with addresses, so a finding replays best if those are
   the same in every process. This is only a hint to mmap, in units of 4 GiB, and 0 in 32 bits. */
#define USUAL_ADDRESS(units) ((uintptr_t)((uint64_t)(units) << 32))

struct area {
    const char *name;
    uintptr_t start, near_end, end;
    uintptr_t far_bottom, far_top; /* around what this sequence has opened of the far part */
};

/* All but the first two are made when they are first needed. */
enum area_name {
    AREA_BREAK,
    AREA_MAPPED,
    AREA_LOW_BREAK,
    AREA_LOW_MAPPED, /* for MAP_32BIT */
    AREA_RESERVED,   /* for allocators that reserve terabytes */
    AREAS
};

struct space {
    struct area areas[AREAS];
    struct range_set claimed; /* at addresses of the target's own choice */
    struct area elsewhere;    /* stands for those */
    bool protects_near;       /* by page protection, for a target without ASan. That is slow */
};

/* Closes the far parts. Whoever opened near memory closes it first. */
void space_reset(struct space *space);

/* Only while all is closed. */
void protect_near_parts(struct space *space, bool protects);

/* Empty if this process cannot have it. */
struct area *area_named(struct space *space, enum area_name name);

/* Adds pages outside the areas, for this sequence. Returns 0, or the error of the real mmap. */
int space_claim(struct space *space, uintptr_t start, uintptr_t end);

struct area *area_of(struct space *space, uintptr_t address); /* NULL if it is outside */
size_t near_bytes_from(struct space *space, uintptr_t address);

static inline bool space_contains(struct space *space, uintptr_t address)
{
    return area_of(space, address) != NULL;
}

/* Memory that is opened may hold anything. */
void space_open(struct space *space, uintptr_t start, uintptr_t end);
void space_close(struct space *space, uintptr_t start, uintptr_t end);

/* Hands whole pages to the kernel, for any protection or kind of mapping. They come back closed:
   reclaimed if only their protection has changed, and otherwise replaced by new ones. */
void space_lend(struct space *space, uintptr_t start, uintptr_t end);
void space_reclaim(struct space *space, uintptr_t start, uintptr_t end);
void space_replace(struct space *space, uintptr_t start, uintptr_t end);

/* The kernel's mmap, past the sanitizers, which would go over the shadow of all of it. -1 if it fails. */
uintptr_t real_mmap(uintptr_t at, size_t size, int access, int flags, int file, int64_t offset);

/* These three do nothing, and find nothing, in a build without ASan. */
void poison(uintptr_t start, uintptr_t end);
void unpoison(uintptr_t start, uintptr_t end);
uintptr_t first_poisoned(uintptr_t start, size_t size);

#endif
