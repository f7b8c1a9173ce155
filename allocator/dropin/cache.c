#include "cache.h"

#include <string.h>

enum {
    MOST_FETCHED = 3 * KIB / HP_ALIGN,
    NEAR_LISTS = 3, /* so a medium block is at most a tenth larger than was asked */
    /* libc frees a few blocks after a thread's last destructor. If that began a cache, nothing
     * would empty it. */
    EARLY_FREES = 64,
};

_Thread_local struct cache cache;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static bool is_open(void)
{
    return cache.budgets[FINE].size != 0;
}

static size_t least_budget(enum kind kind)
{
    return (kind == FINE ? 1 : 8) * tuning.least_cache / HP_ALIGN;
}

static void set_budget(enum kind kind, size_t size)
{
    struct budget *budget = &cache.budgets[kind];
    budget->room += (ptrdiff_t)size - (ptrdiff_t)budget->size;
    budget->size = size;
}

static void empty(enum kind kind)
{
    if (kind == FINE) {
        region_give_lists(cache.lists, FIRST_CLASS, CLASSES, cache.resident.home[FINE]);
        memset(cache.fetches, 0, sizeof cache.fetches);
    } else {
        region_give_lists(cache.lists, CLASSES, LISTS, NULL);
    }
    cache.budgets[kind].room = (ptrdiff_t)cache.budgets[kind].size;
}

void cache_empty(void)
{
    empty(FINE);
    empty(COARSE);
}

/* Other destructors may run later. With no budget, their calls go straight to the regions. */
void cache_close(void *unused)
{
    (void)unused;
    set_budget(FINE, 0);
    set_budget(COARSE, 0);
    cache_empty();
    homes_limit_idle(&cache.resident);
    homes_leave(&cache.resident);
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, cache_close) == 0;
}

/* Before the program takes the first 32 keys. Setting a later one allocates, and if the program
 * were doing just that, it would overwrite ours. */
__attribute__((constructor)) static void create_exit_key_once(void)
{
    pthread_once(&exit_key_once, create_exit_key);
}

static void open_cache(void)
{
    if (cache.resident.has_left)
        return;
    create_exit_key_once();
    set_budget(FINE, least_budget(FINE));
    set_budget(COARSE, least_budget(COARSE));
    if (!has_exit_key || pthread_setspecific(exit_key, &cache) != 0)
        cache_close(NULL);
}

void cache_overflow(enum kind kind)
{
    struct budget *budget = &cache.budgets[kind];
    if (is_open()) {
        set_budget(kind, larger(budget->size / 2, least_budget(kind)));
        budget->has_overflowed = true;
    }
    empty(kind);
    homes_limit_idle(&cache.resident);
    if (!is_open() && ++cache.early_frees == EARLY_FREES)
        open_cache();
}

/* Idle threads keep their caches, so the more threads there are, the less each gets. A first burst
 * may be the only one, and gets less as well. */
static void raise_budget(enum kind kind, size_t more)
{
    const struct budget *budget = &cache.budgets[kind];
    unsigned threads = atomic_load_explicit(&homes.residents[kind], memory_order_relaxed);
    size_t most = tuning.most_cache / (budget->has_overflowed ? 1 : 16);
    if (threads > 1)
        most = larger(most / threads, 4 * tuning.least_cache);
    if (kind == COARSE)
        most = smaller(most / 2, tuning.most_cache / 16);
    set_budget(kind, larger(smaller(budget->size + more, most / HP_ALIGN), least_budget(kind)));
}

/* The more often a class runs out, the more it gets. */
static bool fetch(size_t size_class)
{
    size_t wanted = 1 + cache.fetches[size_class] / 2;
    if (wanted * size_class < MOST_FETCHED)
        cache.fetches[size_class] += 1 + cache.fetches[size_class] / 8;
    struct region *home = cache.resident.home[FINE], *lender = cache.resident.lender[FINE];
    struct spare **list = &cache.lists[size_class];
    size_t count = home != NULL ? region_take_spares(home, size_class, wanted, list) : 0;
    if (count == 0 && lender != NULL)
        count = region_lend_spares(lender, size_class, wanted, list);
    cache.budgets[FINE].room -= (ptrdiff_t)(count * size_class);
    raise_budget(FINE, count * size_class);
    homes_limit_idle(&cache.resident);
    return count > 0;
}

/* Medium spares keep the most from merging, so a large region tolerates no more than a small one. */
static bool empty_if_in_the_way(enum kind kind)
{
    size_t extent = kind == FINE ? cache.extents[FINE] + cache.extents[COARSE] : 0;
    if (cached_bytes(&cache.budgets[kind]) <= tolerated_spares(extent))
        return false;
    empty(kind);
    return true;
}

/* Lists that help each other out can be much shorter. */
void *cache_take_elsewhere(size_t size_class)
{
    for (size_t near = size_class + 1; near <= smaller(size_class + size_class / 8, LAST_CLASS);
         near++)
        if (cache.lists[near] != NULL)
            return cache_take(near);
    if (!is_open())
        return NULL;
    return fetch(size_class) || (empty_if_in_the_way(FINE) && fetch(size_class))
               ? cache_take(size_class)
               : NULL;
}

/* The first block of the size's own list may be too small. Any of a later list fits. */
static void *take_listed(size_t size)
{
    size_t own = medium_list(size);
    for (size_t list = own; list < smaller(own + NEAR_LISTS, LISTS); list++)
        if (cache.lists[list] != NULL && region_usable_size(cache.lists[list]) >= size)
            return pop_spare(COARSE, list, region_block_size(cache.lists[list]) / HP_ALIGN);
    return NULL;
}

void *cache_take_medium(size_t size)
{
    struct region *home = cache.resident.home[COARSE], *lender = cache.resident.lender[COARSE];
    bool has_list = size <= LARGEST_MEDIUM;
    void *payload = has_list ? take_listed(size) : NULL;
    if (payload != NULL || home == NULL || size >= least_large())
        return payload;
    if (has_list && is_open())
        raise_budget(COARSE, size / HP_ALIGN);
    payload = region_take_medium(home, size);
    if (payload == NULL && lender != NULL)
        payload = region_take_medium(lender, size);
    if (payload == NULL && empty_if_in_the_way(COARSE))
        payload = region_take_medium(home, size);
    homes_limit_idle(&cache.resident);
    return payload;
}

bool cache_put_medium(void *payload)
{
    size_t usable = region_usable_size(payload);
    if (usable <= LARGEST_SMALL || usable > LARGEST_MEDIUM || !is_open())
        return false;
    push_spare(COARSE, medium_list(usable), payload, region_block_size(payload) / HP_ALIGN);
    return true;
}

void cache_order(struct order *order)
{
    if (!is_open())
        open_cache();
    /* The lists serve no aligned order, and each spare of one keeps a rare address from the next. */
    if (order->kind == COARSE && order->alignment > order->size)
        empty(COARSE);
    homes_take(&cache.resident, order);
    if (order->payload != NULL)
        cache.extents[order->kind] = order->extent;
}

void cache_yield(enum kind kind, size_t needed)
{
    if (cached_bytes(&cache.budgets[kind]) > tuning.least_idle)
        empty_if_in_the_way(kind);
    if (cache.resident.home[kind] != NULL)
        region_yield(cache.resident.home[kind], needed);
}
