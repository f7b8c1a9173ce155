/* The harness's side of edit_switch.h. */
#ifndef RUN_EDITS_H
#define RUN_EDITS_H

#include <stddef.h>
#include <stdint.h>

enum { STATEMENT_WORDS = 16 };

/* A bit for each statement. In a large target, several share one. */
struct statements {
    uint64_t words[STATEMENT_WORDS];
};

struct edits {
    unsigned chosen;  /* 0 for none; at first, HEAPPROOF_EDIT */
    uint8_t *reached; /* the file HEAPPROOF_REACHED, with a byte for each number */
    size_t count;     /* of those bytes */
    /* How often the target has passed a place with an edit. It traps at the limit, unless that is 0. */
    uint64_t steps, most_steps;
    struct statements ran;
};

struct edits *edits_of_target(void);

#endif
