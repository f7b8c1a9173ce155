/* Turns loops, groups and ranges into plain lines, one at a time, for whoever runs them. */
#ifndef TRACE_UNROLL_H
#define TRACE_UNROLL_H

#include "base/random.h"
#include "trace/loops.h"

enum { SIZE_STREAMS = 64 };

/* Variables in a ring, the oldest first. */
struct group {
    uint32_t *members;
    uint32_t first, count, capacity;
    struct random random;
};

struct unroller {
    /* False if the line came to nothing, as a request does that fails. */
    bool (*run_line)(void *subject, struct call *call, const char *name);
    uint32_t (*new_variable)(void *subject);
    void *subject;
    bool has_stopped;          /* the subject may set this at any time */
    bool ends_loop;            /* and this, to make the outermost loop's pass its last */
    bool is_used, has_members; /* since the reset, by any line that is not plain, and by a group */
    uint64_t seed;
    uint32_t resting_variables; /* are not used again, since a paused thread may be freeing one */

    struct group groups[MAX_GROUPS + 1]; /* the first has the variables that are free again */
    /* Each range draws on its own, so a trace that loses a line keeps the sizes of the others. */
    struct random sizes[SIZE_STREAMS];
    uint64_t lines_achieved;
    uint64_t pass, outer_pass; /* of the innermost and the outermost loop, from 0 */
};

/* Empties the groups, and starts the same draws again. */
void unroller_reset(struct unroller *unroller, uint64_t seed);

/* Returns the index after the statement. */
size_t unroll_statement(struct unroller *unroller, const struct trace *trace, size_t index);

void add_to_group(struct group *group, uint32_t variable);
void empty_groups(struct unroller *unroller);

#endif
