/* All that the harness knows of an allocator. Both objects are generated for each target. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "trace/trace.h"

/* What the target lacks is NULL. */
struct target {
    void (*load)(void); /* once in a process */
#define FUNCTION(name, result, parameters)                                                         \
    result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
#include "target/functions.def"
};

enum stimulus_number {
#define STIMULUS(id, ...) STIMULUS_NUMBER_##id,
#include "target/stimuli.def"
    STIMULUS_COUNT
};

enum stimulus {
#define STIMULUS(id, ...) STIMULUS_##id = 1 << STIMULUS_NUMBER_##id,
#include "target/stimuli.def"
};

/* Where the target's memory comes from. With none of these, it has only its static objects. */
enum memory {
    MEMORY_POOL = 1 << 0,   /* the harness hands it a pool */
    MEMORY_SOURCE = 1 << 1, /* it asks the simulated system, which may refuse */
    MEMORY_BREAK = 1 << 2,  /* it shares the simulated break with someone else */
    MEMORY_REAL = 1 << 3,   /* it asks the real system, as a library does while it is timed */
};

/* What the target offers and promises, and what the user ruled out. Plain data, so that AFL++'s
   mutator can have it without the target. */
struct profile {
    uint64_t operations;       /* a bit for each enum op that means something to this target */
    unsigned memory;           /* enum memory */
    bool is_simulated_library; /* prebuilt, and not being timed on the real system */
    struct {
        unsigned threads;   /* above 1 only in the build for threads */
        bool ignores_races; /* by --allow, or since hidden atomics would look like races */
        bool may_pause;
        bool asks_page_size;
        bool allows_misaligned_access;
    } machine;
    uint64_t lab_heap_limit; /* as the course set it; 0 unless the target is a hand-in */

    size_t alignment; /* 0 is C23's rule: that of any type that fits the size */
    size_t largest_argument;
    uint64_t pool_min, pool_max;
    uint64_t pool_promised; /* the largest size that the user has said init accepts, or 0 */
    size_t pool_alignment;
    bool calls_outside;   /* it calls functions that are neither its own nor simulated */
    bool has_fresh_pages; /* it plainly runs on an operating system, whose new pages are zero */
    bool reads_time_stamps;
    /* Arrays at the end of a struct, which may be allocated longer. The list ends with NULL. */
    const struct open_array {
        const char *element;
        size_t count;
    } * open_arrays;
    bool uses_lock_hooks;
    bool sets_errno;
    bool aligned_alloc_takes_any_size; /* as C17 and later ask; C11 asked for a multiple */
    bool frees_null;
    bool counts_by_mallinfo;   /* its count of the bytes in use comes from mallinfo or mallinfo2 */
    uint64_t largest_count;    /* that its counts of bytes can hold */
    const uint64_t *constants; /* numbers in the target's code: sizes worth trying */
    size_t constant_count;

    uint64_t size_min, size_max; /* of a request; both 0 unless the user has stated them */
    bool frees_in_stack_order, stops_when_full;
    bool is_measured;       /* this is the build whose costs count */
    uint64_t max_steps;     /* in one call; 0 is no limit */
    unsigned without;       /* enum stimulus */
    unsigned allowed_kinds; /* a bit for each enum kind */
    bool may_lose_memory;   /* that kind is among them */
    bool strict;
};

extern const struct target target;
extern const struct profile profile;

static inline bool target_has(enum op op)
{
    return profile.operations >> op & 1;
}

static inline bool has_memory(enum memory memory)
{
    return (profile.memory & memory) != 0;
}

static inline bool is_lab(void)
{
    return profile.lab_heap_limit != 0;
}

static inline bool has_threads(void)
{
    return profile.machine.threads > 1;
}

static inline bool may_use(enum stimulus stimulus)
{
    return (profile.without & stimulus) == 0;
}

/* A size, alignment or pool above this is "huge". */
#define HUGE_SIZE (UINT64_C(16) << 20)

static inline bool is_huge(const struct call *call)
{
    return has_trait(call->op, REQUESTS) &&
           (call->size > HUGE_SIZE || call->extra > HUGE_SIZE || bytes_asked(call) > HUGE_SIZE);
}

/* What is unusual in the call's own arguments. */
static inline unsigned stimuli_of_call(const struct call *call)
{
    bool is_zero = has_trait(call->op, REQUESTS) && (call->size == 0 || count_of(call) == 0);
    return (passes_null(call) ? STIMULUS_NULL : 0) | (is_zero ? STIMULUS_ZERO : 0) |
           (is_huge(call) ? STIMULUS_HUGE : 0);
}

/* A function of libc, and the simulated one that a prebuilt library gets in its place. */
struct replacement {
    const char *name;
    void (*function)(void);
};

/* For the generated `load` of a prebuilt library. They end the program if anything is missing. The
   list ends with a NULL name. Without one, the library runs on the real system. */
void *load_library(const char *path, const struct replacement *replacements);
void *library_symbol(void *library, const char *name);

/* For the generated calls of a target in C++. `type` is a mangled name, and `what` may be NULL. */
__attribute__((noreturn)) void fail_for_exception(const char *type, const char *what);

#endif
