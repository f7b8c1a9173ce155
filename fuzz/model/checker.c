#include "model/checker.h"

#include "model/attempt.h"

#include <inttypes.h>

/* A checker that takes this long is not linear, and would look hung on a larger heap. */
enum { SLOW_CHECK = 1 << 24, SLOW_CHECK_PER_BLOCK = 2048, TIMED_FROM_BLOCKS = 256 };

static size_t ask_count(struct model *model, size_t (*count)(void))
{
    enum phase phase = context.phase;
    context.phase = IN_CHECKER;
    enter_target(model->system);
    size_t bytes = count();
    return_from_target(model);
    context.phase = phase;
    return bytes;
}

int64_t counted_bytes(struct model *model)
{
    if (memory_held(model) > profile.largest_count)
        return 0;
    if (target.bytes_in_use != NULL)
        return (int64_t)ask_count(model, target.bytes_in_use);
    if (target.bytes_free == NULL)
        return 0;
    return (int64_t)memory_held(model) - (int64_t)ask_count(model, target.bytes_free);
}

/* Returns the count, or `absent` if there is none. */
static uint64_t check_count(struct model *model, size_t (*count)(void), const char *name,
                            uint64_t least, uint64_t most, uint64_t absent)
{
    if (count == NULL)
        return absent;
    uint64_t bytes = ask_count(model, count);
    /* Several allocators have a mallinfo2 that counts only in a build for statistics. */
    if (bytes == 0 && profile.counts_by_mallinfo)
        return absent;
    if (bytes < least || bytes > most)
        note(model->verdict, RULE_WRONG_COUNT, NO_BYTES,
             "%s is %" PRIu64 ", but must be at %s %" PRIu64, name, bytes,
             bytes < least ? "least" : "most", bytes < least ? least : most);
    return bytes;
}

static void check_counts(struct model *model)
{
    const struct system *system = model->system;
    /* glibc counts what someone else took with sbrk as a block in use. */
    uint64_t besides = system->statics.size + (system->brk.own_from - system->brk.start);
    uint64_t held = system->grants.counts.held + besides;
    uint64_t most_held = system->grants.counts.most_held + besides;
    uint64_t peak = model->most_live_bytes, live = model->live_bytes;
    if (most_held > profile.largest_count)
        return;
    /* dlmalloc's mallinfo has mapped blocks in both of the members that are added up. */
    uint64_t in_use = check_count(model, target.bytes_in_use, "the count in use", live,
                                  profile.counts_by_mallinfo ? 2 * held : held, 0);
    uint64_t spare = check_count(model, target.bytes_free, "the count of free bytes", 0,
                                 held - live, UINT64_MAX);
    check_count(model, target.peak_bytes, "the peak",
                in_use > peak && in_use <= held ? in_use : peak, most_held, 0);
    check_count(model, target.least_free, "the low-water mark", 0,
                spare < most_held - peak ? spare : most_held - peak, 0);
}

static void check_structure(struct model *model)
{
    size_t blocks = model->verdict->outcome->most_live;
    uint64_t before = blocks > TIMED_FROM_BLOCKS ? work_done() : 0;
    enum phase phase = context.phase;
    context.phase = IN_CHECKER;
    enter_target(model->system);
    bool is_sound = target.check();
    return_from_target(model);
    context.phase = phase;
    uint64_t work = blocks > TIMED_FROM_BLOCKS ? work_done() - before : 0;
    model->skips_checker = !is_sound || (work > SLOW_CHECK && work / blocks > SLOW_CHECK_PER_BLOCK);
    if (!is_sound)
        note(model->verdict, RULE_CHECKER, NO_BYTES, "the checker returned false");
}

void run_checker(struct model *model)
{
    if (model->was_destroyed)
        return;
    if (target.check != NULL && !model->skips_checker)
        check_structure(model);
    if (!model->was_misused)
        check_counts(model);
}
