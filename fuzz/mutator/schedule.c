#include "mutator/schedule.h"

#include "mutator/mutate.h"
#include "target/target.h"

/* Short inputs find most of what they will within this much work, and then deep ones get more. */
#define SHALLOW_WORK 0x1p29
#define DEEP_AIM 0x1p23

const struct tier tiers[TIERS] = {
    {RUN_PLAIN, 20, 0x1p18, 1},
    {RUN_PLAIN, 23, 0x1p22, 0.3},
    {RUN_LOOPS, 21, 0x1p20, 0.3, 2},
    {RUN_LOOPS, 24, 0x1p22, 0.4, 2},
    {RUN_LOOPS, 26, 0x1.8p24, 0.5, 2},
    {RUN_LOOPS, 28, 0x1p27, 0.6},
    {RUN_LOOPS, 29, 0x1p28, 0.9, 4},
    {RUN_LOOPS, 30, 0x1.8p29, 0.6},
    {MEASURE_COSTS, 21, 0x1p19, 0.2},
    {MEASURE_COSTS, 24, 0x1p22, 0.15},
    {MEASURE_COSTS, 27, 0x1p25, 0.15},
    /* The aim is for one round, and the budget for the rounds of the first measurement. */
    {MEASURE_LOSS, 16, 0x1p15, 0.4},
    {MEASURE_LOSS, 21, 0x1p18, 0.25},
    {CHECK_WHOLE_POOL, 20, 0x1p15, 0.05},
};

static double spent[TIERS];
static size_t latest = TIERS;

/* A seed, or another worker's input, belongs to no tier. Were it the first tier's, short inputs
   would wait until all other tiers had caught up with it. */
void charge_work(uint64_t work)
{
    if (latest < TIERS)
        spent[latest] += (double)work;
    latest = TIERS;
}

/* On threads a loss may need one schedule in thousands, while calls are too slow to go deep. */
static double share_of(const struct tier *tier)
{
    bool has_fixed_heap = has_memory(MEMORY_POOL) || profile.memory == 0;
    if (tier->purpose <= RUN_LOOPS && has_threads())
        return tier->share / (tier->aim > DEEP_AIM ? 8 : 4);
    if (tier->purpose <= RUN_LOOPS)
        return tier->aim > DEEP_AIM && spent[0] > SHALLOW_WORK ? 3 * tier->share : tier->share;
    if (tier->purpose == MEASURE_COSTS)
        return has_threads() ? 0 : tier->share;
    if (profile.may_lose_memory ||
        (tier->purpose == CHECK_WHOLE_POOL && (has_threads() || !has_fixed_heap)))
        return 0;
    return has_threads() ? 2 * tier->share : tier->share;
}

size_t next_tier(void)
{
    double most_owed = 0;
    latest = 0;
    for (size_t i = 1; i < TIERS; i++) {
        double owed = share_of(&tiers[i]) * spent[0] - spent[i] - tiers[i].aim / 2;
        latest = owed > most_owed ? i : latest;
        most_owed = owed > most_owed ? owed : most_owed;
    }
    return latest;
}

size_t tier_of(const struct environment *environment)
{
    size_t first = 0;
    while (environment->costs && tiers[first].purpose != MEASURE_COSTS)
        first++;
    for (size_t i = first; tiers[i].purpose <= (first == 0 ? RUN_LOOPS : MEASURE_COSTS); i++)
        if (tiers[i].budget == environment->budget)
            return i;
    return first;
}
