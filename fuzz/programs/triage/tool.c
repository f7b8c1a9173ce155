/* The harness without an engine. The heapproof command runs it as one of:
     replay steps|findings [POOL]  a line of JSON for each trace, with or without its steps
     encode FOLDER                 each trace as an engine's input
     cover                         runs each trace in this process, for its coverage profile
     triage RULE FOLDER SECONDS [SITE...]
                                   confirms, shrinks and explains the one trace; where it breaks
                                   the rule at several sites, it takes one that is not listed
     evidence RULE                 in a watched build, what is written before the trace breaks it
     edits MODE SECONDS EDIT...    in a build with edits, how each trace ends with each of them
     measure LIMITS                the costs of each trace; the four limits are those of measure.h
     worst LIMITS COST SECONDS     shrinks the one trace while it keeps that cost
   The paths of the traces come on standard input, each ended by a NUL. */
#include "programs/triage/edited.h"
#include "programs/triage/evidence.h"
#include "programs/triage/measure.h"
#include "programs/triage/replay.h"
#include "programs/triage/triage.h"
#include "run/guard.h"
#include "trace/raw.h"
#include "trace/read.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COVER_TIMEOUT 0.05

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

static void cover(struct trial trial, struct trace *trace, size_t index)
{
    if (index == 0)
        guard_process();
    trial.options.timeout = COVER_TIMEOUT;
    trial.options.depth = SAMPLED;
    trace->environment.repeat = trace->environment.whole_pool = trace->environment.costs = false;
    run_guarded(trial.run, &trial.options, drive_trace, trace);
}

static struct measure_limits limits_in(char **words)
{
    return (struct measure_limits){strtoull(words[0], NULL, 10), strtoull(words[1], NULL, 10),
                                   strtoull(words[2], NULL, 10), strtoull(words[3], NULL, 10)};
}

static void handle(struct json *out, struct trial trial, char **arguments, const char *path,
                   size_t index)
{
    struct trace trace = {0};
    char error[READ_ERROR_SIZE];
    if (!trace_read(&trace, path, error)) {
        json_error(out, error);
    } else if (strcmp(arguments[0], "replay") == 0) {
        if (arguments[2] != NULL)
            trace.environment.pool_size = strtoull(arguments[2], NULL, 10);
        replay(out, trial, &trace, strcmp(arguments[1], "steps") == 0);
    } else if (strcmp(arguments[0], "encode") == 0) {
        encode(&trace, arguments[1], index);
    } else if (strcmp(arguments[0], "cover") == 0) {
        cover(trial, &trace, index);
    } else if (strcmp(arguments[0], "measure") == 0) {
        measure_trace(out, trial, &trace, limits_in(arguments + 1));
    } else if (strcmp(arguments[0], "worst") == 0) {
        shrink_worst_case(out, trial, &trace, limits_in(arguments + 1), arguments[5],
                          strtod(arguments[6], NULL));
    } else if (strcmp(arguments[0], "evidence") == 0) {
        gather_evidence(out, trial, &trace, rule_named(arguments[1]));
    } else {
        /* The engine samples large blocks, so filling them takes more memory than it needed. */
        trial.options.limits_memory_per_call = !is_plain_trace(&trace);
        triage(out, trial, &trace, (struct suspicion){rule_named(arguments[1]), arguments + 4},
               arguments[2], strtod(arguments[3], NULL));
    }
    fflush(out->out);
    trace_destroy(&trace);
}

int main(int count, char **arguments)
{
    if (count < 2)
        errx(2, "this program is run by the heapproof command");
    struct json json = json_on_standard_output();
    struct trial trial = trial_create();
    if (strcmp(arguments[1], "edits") == 0)
        run_with_edits(&json, trial, arguments + 2); /* it reads all the paths */

    char *path = NULL;
    size_t capacity = 0;
    for (size_t index = 0; getdelim(&path, &capacity, '\0', stdin) > 0; index++)
        handle(&json, trial, arguments + 1, path, index);
    free(path);
    return fclose(json.out) == 0 ? 0 : 2;
}
