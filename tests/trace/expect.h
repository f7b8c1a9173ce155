/* Assertions on what a file reads as. */
#ifndef TESTS_TRACE_EXPECT_H
#define TESTS_TRACE_EXPECT_H

#include "reading.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static inline struct trace must_read(const char *text)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (!read_bytes(&trace, text, strlen(text), error))
        fail_msg("%s\nwas refused with %s", text, error);
    return trace;
}

static inline void expect_reads_as(const char *text, const char *clean)
{
    struct trace trace = must_read(text);
    char *written = text_of(&trace);
    if (strcmp(written, clean) != 0)
        fail_msg("%s\nwas read as\n%sand not as\n%s", text, written, clean);
    free(written);
    trace_destroy(&trace);
}

/* `start` is how the error goes on after the path. */
static inline void expect_bytes_refused(const void *bytes, size_t size, const char *start)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (read_bytes(&trace, bytes, size, error))
        fail_msg("accepted in place of %s", start);
    if (strncmp(error, start, strlen(start)) != 0)
        fail_msg("got %s\nin place of %s", error, start);
    assert_true(trace.length == 0 && trace.calls == NULL && trace.names == NULL);
}

static inline void expect_refused(const char *text, const char *start)
{
    expect_bytes_refused(text, strlen(text), start);
}

#endif
