/* Measures an optimised build of the target on one trace, whose path comes on standard input as for
   triage/tool.c. Writes one line of JSON, and leaves out what it could not measure. */
#include "base/json.h"
#include "programs/compare/footprint.h"
#include "programs/compare/timing.h"

#include <err.h>
#include <limits.h>
#include <unistd.h>

static void write_numbers(struct json *out, const char *name, const size_t *numbers, size_t count)
{
    json_open(out, name, '[');
    for (size_t i = 0; i < count; i++)
        json_number(out, NULL, numbers[i]);
    json_close(out, ']');
}

static void write_summary(struct json *out, const struct observation *seen)
{
    const struct workload *workload = seen->workload;
    json_number(out, "calls", workload->length);
    json_number(out, "left_out", workload->left_out);
    json_number(out, "peak_payload", workload->peak_payload);
    json_number(out, "peak_call", workload->peak_step + 1);
    json_number(out, "pool", has_memory(MEMORY_POOL) ? seen->environment.pool_size : 0);
    json_open(out, "lacks", '[');
    for (size_t op = 0; op < OP_COUNT; op++)
        if (workload->fallbacks >> op & 1)
            json_text(out, NULL, operations[op].word);
    json_close(out, ']');
}

static void write_fault(struct json *out, const struct outcome *outcome)
{
    const struct finding *last = &outcome->findings[outcome->finding_count] - 1;
    if (outcome->cut != NOT_CUT) {
        json_text(out, "cut_short", cut_names[outcome->cut]);
    } else {
        bool is_known = outcome->finding_count > 0;
        json_text(out, "kind", kind_names[is_known ? rules[last->rule].kind : KIND_CRASH]);
        json_text(out, "fault", is_known ? finding_headline(last) : "the process ended");
    }
}

static void write_footprint(struct json *out, const struct observation *seen)
{
    static struct footprint found;
    measure_footprint(seen, &found);
    json_number(out, "source_calls", seen->source_calls);
    json_number(out, "footprint", found.peak);
    json_number(out, "by_use", found.is_by_use);
    if (found.knows_rooms)
        json_number(out, "rooms", found.rooms);
    write_numbers(out, "payloads", found.payloads, found.points);
    write_numbers(out, "footprints", found.footprints, found.points);
    json_number(out, "mapped", found.mapped_bytes);
    json_number(out, "cell_bytes", found.cell_bytes);
    json_open(out, "cells", '[');
    for (size_t i = 0; i * found.cell_bytes < found.mapped_bytes; i++)
        json_pair(out, NULL, found.cells[i].payload, found.cells[i].overhead);
    json_close(out, ']');
}

static void measure(struct json *out, const struct workload *workload)
{
    const struct outcome *outcome = run_create()->outcome;
    const struct observation *seen = observe_workload(workload);
    bool is_complete = outcome->finished && seen->steps_done == workload->length;
    struct timing timing = is_complete ? time_workload(seen) : (struct timing){0};

    json_open(out, NULL, '{');
    write_summary(out, seen);
    if (!outcome->finished || outcome->cut != NOT_CUT) {
        write_fault(out, outcome);
    } else if (!is_complete) {
        json_number(out, "failed_call", seen->steps_done + 1);
        json_number(out, "failed_size", workload->steps[seen->steps_done].size);
    } else if (seen->sees_source) {
        write_footprint(out, seen);
    }
    if (timing.runs > 0) {
        json_real(out, "seconds", timing.seconds);
        json_real(out, "loop_seconds", timing.loop_seconds);
        json_number(out, "runs", timing.runs);
    }
    json_close(out, '}');
}

int main(void)
{
    static char path[PATH_MAX + 1];
    struct json out = json_on_standard_output();
    if (read(STDIN_FILENO, path, PATH_MAX) <= 0)
        errx(2, "this program is run by the heapproof command");
    const struct workload *workload = load_workload(path);
    if (workload->error[0] != '\0')
        json_error(&out, workload->error);
    else
        measure(&out, workload);
    return fclose(out.out) == 0 ? 0 : 2;
}
