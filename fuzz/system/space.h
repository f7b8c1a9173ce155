/* The address space that simulated memory comes from, and who may touch which byte of it.

   Each area starts with a near part, which stays mapped and is guarded to the byte by ASan's
   poison. The far part is guarded by page protection, since poisoning gigabytes is too slow. */
#ifndef SYSTEM_SPACE_H
#define SYSTEM_SPACE_H

#include "base/bytes.h"
#include "base/machine.h"

/* The harness's own tests build it with ASan. */
#define UNSANITIZED __attribute__((no_sanitize("address")))

struct area {
    uintptr_t start, near_end, end;
    uintptr_t near_top, far_top; /* how far each part was opened in this sequence */
};

struct space {
    struct area brk, mapped;
    /* For allocators that reserve terabytes. It has no near part, and is empty until it is needed. */
    struct area reserved;
};

/* Closes everything. */
void space_reset(struct space *space);

/* As large as this process can have, which may be nothing. */
void make_reserved_area(struct space *space);

struct area *area_of(struct space *space, uintptr_t address);
bool space_contains(struct space *space, uintptr_t address);
size_t near_bytes_from(struct space *space, uintptr_t address);
void space_open(struct space *space, uintptr_t start, uintptr_t end);
void space_close(struct space *space, uintptr_t start, uintptr_t end);

/* Makes zeroes without touching every page of a large range. Works on any private memory. */
void zero_sparsely(uintptr_t start, uintptr_t end);

/* Fills an open range. The middle of a very large one becomes zeroes instead. */
void space_fill(uintptr_t start, uintptr_t end, uint8_t byte);

/* These three do nothing, and find nothing, in a build without ASan. */
void poison(uintptr_t start, uintptr_t end);
void unpoison(uintptr_t start, uintptr_t end);
uintptr_t first_poisoned(uintptr_t start, size_t size);

#endif
