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
    picker->is_plain = picker->is_after_aba = false;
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

bool note_use(struct picker *picker, uintptr_t site, uintptr_t address)
{
    size_t count = picker->use_count < RECENT_USES ? picker->use_count : RECENT_USES;
    for (struct recent_use *use = picker->uses; use < picker->uses + count; use++)
        if (use->address == address) {
            bool is_elsewhere = use->site != site;
            use->site = site;
            return is_elsewhere && address != 0;
        }
    picker->uses[picker->use_count++ % RECENT_USES] = (struct recent_use){address, site};
    return false;
}

bool is_getting_somewhere(struct picker *picker)
{
    size_t before = picker->uses_at_last_look;
    picker->uses_at_last_look = picker->use_count;
    return picker->use_count > before;
}

void draw_sites_after_aba(struct picker *picker)
{
    picker->is_after_aba = true;
    picker->generation++;
    picker->site_count = 0;
}

/* Atomicity is mostly broken between two uses of one word, such as a load and its store. */
static uint32_t rarity_of_site(struct system *system, bool is_second_use)
{
    if (!is_second_use)
        return 8 * rarity_in(system, 0);
    return system->picker.is_after_aba ? 2 : rarity_in(system, 0) / 2;
}

/* Addresses differ between the engine and the replay, so a site is drawn when it is first met. */
bool is_change_point(struct system *system, uintptr_t site, uintptr_t address)
{
    struct picker *picker = &system->picker;
    bool is_second_use = note_use(picker, site, address);
    if (picker->site_count == KNOWN_SITES)
        return false;
    site = 2 * site + is_second_use;
    struct known_site *known = &picker->sites[site % KNOWN_SITES];
    while (known->generation == picker->generation && known->address != site)
        known++;
    if (known->generation != picker->generation) {
        bool is_drawn = one_in(&picker->random, rarity_of_site(system, is_second_use));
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
