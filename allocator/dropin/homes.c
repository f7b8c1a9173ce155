#include "homes.h"

/* With more threads than that, they share regions. */
enum { REGIONS_PER_PROCESSOR = 8 };

struct homes homes = {.lock = UNLOCKED};

static void count_resident(const struct resident *resident, enum kind kind, int change)
{
    struct region *home = resident->home[kind];
    if (home == NULL || resident->has_left)
        return;
    home->residents += (unsigned)change;
    homes.residents[kind] += (unsigned)change;
    if (home->residents == 0)
        region_vacate(home);
}

static bool serves(struct region *region, struct order *order)
{
    if (region != NULL)
        region_take(region, order);
    return order->payload != NULL;
}

/* Tries the regions that have from `fewest` to `most` residents, the emptiest first. */
static struct region *try_regions(enum kind kind, struct order *order, unsigned fewest,
                                  unsigned most)
{
    for (unsigned residents = fewest; residents <= most; residents++)
        for (struct region *region = homes.first; region != NULL; region = region->next)
            if (region->space.kind == kind && region->residents == residents &&
                serves(region, order))
                return region;
    return NULL;
}

static struct region *try_new_region(enum kind kind, struct order *order)
{
    struct region *_Atomic *end = &homes.first;
    while (*end != NULL)
        end = &(*end)->next;
    if (!order->refused)
        *end = region_create(kind);
    return serves(*end, order) ? *end : NULL;
}

static struct region *find_home(enum kind kind, struct order *order)
{
    size_t most_homes = smaller(REGIONS_PER_PROCESSOR * processor_count(), tuning.most_homes);
    bool is_crowded = homes.residents[kind] >= most_homes;
    struct region *found = try_regions(kind, order, 0, 0);
    if (found == NULL && !is_crowded)
        found = try_new_region(kind, order);
    if (found == NULL)
        found = try_regions(kind, order, 1, homes.residents[kind]);
    if (found == NULL && is_crowded)
        found = try_new_region(kind, order);
    return found;
}

static void look_elsewhere(struct resident *resident, struct order *order)
{
    enum kind kind = order->kind;
    lock(&homes.lock);
    struct region *found = find_home(kind, order);
    if (found != NULL) {
        if (resident->home[kind] != NULL)
            resident->home[kind]->is_outgrown = true;
        found->is_outgrown = false;
        count_resident(resident, kind, -1);
        resident->home[kind] = found;
        count_resident(resident, kind, +1);
    } else {
        resident->lender[kind] =
            try_regions(other_kind(kind), order, 0, homes.residents[other_kind(kind)]);
    }
    unlock(&homes.lock);
}

/* Other threads' homes are left alone, since two threads would contend for the lock. */
static struct region *best_lender(const struct resident *resident, enum kind kind)
{
    struct region *best = NULL;
    size_t most = 0;
    for (struct region *region = homes.first; region != NULL; region = region->next) {
        bool may_lend = region == resident->home[other_kind(kind)] ||
                        (region->is_outgrown && region != resident->home[kind]);
        size_t lendable = may_lend ? region_lendable(region, kind) : 0;
        if (lendable > most) {
            best = region;
            most = lendable;
        }
    }
    return best;
}

void homes_take(struct resident *resident, struct order *order)
{
    struct region *home = resident->home[order->kind], **lender = &resident->lender[order->kind];
    if (*lender != NULL && (serves(home, order) || serves(*lender, order)))
        return;
    order->may_grow = true;
    if (!serves(home, order))
        look_elsewhere(resident, order);
    else if (order->fresh != 0)
        *lender = best_lender(resident, order->kind);
}

void homes_leave(struct resident *resident)
{
    lock(&homes.lock);
    count_resident(resident, FINE, -1);
    count_resident(resident, COARSE, -1);
    resident->has_left = true;
    unlock(&homes.lock);
}

bool homes_trim(void)
{
    bool released = false;
    lock(&homes.lock);
    for (struct region *region = homes.first; region != NULL; region = region->next)
        released |= region_trim(region);
    unlock(&homes.lock);
    return released;
}

void homes_shed_surplus(void)
{
    lock(&homes.lock);
    for (struct region *region = homes.first; region != NULL; region = region->next)
        if (homes_have_surplus())
            region_shed_surplus(region);
    homes.surplus_left = idle_totals.surplus;
    unlock(&homes.lock);
}

void homes_review_if_due(void)
{
    unsigned now = milliseconds(), last = homes.last_review;
    if (now - last < tuning.review_period ||
        !atomic_compare_exchange_strong(&homes.last_review, &last, now))
        return;
    lock(&homes.lock);
    for (struct region *region = homes.first; region != NULL; region = region->next)
        region_review(region);
    unlock(&homes.lock);
}

void homes_after_fork(const struct resident *survivor)
{
    break_lock(&homes.lock);
    for (struct region *region = homes.first; region != NULL; region = region->next) {
        region->residents = 0;
        if (break_lock(&region->lock))
            region_abandon_heap(region);
    }
    homes.residents[FINE] = homes.residents[COARSE] = 0;
    count_resident(survivor, FINE, +1);
    count_resident(survivor, COARSE, +1);
}
