#include "programs/triage/commands.h"

#include "programs/triage/watch.h"

/* Without the optimiser, the same damage may well show under another rule. */
static const struct finding *finding_like(struct outcome *outcome, enum rule rule)
{
    const struct finding *damage = NULL;
    FOR_EACH_FINDING(f, outcome) {
        if (f->rule == rule)
            return f;
        damage = rule_has(f->rule, DAMAGE) && !outcome->finished ? f : damage;
    }
    return damage;
}

static void write_stores(struct json *out, const struct watch *watch)
{
    size_t count = watch->store_count;
    json_open(out, "stores", '[');
    for (size_t i = count > LATEST_STORES ? count - LATEST_STORES : 0; i < count; i++) {
        const struct store *store = &watch->stores[i % LATEST_STORES];
        json_open(out, NULL, '[');
        json_number(out, NULL, store->site);
        json_number(out, NULL, store->call);
        json_number(out, NULL, store->bytes.start);
        json_number(out, NULL, store->bytes.size);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_number(out, "writer_call", watch->writer_call);
    json_open(out, "writer", '[');
    for (size_t i = 0; i < watch->writer_depth; i++)
        json_number(out, NULL, (uintptr_t)watch->writer[i]);
    json_close(out, ']');
}

void gather_evidence(struct json *out, struct trial trial, struct trace *trace, char **words)
{
    enum rule rule = rule_named(words[0]);
    struct watch *watch = the_watch();
    trace_forget_names(trace);
    trial.options.timeout = WATCHED_TIMEOUT;
    trial.options.budget = WATCHED_BUDGET;
    run_isolated(trial.run, &trial.options, drive_trace, trace);
    const struct finding *finding = finding_like(trial.run->outcome, rule);
    json_open(out, NULL, '{');
    if (finding != NULL) {
        /* Only now is it known which bytes matter. */
        watch->notes_stores = true;
        watch->last_call = finding->context.number;
        watch->bad = finding->bad.size != 0 ? finding->bad.start : 0;
        run_recorded(&trial, trace);
        explain_run(out, trial.journal, trace, finding_like(trial.run->outcome, rule));
        write_stores(out, watch);
    }
    json_close(out, '}');
}
