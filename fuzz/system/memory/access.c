#include "system/memory/access.h"

#include "system/system.h"

#include <string.h>

/* More than this would fill the machine's memory, and show nothing new. */
#define LARGEST_COPY ((size_t)64 << 20)
#define LARGEST_CLEARED ((size_t)4 << 20)

static void bad_access(uintptr_t start, size_t size, bool writes, uintptr_t site)
{
    struct system *system = current_system;
    bool is_annotated = range_overlapping(&system->annotations.poisoned, start, start + size);
    cut_if_not_simulated(system, (struct bytes){start, size});
    enum rule rule = writes ? RULE_WROTE_OUTSIDE : RULE_READ_OUTSIDE;
    fail_at(system->verdict, AT(site), start < PAGE_BYTES ? RULE_CRASH : rule,
            (struct bytes){start, size}, "%s %zu byte%s at %s%s", writes ? "writes" : "reads", size,
            size == 1 ? "" : "s", describe_address(system, start),
            is_annotated ? ", which it has poisoned" : "");
}

#define ON_ACCESS(size)                                                                            \
    void simulated_report_load##size(uintptr_t start)                                              \
    {                                                                                              \
        bad_access(start, size, false, CALLER);                                                    \
    }                                                                                              \
    void simulated_report_store##size(uintptr_t start)                                             \
    {                                                                                              \
        bad_access(start, size, true, CALLER);                                                     \
    }

ON_ACCESS(1)
ON_ACCESS(2)
ON_ACCESS(4)
ON_ACCESS(8)
ON_ACCESS(16)

void simulated_report_load_n(uintptr_t start, size_t size)
{
    bad_access(start, size, false, CALLER);
}

void simulated_report_store_n(uintptr_t start, size_t size)
{
    bad_access(start, size, true, CALLER);
}

static void check_access(const void *address, size_t size, bool writes, uintptr_t site)
{
    uintptr_t start = (uintptr_t)address;
    if (has_threads())
        plain_access(start, size, writes, site);
    if (size > LARGEST_COPY && granted_from(current_system, start) >= size)
        cut_short(current_system->verdict, CUT_LARGE_COPY);
    if (size > LARGEST_COPY || start + size < start || first_poisoned(start, size) != 0)
        bad_access(start, size, writes, site);
    counted_work += size / BYTES_PER_WORK;
}

static bool overlap(const void *a, const void *b, size_t size)
{
    return (uintptr_t)a - (uintptr_t)b < size || (uintptr_t)b - (uintptr_t)a < size;
}

static void *checked_move(void *to, const void *from, size_t size, uintptr_t site)
{
    check_access(from, size, false, site);
    check_access(to, size, true, site);
    /* ASan's memmove goes byte by byte. */
    return overlap(to, from, size) ? memmove(to, from, size) : memcpy(to, from, size);
}

void *simulated_memmove(void *to, const void *from, size_t size)
{
    return checked_move(to, from, size, CALLER);
}

void *simulated_memcpy(void *to, const void *from, size_t size)
{
    checked_move(to, from, size, CALLER);
    /* Compilers themselves call memcpy for a struct that is assigned to itself. */
    if (to != from && overlap(to, from, size))
        note_at(current_system->verdict, AT(CALLER), RULE_UNDEFINED,
                (struct bytes){(uintptr_t)to, size},
                "memcpy of %zu bytes between ranges that overlap", size);
    return to;
}

void *simulated_memset(void *to, int byte, size_t size)
{
    /* So that a huge calloc returns, and can be judged. */
    if (byte == 0 && size > LARGEST_CLEARED &&
        granted_from(current_system, (uintptr_t)to) >= size) {
        zero_sparsely((uintptr_t)to, (uintptr_t)to + size);
        return to;
    }
    check_access(to, size, true, CALLER);
    return memset(to, byte, size);
}
