/* The harness without an engine. The heapproof command gives it the paths of traces on standard
   input, each ended by a NUL, and as arguments one of the commands in commands.h or of these two. */
#include "base/array.h"
#include "programs/triage/commands.h"
#include "run/budget.h"
#include "run/guard.h"
#include "trace/raw.h"
#include "trace/read.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define COVER_TIMEOUT 0.05

/* encode FOLDER: writes each trace there as an engine's input. */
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

/* cover: runs each trace in this process, for its coverage profile. */
static void cover(struct trial trial, struct trace *trace, size_t index)
{
    if (index == 0)
        guard_process();
    trial.options.timeout = COVER_TIMEOUT;
    trial.options.depth = SAMPLED;
    trace->environment.repeat = trace->environment.whole_pool = trace->environment.costs = false;
    limit_lone_thread(trace);
    run_guarded(trial.run, &trial.options, drive_trace, trace);
}

static void handle(struct json *out, struct trial trial, const char *command, char **words,
                   const char *path, size_t index)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (!trace_read(&trace, path, error))
        json_error(out, error);
    else if (strcmp(command, "encode") == 0)
        encode(&trace, words[0], index);
    else if (strcmp(command, "cover") == 0)
        cover(trial, &trace, index);
    else if (strcmp(command, "replay") == 0)
        replay(out, trial, &trace, words);
    else if (strcmp(command, "worst") == 0)
        shrink_worst_case(out, trial, &trace, words);
    else if (strcmp(command, "evidence") == 0)
        gather_evidence(out, trial, &trace, words);
    else
        triage(out, trial, &trace, words);
    fflush(out->out);
    trace_destroy(&trace);
}

/* The list ends with NULL. */
static char **read_paths(void)
{
    static char **paths;
    for (size_t count = 0, capacity = 0, unused = 0;; count++) {
        RESERVE(paths, capacity, count + 1);
        if (getdelim(&paths[count], &unused, '\0', stdin) <= 0) {
            free(paths[count]);
            paths[count] = NULL;
            return paths;
        }
    }
}

int main(int count, char **arguments)
{
    if (count < 2)
        errx(2, "this program is run by the heapproof command");
    struct json json = json_on_standard_output();
    struct trial trial = trial_create();
    char **paths = read_paths(), *command = arguments[1], **words = arguments + 2;
    if (strcmp(command, "edits") == 0)
        run_with_edits(&json, trial, paths, words);
    else if (strcmp(command, "measure") == 0)
        measure_traces(&json, trial, paths, words);
    else
        for (size_t index = 0; paths[index] != NULL; index++)
            handle(&json, trial, command, words, paths[index], index);
    return fclose(json.out) == 0 ? 0 : 2;
}
