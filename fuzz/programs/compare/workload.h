/* A trace as plain steps that this target can take, and that ask the same of every target. */
#ifndef PROGRAMS_COMPARE_WORKLOAD_H
#define PROGRAMS_COMPARE_WORKLOAD_H

#include "target/target.h"
#include "trace/read.h"

#include <string.h>

enum way {
    BY_MALLOC,
    BY_CALLOC,
    BY_MEMALIGN,
    BY_POSIX_MEMALIGN,
    BY_ALIGNED_ALLOC,
    BY_REALLOC,
    /* What a program would do in the place of a call that the target lacks. */
    BY_CLEARING,
    BY_PADDING,
    BY_MOVING,
    BY_FAILING, /* the size does not fit the target's parameter */
    /* These give no block. */
    BY_FREE,
    BY_FREE_ALIGNED,
    BY_FORGETTING,
    BY_TRIM,
};

struct step {
    size_t size;     /* of the block that it gives */
    size_t old_size; /* of the block that it ends */
    size_t extra;    /* calloc's count; the alignment of the block, or of the one that it ends */
    uint32_t slot;
    uint8_t way;
};

struct workload {
    char error[READ_ERROR_SIZE]; /* empty if there is none */
    struct environment environment;
    size_t length, slots;
    size_t left_out;    /* lines that are no plain calls */
    uint64_t fallbacks; /* a bit for each enum op that the target lacks */
    uint64_t peak_payload;
    size_t peak_step, most_blocks;
    struct step steps[];
};

/* Reads in a child, so that this process's own heap stays as good as new for glibc as a target. */
const struct workload *load_workload(const char *path);

static inline bool gives_block(const struct step *step)
{
    return step->way < BY_FREE;
}

static inline void release_through(const struct target *calls, const struct step *step, void *block)
{
    if (step->extra != 0 && calls->free_aligned != NULL)
        calls->free_aligned(block, step->extra, step->old_size);
    else if (calls->free != NULL)
        calls->free(block, step->old_size);
}

static inline void *move_through(const struct target *calls, const struct step *step, void *old)
{
    void *block = calls->malloc(step->size);
    if (block != NULL && old != NULL) {
        memcpy(block, old, step->old_size < step->size ? step->old_size : step->size);
        release_through(calls, step, old);
    }
    return block;
}

static inline size_t padded_size(const struct step *step)
{
    return step->size + step->extra - 1;
}

/* Returns what the step's slot holds next. */
static inline void *make_step(const struct target *calls, const struct step *step, void *old)
{
    void *block = NULL;
    switch ((enum way)step->way) {
    case BY_MALLOC:
        return calls->malloc(step->size);
    case BY_CALLOC:
        return calls->calloc(step->extra, step->size / step->extra);
    case BY_MEMALIGN:
        return calls->memalign(step->extra, step->size);
    case BY_POSIX_MEMALIGN:
        return calls->posix_memalign(&block, step->extra, step->size) == 0 ? block : NULL;
    case BY_ALIGNED_ALLOC:
        return calls->aligned_alloc(step->extra, padded_size(step) & -step->extra);
    case BY_REALLOC:
        return old == NULL ? calls->malloc(step->size)
                           : calls->realloc(old, step->old_size, step->size);
    case BY_CLEARING:
        block = calls->malloc(step->size);
        return block == NULL ? NULL : memset(block, 0, step->size);
    case BY_PADDING:
        return calls->malloc(padded_size(step));
    case BY_MOVING:
        return move_through(calls, step, old);
    case BY_FREE:
        if (old != NULL || profile.frees_null)
            calls->free(old, step->old_size);
        break;
    case BY_FREE_ALIGNED:
        if (old != NULL)
            release_through(calls, step, old);
        break;
    case BY_TRIM:
        calls->trim();
        break;
    default:
        break;
    }
    return NULL;
}

#endif
