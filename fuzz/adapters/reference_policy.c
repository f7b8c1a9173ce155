/* First, best and worst fit choose the block that a walk over the whole heap would. */
#include "reference.h"

RULES_BEGIN

enum { CANDIDATES = 16 };

/* Ties may go either way, so all blocks that are as good as the best are kept. */
static struct {
    size_t count;
    uintptr_t payloads[CANDIDATES];
} expected;

/* Negative if a block of `size` beats an earlier one of `best`, and 0 for a tie. */
static int against_earlier(size_t size, size_t best)
{
    if (settings.fit == HP_FIRST_FIT)
        return 1;
    int order = (size > best) - (size < best);
    return settings.fit == HP_BEST_FIT ? order : -order;
}

static void predict_choice(size_t wanted)
{
    expected.count = 0;
    if (wanted == 0 || settings.policy_budget <= 0)
        return;
    size_t best = 0;
    for (hp_block b = hp_first_block(&reference_heap); b.state != HP_END;
         b = hp_next_block(&reference_heap, b), settings.policy_budget--) {
        if (b.state != HP_FREE || b.size < wanted)
            continue;
        int order = best == 0 ? -1 : against_earlier(b.size, best);
        if (order < 0) {
            best = b.size;
            expected.count = 0;
        }
        if (order <= 0 && expected.count++ < CANDIDATES)
            expected.payloads[expected.count - 1] = first_header() + b.offset + HEADER;
    }
}

static void check_choice(const void *payload)
{
    bool allowed = expected.count == 0 || expected.count > CANDIDATES;
    for (size_t i = 0; !allowed && i < expected.count; i++)
        allowed = expected.payloads[i] == (uintptr_t)payload;
    expect(allowed, "malloc chose another block than its policy names");
}

void *malloc_by_policy(size_t size, size_t wanted)
{
    predict_choice(wanted);
    void *payload = hp_malloc(&reference_heap, size);
    check_choice(payload);
    if (named_fit == HP_GOOD_FIT && settings.policy_budget <= 0) { /* its searches are slow too */
        settings.fit = HP_GOOD_FIT;
        hp_set_fit(&reference_heap, settings.fit);
    }
    return payload;
}

RULES_END
