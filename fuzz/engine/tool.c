/* The harness without an engine. The heapproof command runs it as one of:
     replay steps|findings [POOL]  a line of JSON for each trace, with or without its steps
     encode FOLDER                 each trace as an engine's input
     cover                         runs each trace in this process, for its coverage profile
     triage RULE FOLDER SECONDS    confirms, shrinks and explains the one trace
   The paths of the traces come on standard input, each ended by a NUL. */
#include "run/guard.h"
#include "run/isolate.h"
#include "trace/raw.h"
#include "trace/read.h"
#include "triage/explain.h"
#include "triage/replay.h"
#include "triage/triage.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COVER_PATIENCE 0.05

static void encode(const struct trace *trace, const char *folder, size_t index)
{
    static uint8_t bytes[RAW_MAX_SIZE];
    char path[PATH_MAX];
    size_t size = raw_encode(trace, bytes, sizeof bytes);
    snprintf(path, sizeof path, "%s/%04zu", folder, index);
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        err(2, "%s", path);
}

static void cover(struct trace *trace, size_t index)
{
    if (index == 0)
        guard_process();
    patience_seconds = COVER_PATIENCE;
    trace->environment.repeat = false;
    run_guarded(trace, QUICK);
}

static void handle(FILE *out, char **arguments, const char *path, size_t index)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (!trace_read(&trace, path, error)) {
        fputs("{\"error\": ", out);
        write_json_text(out, error);
        fputs("}\n", out);
    } else if (strcmp(arguments[0], "replay") == 0) {
        if (arguments[2] != NULL)
            trace.environment.pool_size = strtoull(arguments[2], NULL, 10);
        putc('{', out);
        replay(out, &trace, strcmp(arguments[1], "steps") == 0);
        fputs("}\n", out);
    } else if (strcmp(arguments[0], "encode") == 0) {
        encode(&trace, arguments[1], index);
    } else if (strcmp(arguments[0], "cover") == 0) {
        cover(&trace, index);
    } else {
        triage(out, &trace, rule_named(arguments[1]), arguments[2], strtod(arguments[3], NULL));
    }
    fflush(out);
    trace_destroy(&trace);
}

int main(int count, char **arguments)
{
    if (count < 2)
        errx(2, "this program is run by the heapproof command");
    /* What the target prints must not get into the JSON. */
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (out == NULL || dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) < 0)
        err(2, "standard output");
    mute_allowed_kinds();
    isolation_prepare();

    char *path = NULL;
    size_t capacity = 0;
    for (size_t index = 0; getdelim(&path, &capacity, '\0', stdin) > 0; index++)
        handle(out, arguments + 1, path, index);
    free(path);
    return fclose(out) == 0 ? 0 : 2;
}
