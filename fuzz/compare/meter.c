/* Measures an optimised build of the target on one trace, whose path comes on standard input as for
   engine/tool.c. Writes one line of JSON, and leaves out what it could not measure. */
#include "compare/footprint.h"
#include "compare/timing.h"
#include "run/isolate.h"
#include "run/watchdog.h"
#include "triage/json.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

static void write_numbers(FILE *out, const char *name, const size_t *numbers, size_t count)
{
    fprintf(out, ", \"%s\": [", name);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%zu", i == 0 ? "" : ",", numbers[i]);
    putc(']', out);
}

static void write_summary(FILE *out, const struct observation *seen)
{
    const struct workload *workload = seen->workload;
    fprintf(out,
            "\"calls\": %zu, \"left_out\": %zu, \"peak_payload\": %" PRIu64
            ", \"peak_call\": %zu, \"pool\": %" PRIu64 ", \"lacks\": \"",
            workload->length, workload->left_out, workload->peak_payload, workload->peak_step + 1,
            profile.takes_pool ? seen->environment.pool_size : 0);
    for (enum op op = 0; op < OP_COUNT; op++)
        if (workload->stand_ins >> op & 1)
            fprintf(out, "%s ", op_name(op));
    putc('"', out);
}

static void write_fault(FILE *out)
{
    const struct finding *last = &outcome->findings[outcome->finding_count] - 1;
    if (outcome->cut != NOT_CUT) {
        fprintf(out, ", \"cut_short\": \"%s\"", cut_names[outcome->cut]);
    } else if (outcome->finding_count == 0) {
        fputs(", \"kind\": \"crash\", \"fault\": \"the process ended\"", out);
    } else {
        fprintf(out, ", \"kind\": \"%s\", \"fault\": ", kind_names[rules[last->rule].kind]);
        write_json_text(out, finding_headline(last));
    }
}

static void write_footprint(FILE *out, const struct observation *seen)
{
    static struct footprint found;
    measure_footprint(seen, &found);
    fprintf(out, ", \"source_calls\": %zu, \"footprint\": %zu, \"by_use\": %d", seen->source_calls,
            found.peak, found.is_by_use);
    if (found.knows_rooms)
        fprintf(out, ", \"rooms\": %zu", found.rooms);
    write_numbers(out, "payloads", found.payloads, found.points);
    write_numbers(out, "footprints", found.footprints, found.points);
    fprintf(out, ", \"mapped\": %zu, \"cell_bytes\": %zu, \"cells\": [", found.mapped_bytes,
            found.cell_bytes);
    for (size_t i = 0; i * found.cell_bytes < found.mapped_bytes; i++)
        fprintf(out, "%s[%zu,%zu]", i == 0 ? "" : ",", found.cells[i].payload,
                found.cells[i].overhead);
    putc(']', out);
}

static void measure(int descriptor, const struct workload *workload)
{
    const struct observation *seen = observe_workload(workload);
    bool is_complete = outcome->finished && seen->steps_done == workload->length;
    struct timing timing = is_complete ? time_workload(seen) : (struct timing){0};

    FILE *out = fdopen(descriptor, "w");
    putc('{', out);
    write_summary(out, seen);
    if (!outcome->finished)
        write_fault(out);
    else if (!is_complete && outcome->cut == CUT_DECLINED)
        fputs(", \"declined\": true", out);
    else if (!is_complete)
        fprintf(out, ", \"failed_call\": %zu, \"failed_size\": %zu", seen->steps_done + 1,
                workload->steps[seen->steps_done].size);
    else if (seen->sees_source)
        write_footprint(out, seen);
    if (timing.runs > 0)
        fprintf(out, ", \"seconds\": %g, \"loop_seconds\": %g, \"runs\": %zu", timing.seconds,
                timing.loop_seconds, timing.runs);
    fputs("}\n", out);
    if (fclose(out) != 0)
        err(2, "standard output");
}

int main(void)
{
    static char path[PATH_MAX + 1];
    /* What the target prints must not get into the JSON. */
    int descriptor = dup(STDOUT_FILENO);
    if (read(STDIN_FILENO, path, PATH_MAX) <= 0 ||
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) < 0)
        errx(2, "this program is run by the heapproof command");
    const struct workload *workload = load_workload(path);
    if (workload->error[0] != '\0') {
        FILE *out = fdopen(descriptor, "w");
        fputs("{\"error\": ", out);
        write_json_text(out, workload->error);
        fputs("}\n", out);
        return fclose(out) == 0 ? 0 : 2;
    }
    limits_memory_per_call = true;
    isolation_prepare();
    measure(descriptor, workload);
    return 0;
}
