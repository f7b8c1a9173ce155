#include "programs/engine/unconfirmed.h"

#include "base/random.h"
#include "programs/engine/aborting.h"
#include "target/target.h"
#include "trace/raw.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { SIGNATURES = 4096, BACKOFF = 16, NOTE_SIGHTINGS = 16 };

static struct sighting {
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

/* As much of the cause as shows without shrinking. */
static uint32_t signature_of(const struct finding *finding)
{
    const struct call *call = &finding->context.call;
    uint64_t oddity = (call->size == 0) + 2 * (call->size > HUGE_SIZE) +
                      4 * (call->size > SIZE_MAX / 4) + 8 * (call->extra > HUGE_SIZE) +
                      16 * passes_null(call);
    uint64_t action = finding->context.phase == REPEATING || finding->rule == RULE_RACE
                          ? 0
                          : oddity << 8 | call->op;
    return mix(mix(finding->site) ^ action << 8 ^ finding->rule) % SIGNATURES;
}

/* Ever more rarely, since another cause may share the signature; and whenever it is much shorter. */
static bool is_worth_saving(struct sighting *seen, size_t calls)
{
    if (seen->count < seen->next_saved && calls >= seen->fewest_calls / 4)
        return false;
    seen->next_saved = seen->count * BACKOFF;
    if (seen->count == 1 || calls < seen->fewest_calls)
        seen->fewest_calls = calls;
    return true;
}

static bool write_whole(const char *path, const struct trace *trace)
{
    static uint8_t bytes[RAW_MAX_SIZE];
    char partial[PATH_MAX + 16];
    size_t size = raw_encode(trace, bytes, sizeof bytes);
    snprintf(partial, sizeof partial, "%s.partial", path);
    int file = open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    bool complete = file >= 0 && write(file, bytes, size) == (ssize_t)size;
    if (close(file) != 0 || !complete || rename(partial, path) != 0) {
        unlink(partial);
        return false;
    }
    return true;
}

void save_unconfirmed(uint64_t *muted, const struct trace *trace, const struct finding *finding)
{
    uint32_t signature = signature_of(finding);
    struct sighting *seen = &sightings[signature];
    if (seen->count++ == NOTE_SIGHTINGS && !rule_counts(finding->rule))
        *muted |= rule_bit(finding->rule);
    if (stands_alone() && rule_counts(finding->rule))
        abort_with(finding);
    if (stands_alone() || !is_worth_saving(seen, finding->context.number))
        return;

    const char *folder = getenv("HEAPPROOF_UNCONFIRMED");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%" PRIu32 ".%zu.%d-%" PRIu64 ".raw", folder,
             rules[finding->rule].name, signature, finding->context.number, getpid(), seen->count);
    if (!write_whole(path, trace))
        seen->next_saved = 0; /* the disk may have room by its next sighting */
}
