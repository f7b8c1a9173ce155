#include "programs/compare/metered.h"

#include "base/process.h"

#include <stdint.h>

struct source_meter source_meter;

/* No source takes more arguments, or any that is wider than an address. */
typedef uintptr_t source_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                              uintptr_t);

static double begin_source_call(bool counts)
{
    source_meter.calls += counts;
    source_meter.timings += source_meter.is_timed;
    return source_meter.is_timed ? seconds_now() : 0;
}

static uintptr_t end_source_call(uintptr_t result, double began)
{
    if (source_meter.is_timed)
        source_meter.seconds += seconds_now() - began;
    return result;
}

/* builder/optimised.py sends the target's calls to each function with such a name. */
#define WRAP(name, symbol, counts)                                                                 \
    source_call unmetered_##name __asm__(symbol);                                                  \
    uintptr_t simulated_metered_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,         \
                                       uintptr_t e, uintptr_t f, uintptr_t g)                      \
    {                                                                                              \
        double began = begin_source_call(counts);                                                  \
        return end_source_call(unmetered_##name(a, b, c, d, e, f, g), began);                      \
    }
#define METERED(name, counts) WRAP(name, "simulated_" #name, counts)

METERED(sbrk, a != 0)
METERED(brk, true)
METERED(mem_sbrk, a != 0)
METERED(mem_sbrk_int, (int)a != 0)
METERED(mmap, true)
METERED(mmap64, true)
METERED(madvise, true)
METERED(munmap, true)
METERED(mremap, true)
METERED(mprotect, true)
METERED(malloc, true)
METERED(calloc, true)
METERED(realloc, true)
METERED(memalign, true)
METERED(posix_memalign, true)
METERED(new, true)
METERED(aligned_new, true)
METERED(free, a != 0)
WRAP(grow, "heapproof_grow", true)
