/* A sequence of allocator calls, and the environment that it runs in. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "trace/operations.h"

enum {
#define LIMIT(name, value) name = (value),
#include "trace/limits.def"
};

enum setting {
#define SETTING(id, ...) SETTING_##id,
#include "trace/settings.def"
};

enum {
    SETTING_COUNT = 0
#define SETTING(...) +1 // NOLINT(bugprone-macro-parentheses)
#include "trace/settings.def"
};

struct environment {
    union {
        struct {
#define SETTING(id, member, ...) uint64_t member;
#include "trace/settings.def"
        };
        uint64_t values[SETTING_COUNT];
    };
};

enum setting_form {
    AS_NUMBER,   /* WORD 100 */
    AS_BYTE,     /* WORD 0xff */
    AS_FLAG,     /* WORD */
    AS_SUFFIX,   /* WORD 100, which may follow on the line of the row before */
    AS_ARGUMENT, /* 0xff, which always follows on the line of the row before */
};

struct setting_row {
    const char *member, *word;
    enum setting_form form;
    const char *what;
    uint64_t most;
};

extern const struct setting_row settings[SETTING_COUNT];

struct trace {
    struct environment environment;
    struct call *calls;
    size_t length;
    size_t capacity;
    uint32_t blocks; /* above every call's block */
    bool is_rep;     /* it was written for the malloc lab's driver */
    /* NULL, or for each call the name that the user gave its block (NULL if none). */
    char **names;
};

#define FOR_EACH_CALL(call_, trace)                                                                \
    for (struct call * (call_) = (trace)->calls;                                                   \
         (size_t)((call_) - (trace)->calls) < (trace)->length; (call_)++)

static inline const char *name_at(const struct trace *trace, size_t index)
{
    return trace->names == NULL ? NULL : trace->names[index];
}

/* A zeroed struct is an empty trace. These end the program if memory runs out. */
void trace_reserve(struct trace *trace, size_t capacity);
void trace_append(struct trace *trace, struct call call);
void trace_copy(struct trace *to, const struct trace *from); /* without the names */
void trace_destroy(struct trace *trace);

/* The names belong to places in the trace, so this comes before any change to its calls. */
void trace_forget_names(struct trace *trace);

/* The gap's calls are left as they were. */
void trace_open_gap(struct trace *trace, size_t at, size_t count);
void trace_erase(struct trace *trace, size_t at, size_t count);

/* Makes a trace sound again after calls were taken out or moved. A call whose block is no longer
   made goes too, or becomes a malloc if it gives a block itself. Then each block has a variable of
   its own, numbered in order of first use. Loops and groups are mended too: see repair_loops. */
void trace_repair(struct trace *trace);

#endif
