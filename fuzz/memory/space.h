/* The address space that simulated memory comes from, and who may touch which byte of it.

   Each area starts with a near part, which stays mapped and is guarded to the byte by ASan's
   poison. The far part is guarded by page protection, since poisoning gigabytes is too slow. */
#ifndef MEMORY_SPACE_H
#define MEMORY_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES ((size_t)4096)

struct area {
    uintptr_t start, near_end, end;
    uintptr_t near_top, far_top; /* how far each part was opened in this sequence */
};

extern struct area break_area, mapping_area;

/* For allocators that reserve terabytes. It has no near part, and is empty until it is first needed. */
extern struct area vast_area;

static inline uintptr_t round_up(uintptr_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uintptr_t round_down(uintptr_t value, size_t unit)
{
    return value / unit * unit;
}

/* Closes everything. */
void space_reset(void);

/* As large as this process can have, which may be nothing. */
void reserve_vast_area(void);

struct area *area_of(uintptr_t address);
bool space_contains(uintptr_t address);
size_t near_bytes_from(uintptr_t address);
void space_open(uintptr_t start, uintptr_t end);
void space_close(uintptr_t start, uintptr_t end);

/* Makes zeroes without touching every page of a large range. Works on any private memory. */
void zero_sparsely(uintptr_t start, uintptr_t end);

/* Fills an open range. The middle of a very large one becomes zeroes instead. */
void space_fill(uintptr_t start, uintptr_t end, uint8_t byte);

/* These three do nothing, and find nothing, in a build without ASan. */
void poison(uintptr_t start, uintptr_t end);
void unpoison(uintptr_t start, uintptr_t end);
uintptr_t first_poisoned(uintptr_t start, size_t size);

#endif
