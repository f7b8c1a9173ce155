/* Tells the logs of other tools, which hold no trace that can be replayed, from a damaged trace. */
#include "trace/reader.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { LOG_LINES_SEARCHED = 40, LOG_LINE_BYTES = 256 };

static const struct {
    const char *tool, *line;
} log_patterns[] = {
    {"a valgrind", "==[0-9]*== *"},
    {"a valgrind", "--[0-9]*-- *"},
    {"a valgrind", "time_unit: *"}, /* massif's */
    {"a valgrind", "*\"dhatFileVersion\"*"},
    {"a valgrind", "<valgrindoutput>*"},
    {"an ltrace", "*(*) *= 0x*"},
    {"an ltrace", "*(*) *= <void>*"},
    {"an ltrace", "*+++ exited (*"},
    {"an ltrace", "% time *usecs/call*"},
    {"a heaptrack", "v [0-9][0-9a-f][0-9a-f][0-9a-f][0-9a-f] [0-9]*"},
};

static bool is_compressed(const struct reader *reader)
{
    return reader->filled >= 4 && (memcmp(reader->buffer, "\x1f\x8b", 2) == 0 ||
                                   memcmp(reader->buffer, "\x28\xb5\x2f\xfd", 4) == 0);
}

const char *tool_of_log(const struct reader *reader)
{
    if (is_compressed(reader))
        return fnmatch("*heaptrack*", reader->path, 0) == 0 ? "a heaptrack" : NULL;
    const char *at = (const char *)reader->buffer, *end = at + reader->filled;
    /* The program's own output may come first. Lines that were read as a trace do not count. */
    for (uint32_t number = 1; number <= LOG_LINES_SEARCHED && at < end; number++) {
        const char *next = memchr(at, '\n', (size_t)(end - at));
        int length = (int)((next != NULL ? next : end) - at);
        char line[LOG_LINE_BYTES];
        snprintf(line, sizeof line, "%.*s", length, at);
        for (size_t i = 0; i < sizeof log_patterns / sizeof *log_patterns; i++)
            if (number >= reader->line && *line != '#' && !fnmatch(log_patterns[i].line, line, 0))
                return log_patterns[i].tool;
        at = next != NULL ? next + 1 : end;
    }
    return NULL;
}
