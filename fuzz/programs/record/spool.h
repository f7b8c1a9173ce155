/* The shared memory through which recorded processes hand their calls to the recorder.

   It needs no descriptor, path or flush, so nothing that a program does to itself loses a call.
   It has no lock, so a process that dies at any point holds up no other: it leaves at most an
   event that is not complete. 32-bit and 64-bit processes see the same layout. */
#ifndef PROGRAMS_RECORD_SPOOL_H
#define PROGRAMS_RECORD_SPOOL_H

#include "trace/trace.h"

#include <limits.h>
#include <stdatomic.h>

#define SPOOL_VARIABLE "HEAPPROOF_RECORD" /* holds the System V id of struct spool */
#define SPOOL_SIGNATURE UINT64_C(0x316c6f6f70735048)

/* Each segment is twice the one before, and is attached when first needed. */
enum {
    SEGMENTS = 10,
    FIRST_SEGMENT_EVENTS = 1 << 15,
    MOST_EVENTS = FIRST_SEGMENT_EVENTS * ((1 << SEGMENTS) - 1),
};

/* Besides those of enum op. */
enum {
    EVENT_PROCESS = OP_COUNT, /* after an exec, or at the first call after a fork */
    EVENT_SURRENDER,          /* realloc is about to get this block */
};

/* A block is logged as given up before the call, and as received after it. So no thread's use of
   an address can be logged before the previous owner's last. */
struct event {
    union {
        struct {
            uint64_t address, size;
            uint64_t extra; /* as in struct call; for realloc, the number of its surrender or 0 */
        };
        char program[24];
    };
    _Atomic uint32_t process; /* the number of its EVENT_PROCESS. Written last */
    uint8_t op, thread;
};

_Static_assert(sizeof(struct event) == 32, "the same at either word size");

struct spool {
    uint64_t signature;
    _Atomic uint32_t events; /* handed out so far; they are numbered from 1 */
    _Atomic uint32_t lost;   /* because a process could not attach a segment */
    int32_t segment_ids[SEGMENTS];
    char library[PATH_MAX]; /* its entry in LD_PRELOAD */
};

static inline unsigned segment_of(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz((number - 1) / FIRST_SEGMENT_EVENTS + 1);
}

static inline uint32_t place_in_segment(uint32_t number)
{
    return number - 1 - FIRST_SEGMENT_EVENTS * ((1U << segment_of(number)) - 1);
}

#endif
