#include "triage/replay.h"

#include "run/isolate.h"
#include "target/target.h"
#include "triage/explain.h"

enum { SHOWN_CALLS = 4096, RUNS_WITH_THREADS = 20 };

void replay(FILE *out, const struct trace *trace, bool with_steps)
{
    /* The journal is slow, and a trace that is not shown needs it only for a finding. */
    bool is_short = trace->length <= SHOWN_CALLS, shown = with_steps && is_short;
    if (!shown)
        run_isolated(trace, THOROUGH);
    if (shown || outcome->finding_count > 0)
        run_recorded(trace);
    for (int runs = RUNS_WITH_THREADS;
         is_short && profile.threads > 1 && runs > 0 && outcome->finding_count == 0; runs--)
        run_recorded(trace);

    struct outcome result = *outcome;
    fprintf(out,
            "\"calls\": %zu, \"blocks\": %zu, \"skipped\": %zu, \"declined\": %d, \"abandoned\": "
            "%d, \"findings\": [",
            result.calls, result.blocks, result.skipped, result.declined, result.abandoned);
    for (size_t i = 0; i < result.finding_count; i++) {
        fputs(i == 0 ? "{" : ", {", out);
        blame_usable_size(trace, &result.findings[i]);
        explain_finding(out, trace, &result.findings[i]);
        putc('}', out);
    }
    putc(']', out);
    if (shown) {
        fputs(", ", out);
        explain_run(out, trace, NULL);
    }
}
