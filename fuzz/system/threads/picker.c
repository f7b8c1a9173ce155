/* PCT (Burckhardt and others, ASPLOS 2010) runs the thread of the highest priority, and lowers that
   priority at a few random change points. Here the trace has a priority too, as if a thread handed
   out its calls. Change points are drawn among places in the code, not among steps, so that a long
   loop does not take them all. */
#include "system/system.h"

/* The seed's low bits say how rare change points are. */
static uint32_t rarity_in(struct system *system, unsigned shift)
{
    return 4U << (system->environment.pct >> shift & 3);
}

static uint32_t low_priority(struct picker *picker)
{
    return 1 + below(&picker->random, TOP_PRIORITY - 1);
}

void picker_reset(struct system *system)
{
    struct picker *picker = &system->picker;
    picker->is_plain = false;
    picker->random.state = system->environment.pct;
    picker->trace_priority = TOP_PRIORITY - 1;
    picker->generation++;
    picker->site_count = 0;
}

void count_trace_step(struct system *system)
{
    struct picker *picker = &system->picker;
    if (system->environment.pct != 0)
        picker->trace_priority =
            one_in(&picker->random, rarity_in(system, 2)) ? low_priority(picker) : TOP_PRIORITY - 1;
}

/* Addresses differ between the engine and the replay, so a site is drawn when it is first met. */
bool is_change_point(struct system *system, uintptr_t site)
{
    struct picker *picker = &system->picker;
    if (picker->is_plain || picker->site_count == KNOWN_SITES)
        return false;
    struct known_site *known = &picker->sites[site % KNOWN_SITES];
    while (known->generation == picker->generation && known->address != site)
        known++;
    if (known->generation != picker->generation) {
        bool is_drawn = one_in(&picker->random, rarity_in(system, 0));
        *known = (struct known_site){site, picker->generation, is_drawn ? 2 : 0};
        picker->site_count++;
    }
    if (known->rarity == 0 || !one_in(&picker->random, known->rarity))
        return false;
    known->rarity++;
    system->scheduler.running->priority = low_priority(picker);
    return true;
}

/* Of two with one priority, the thread that has waited longer goes first. */
static uint64_t rank_of(struct system *system, const struct thread *thread, bool is_wanted)
{
    const struct environment *environment = &system->environment;
    bool has_say = !system->picker.is_plain;
    uint64_t priority = is_wanted && thread->priority != 0;
    if (has_say && environment->seeks_aba && has_changed_back(system, thread))
        priority = TOP_PRIORITY + 1;
    else if (has_say && environment->pct != 0 && !is_own_thread(&system->scheduler, thread))
        priority = thread->priority;
    return priority << 32 | (uint32_t)~thread->last_turn;
}

struct thread *next_thread(struct system *system, struct thread *wanted)
{
    bool is_free = wanted != NULL && !is_in_a_call(wanted);
    if (is_free && system->environment.pct == 0 && system->scheduler.paused == NULL)
        return wanted;
    struct thread *best = is_free ? wanted : NULL;
    uint64_t best_rank = is_free ? (uint64_t)system->picker.trace_priority << 32 : 0;
    FOR_EACH_THREAD(thread, &system->scheduler) {
        uint64_t rank = can_run(system, thread) ? rank_of(system, thread, thread == wanted) : 0;
        if (rank > best_rank) {
            best = thread;
            best_rank = rank;
        }
    }
    return best;
}
