/* A region's addresses. Each region has an aligned slot of the address space to itself:
 *
 *   slot | marks ... ->            | struct region | heap ... ->                      |
 *                                  start                       break
 *
 * Nothing is reserved, since that would count against an address-space limit. Both parts grow in
 * place, as a break does, in a slot far from where the kernel puts other mappings.
 *
 * A mark is one byte for a grain of the slot. It is not zero exactly while the program holds a
 * block that starts there. Marks lie outside the blocks and are never unmapped, so nothing that a
 * program stores can forge one, and a freed block's can be read wherever its memory went. Each kind
 * of block has its own table and grain. No block is smaller than its grain, so no two share a mark,
 * and marks need no lock. */
#ifndef DROPIN_SPACE_H
#define DROPIN_SPACE_H

#include "system.h"

#include <stdatomic.h>

/* Small blocks linger in caches, and among larger ones they would keep free memory from merging.
 * So a region is meant for one kind of block, and takes the other only when it has room to spare. */
enum kind { FINE, COARSE, KINDS };
enum { HEADER_BYTES = 8, FINE_GRAIN = 32, COARSE_GRAIN = 1024 };

/* A block's class is its size, header included, in units of HP_ALIGN, if a cache may keep it. */
enum { FIRST_CLASS = FINE_GRAIN / HP_ALIGN, LAST_CLASS = 65, UNCACHED = 127, NOT_HELD = 0 };
enum { CLASSES = LAST_CLASS + 1, LARGEST_SMALL = LAST_CLASS * HP_ALIGN - HEADER_BYTES };

struct space {
    enum kind kind;
    enum outcome shortage; /* why it last could not grow */
    uintptr_t start, brk, mapped_end, marks_end[KINDS];
    bool has_discarded, has_huge_pages;
};

/* The addresses that have marks, by slot number modulo SLOTS. They only ever grow. */
struct marked {
    _Atomic uintptr_t start, length[KINDS];
    uintptr_t padding; /* to a power of two */
};

INTERNAL extern struct marked marked[SLOTS];

/* The bytes that all regions have mapped, without their marks. */
INTERNAL extern _Atomic size_t space_total;

/* The slot to try next, or 0 until the first is chosen. */
INTERNAL extern uintptr_t next_slot;

/* Finds a slot, and maps the first bytes after `start`. One caller at a time. */
INTERNAL bool space_open(struct space *space, enum kind kind, size_t first_bytes);

/* The heap's source. */
INTERNAL void *space_move_break(void *context, intptr_t increment);

/* Gives back the pages of a range that has no block of the program's, and those of its marks. */
INTERNAL bool space_discard(struct space *space, uintptr_t start, uintptr_t end);

static inline size_t slot_bytes(void)
{
    return (size_t)1 << tuning.slot_bits;
}

static inline size_t space_extent(const struct space *space)
{
    return space->brk - space->start;
}

static inline enum kind other_kind(enum kind kind)
{
    return kind == FINE ? COARSE : FINE;
}

static inline size_t grain_of(enum kind kind)
{
    return kind == FINE ? FINE_GRAIN : COARSE_GRAIN;
}

static inline struct marked *marked_around(uintptr_t address)
{
    return &marked[(address >> tuning.slot_bits) % SLOTS];
}

static inline uint8_t *mark_of(enum kind kind, uintptr_t address)
{
    return (uint8_t *)round_down(address, slot_bytes()) + address % slot_bytes() / grain_of(kind);
}

/* Before small blocks are handed out. Until then, free does not look at the region's fine marks. */
static inline void space_admit_small(const struct space *space)
{
    struct marked *range = marked_around(space->start);
    if (range->length[FINE] != range->length[COARSE])
        range->length[FINE] = range->length[COARSE];
}

/* A mark says where in its grain the block starts. A fine one has room for the class as well. */
static inline uint8_t mark_for(enum kind kind, uintptr_t address, size_t size_class)
{
    return (uint8_t)(kind == FINE ? address * (256 / FINE_GRAIN) + size_class
                                  : address % COARSE_GRAIN / HP_ALIGN + 1);
}

static inline void mark_held(enum kind kind, const void *payload, size_t size_class)
{
    *mark_of(kind, (uintptr_t)payload) = mark_for(kind, (uintptr_t)payload, size_class);
}

static inline void unmark(enum kind kind, const void *payload)
{
    *mark_of(kind, (uintptr_t)payload) = 0;
}

static inline bool has_mark(enum kind kind, uintptr_t address)
{
    const struct marked *range = marked_around(address);
    size_t length = atomic_load_explicit(&range->length[kind], memory_order_acquire);
    uintptr_t start = atomic_load_explicit(&range->start, memory_order_relaxed);
    return LIKELY(address - start < length) && LIKELY(address % HP_ALIGN == 0);
}

/* The next two take any pointer at all. This one's answer is a class only for a small block that
 * the program holds. */
static inline size_t fine_class(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    if (!has_mark(FINE, address))
        return NOT_HELD;
    return (uint8_t)(*mark_of(FINE, address) - mark_for(FINE, address, 0));
}

static inline bool is_held_coarse(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    return has_mark(COARSE, address) && *mark_of(COARSE, address) == mark_for(COARSE, address, 0);
}

static inline bool is_small(size_t size_class)
{
    return size_class - FIRST_CLASS <= LAST_CLASS - FIRST_CLASS;
}

static inline size_t class_for(size_t size)
{
    size_t size_class = larger(FIRST_CLASS, (size + HEADER_BYTES + HP_ALIGN - 1) / HP_ALIGN);
    return size <= LARGEST_SMALL ? size_class : UNCACHED;
}

static inline size_t usable_in(size_t small_class)
{
    return small_class * HP_ALIGN - HEADER_BYTES;
}

#endif
