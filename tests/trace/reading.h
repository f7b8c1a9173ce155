/* Runs the reader and the writer on strings. */
#ifndef TESTS_TRACE_READING_H
#define TESTS_TRACE_READING_H

#include "text_of.h"
#include "trace/read.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* On failure, `error` starts after the path: ":LINE: cause". */
static inline bool read_bytes(struct trace *trace, const void *bytes, size_t size, char *error)
{
    int file = memfd_create("trace", 0);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        err(2, "memfd");
    char path[32];
    size_t path_length = snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool done = trace_read(trace, path, error);
    close(file);
    if (!done && strncmp(error, path, path_length) != 0)
        errx(1, "an error without its path: %s", error);
    if (!done)
        memmove(error, error + path_length, strlen(error + path_length) + 1);
    return done;
}

/* The call that made the block which each call uses, or the call itself. Two traces that agree on
   this differ at most in how their variables are numbered. */
static inline size_t *origins_of(const struct trace *trace)
{
    size_t *origins = calloc(trace->length + 1, sizeof *origins);
    size_t *makers = calloc(trace->blocks + 1, sizeof *makers);
    for (size_t i = 0; i < trace->length; i++) {
        const struct call *call = &trace->calls[i];
        if (creates_block(call) && has_variable(call))
            makers[call->block] = i;
        origins[i] = uses_block(call) && has_variable(call) ? makers[call->block] : i;
    }
    free(makers);
    return origins;
}

static inline bool same_environment(const struct environment *a, const struct environment *b)
{
    return a->pool_size == b->pool_size && a->limit == b->limit &&
           a->pool_offset == b->pool_offset && a->break_offset == b->break_offset &&
           a->dirt == b->dirt && a->contents == b->contents && a->choice == b->choice &&
           a->plain_contents == b->plain_contents && a->spare_slack == b->spare_slack &&
           a->repeat == b->repeat;
}

static inline bool same_line(const struct call *a, const struct call *b)
{
    return a->op == b->op && a->size == b->size && a->extra == b->extra && a->thread == b->thread &&
           a->size_spread == b->size_spread && a->group == b->group && a->pick == b->pick &&
           a->stride == b->stride && a->thread_spread == b->thread_spread;
}

static inline bool same_trace(const struct trace *a, const struct trace *b)
{
    if (a->length != b->length || !same_environment(&a->environment, &b->environment))
        return false;
    size_t *origins_a = origins_of(a), *origins_b = origins_of(b), i = 0;
    while (i < a->length && origins_a[i] == origins_b[i] && same_line(&a->calls[i], &b->calls[i]))
        i++;
    free(origins_a);
    free(origins_b);
    return i == a->length;
}

static inline bool survives_as_text(const struct trace *trace)
{
    struct trace again = {0};
    char error[READ_ERROR_SIZE], *text = text_of(trace);
    bool same = read_bytes(&again, text, strlen(text), error) && same_trace(trace, &again);
    trace_destroy(&again);
    free(text);
    return same;
}

#endif
