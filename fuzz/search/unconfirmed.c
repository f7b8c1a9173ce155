#include "search/unconfirmed.h"

#include "base/random.h"
#include "search/aborting.h"
#include "target/target.h"
#include "trace/raw.h"
#include "trace/write.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { SIGNATURES = 1 << 14, BACKOFF = 16, NOTE_SIGHTINGS = 16 };

static struct sighting {
    uint32_t signature;
    uint64_t count, next_saved;
    size_t fewest_calls;
} sightings[SIGNATURES];

static struct sigaction crash_handler;

void keep_crash_handler(void)
{
    sigaction(SIGABRT, NULL, &crash_handler);
}

static void abort_with(const struct finding *finding)
{
    fprintf(stderr,
            "\n%s: %s: %s\nheapproof replay explains the crash file, given this build's target\n",
            kind_names[rules[finding->rule].kind], finding_headline(finding), finding->remark);
    sigaction(SIGABRT, &crash_handler, NULL);
    abort_with_own_stack(finding);
}

/* A hash of what is known of the finding's cause before it is shrunk. */
static uint32_t signature_of(const struct finding *finding)
{
    const struct call *call = &finding->context.call;
    uint64_t oddity = (call->size == 0) + 2 * (call->size > HUGE_SIZE) +
                      4 * (call->size > SIZE_MAX / 4) + 8 * (call->extra > HUGE_SIZE) +
                      16 * passes_null(call);
    uint64_t action = finding->context.phase == REPEATING || finding->rule == RULE_RACE
                          ? 0
                          : oddity << 8 | call->op;
    return mix(mix(finding->site) ^ action << 8 ^ finding->rule);
}

/* Two signatures share a count only once the table is full. */
static struct sighting *sighting_of(uint32_t signature)
{
    struct sighting *seen = NULL;
    for (uint32_t i = 0; i < SIGNATURES; i++) {
        seen = &sightings[(signature + i) % SIGNATURES];
        if (seen->count == 0 || seen->signature == signature)
            break;
    }
    seen->signature = signature;
    return seen;
}

/* A known signature is saved again at growing intervals, since another bug may share it, and
   whenever the input is much shorter. */
static bool is_worth_saving(struct sighting *seen, size_t calls)
{
    if (seen->count < seen->next_saved && calls >= seen->fewest_calls / 4)
        return false;
    seen->next_saved = seen->count * BACKOFF;
    if (seen->count == 1 || calls < seen->fewest_calls)
        seen->fewest_calls = calls;
    return true;
}

/* With the prefix of --from, a trace is too long for the raw format. */
static void write_input(FILE *file, const struct trace *trace)
{
    static uint8_t bytes[RAW_MAX_SIZE];
    static struct trace sound;
    if (trace->length <= RAW_MAX_CALLS && trace->blocks <= RAW_MAX_BLOCKS) {
        fwrite(bytes, 1, raw_encode(trace, bytes, sizeof bytes), file);
        return;
    }
    trace_copy(&sound, trace);
    trace_repair(&sound);
    write_trace(file, &sound);
}

static bool write_whole(const char *path, const struct trace *trace)
{
    char partial[PATH_MAX + 16];
    snprintf(partial, sizeof partial, "%s.partial", path);
    FILE *file = fopen(partial, "we");
    if (file == NULL)
        return false;
    write_input(file, trace);
    if ((ferror(file) | fclose(file)) != 0 || rename(partial, path) != 0) {
        unlink(partial);
        return false;
    }
    return true;
}

/* A replay counts other work than the engine does, so it is told the line at which to stop. */
static uint64_t last_line(const struct outcome *outcome, const struct finding *finding)
{
    const struct finding *last = &outcome->findings[outcome->finding_count - 1];
    /* The hang is saved on its own, and would take seconds in each replay of an earlier finding. */
    if (rules[last->rule].kind == KIND_HANG && finding->position.lines < last->position.lines &&
        !has_threads())
        return last->position.lines - 1;
    if (outcome->stopped_after != 0 || outcome->finished)
        return outcome->stopped_after;
    return outcome->position.lines + MAX_THREADS;
}

static struct trace as_it_ran(const struct trace *trace, const struct outcome *outcome,
                              const struct finding *finding)
{
    struct trace ran = *trace;
    if (!trace->environment.repeat || finding->context.phase == REPEATING)
        ran.environment.budget = 0;
    if (!trace->environment.repeat && !trace->environment.whole_pool)
        ran.environment.stop_after = last_line(outcome, finding);
    return ran;
}

void save_unconfirmed(uint64_t *muted, uint64_t *saved, const struct trace *trace,
                      const struct outcome *outcome, const struct finding *finding)
{
    uint32_t signature = signature_of(finding);
    struct sighting *seen = sighting_of(signature);
    if (seen->count++ == NOTE_SIGHTINGS && !rule_counts(finding->rule))
        *muted |= rule_bit(finding->rule);
    if (stands_alone() && rule_counts(finding->rule))
        abort_with(finding);
    size_t calls = finding->context.phase == REPEATING ? trace->length : finding->context.number;
    if (stands_alone() || !is_worth_saving(seen, calls) || (*saved & rule_bit(finding->rule)))
        return;

    const char *folder = getenv("HEAPPROOF_UNCONFIRMED");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%" PRIu32 ".%zu.%d-%" PRIu64 ".raw", folder,
             rules[finding->rule].name, signature, calls, getpid(), seen->count);
    struct trace ran = as_it_ran(trace, outcome, finding);
    if (write_whole(path, &ran))
        *saved |= rule_bit(finding->rule);
    else
        seen->next_saved = 0; /* the disk may have room by its next sighting */
}
