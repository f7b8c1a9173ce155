/* What a trace does that a platform, or the target's documentation, may rule out. */
#include "programs/triage/explain.h"

#include "programs/triage/shrinking.h"
#include "run/admit.h"

#define TIMEOUT_WITHOUT 0.15

enum { EVEN = 16, ORDINARY_POOL = 4096 };

/* Beside the stimuli. Options of their own rule these out. */
enum { POOL_ADDRESS = 1 << 29, POOL_OF_ODD_SIZE = 1 << 30 };

static unsigned stimuli_of(const struct entry *entry)
{
    const struct call *call = &entry->call;
    if (entry->type != ENTRY_CALL)
        return entry->type == MEMORY_REFUSED ? STIMULUS_REFUSAL : 0;
    if (call->op == OP_JUMP)
        return STIMULUS_JUMP | (call->size % EVEN != 0 ? STIMULUS_ODD_BREAK : 0);
    return stimuli_of_call(call);
}

static unsigned stimuli_of_line(const struct call *call)
{
    return call->op == OP_REFUSE ? STIMULUS_REFUSAL
                                 : stimuli_of(&(struct entry){ENTRY_CALL, .call = *call});
}

static unsigned stimuli_of_environment(struct environment environment)
{
    admit_environment(&environment);
    uint64_t pool = environment.pool_size;
    return (environment.break_offset % EVEN != 0 ? STIMULUS_ODD_BREAK : 0) |
           (pool > HUGE_SIZE ? STIMULUS_HUGE : 0) | (environment.dirt != 0 ? STIMULUS_DIRT : 0) |
           (environment.page_shift != 0 ? STIMULUS_LARGE_PAGES : 0) |
           (environment.pool_offset != 0 ? POOL_ADDRESS : 0) |
           (pool != 0 && (pool < ORDINARY_POOL || pool > HUGE_SIZE) ? POOL_OF_ODD_SIZE : 0);
}

static unsigned stimuli_up_to(const struct finding *finding, const struct journal *journal,
                              const struct trace *trace)
{
    unsigned stimuli = stimuli_of_environment(trace->environment);
    for (size_t i = journal_first(journal); i < journal->count; i++)
        if (leads_up_to(journal, journal_at(journal, i), finding))
            stimuli |= stimuli_of(journal_at(journal, i));
    /* The journal does not show what a loop did. */
    if (!is_plain_trace(trace)) {
        stimuli |= trace->environment.limit != 0 ? STIMULUS_REFUSAL : 0;
        FOR_EACH_CALL(call, trace)
            stimuli |= stimuli_of_line(call);
    }
    return stimuli;
}

static void clear_settings_with(unsigned stimulus, struct environment *environment)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        struct environment alone = {0};
        alone.values[i] = environment->values[i];
        if (stimuli_of_environment(alone) & stimulus)
            environment->values[i] = 0;
    }
    if (stimulus == STIMULUS_REFUSAL)
        environment->limit = 0;
}

static void remove_stimulus(unsigned stimulus, struct trace *trace)
{
    size_t kept = 0;
    clear_settings_with(stimulus, &trace->environment);
    if (stimulus == STIMULUS_ZERO)
        raise_zero_sizes(trace);
    FOR_EACH_CALL(call, trace)
        if (!(stimuli_of_line(call) & stimulus))
            trace->calls[kept++] = *call;
    trace->length = kept;
    trace_repair(trace);
}

static void rerun_without(unsigned stimulus, struct trial trial, const struct trace *trace,
                          struct rerun *rerun)
{
    static struct journal *journal;
    struct trace plainer = {0};
    trial.journal = journal = journal != NULL ? journal : journal_create();
    trace_copy(&plainer, trace);
    remove_stimulus(stimulus, &plainer);
    run_recorded(&trial, &plainer);
    rerun->is_done = true;
    FOR_EACH_FINDING(f, trial.run->outcome)
        if (!(stimuli_up_to(f, journal, &plainer) & stimulus))
            rerun->causes[rerun->count++] = (struct cause){.rule = f->rule, .site = f->site};
    trace_destroy(&plainer);
}

/* The same fault may well show at another line then, or under another rule. */
static bool shows_the_like(const struct rerun *rerun, const struct finding *finding)
{
    for (const struct cause *each = rerun->causes; each < rerun->causes + rerun->count; each++)
        if ((each->rule == finding->rule && each->site == finding->site) ||
            (rules[each->rule].severity == FATAL && rule_has(finding->rule, DAMAGE)))
            return true;
    return false;
}

void explain_needs(struct json *out, const struct trial *trial, const struct trace *trace,
                   const struct finding *finding, struct reruns *reruns)
{
    static const struct {
        unsigned bit;
        const char *word;
    } needs[NEED_COUNT] = {
#define STIMULUS(id, word, ...) {STIMULUS_##id, word},
#include "target/stimuli.def"
        {POOL_ADDRESS, "pool-address"},
        {POOL_OF_ODD_SIZE, "pool-size"},
    };
    unsigned present = stimuli_up_to(finding, trial->journal, trace);
    struct trial other = *trial;
    other.options.timeout = rules[finding->rule].kind == KIND_HANG ? TIMEOUT_WITHOUT : HANG_SECONDS;
    json_open(out, "needs", '[');
    for (size_t i = 0; i < NEED_COUNT; i++) {
        if (!(present & needs[i].bit))
            continue;
        if (!reruns->without[i].is_done)
            rerun_without(needs[i].bit, other, trace, &reruns->without[i]);
        if (!shows_the_like(&reruns->without[i], finding))
            json_text(out, NULL, needs[i].word);
    }
    json_close(out, ']');
}
