#include "cache.h"

#include <string.h>

enum {
    MOST_FETCHED = 3 * KIB / HP_ALIGN,
    /* libc frees a few blocks after a thread's last destructor. If that began a cache, nothing
     * would empty it. */
    EARLY_FREES = 64,
};

_Thread_local struct cache cache;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void set_budget(size_t budget)
{
    cache.room += (ptrdiff_t)budget - (ptrdiff_t)cache.budget;
    cache.budget = budget;
}

static void empty_small(void)
{
    region_give_lists(cache.lists, FIRST_CLASS, CLASSES, cache.resident.home[FINE]);
    cache.room = (ptrdiff_t)cache.budget;
    memset(cache.fetches, 0, sizeof cache.fetches);
}

void cache_empty_medium(void)
{
    region_give_lists(cache.lists, CLASSES, LISTS, NULL);
    cache.medium_room = (ptrdiff_t)(8 * tuning.least_cache);
}

void cache_empty(void)
{
    empty_small();
    cache_empty_medium();
}

/* Other destructors may run later. With no budget, their calls go straight to the regions. */
void cache_close(void *unused)
{
    (void)unused;
    cache.budget = 0;
    cache_empty();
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
    set_budget(tuning.least_cache / HP_ALIGN);
    if (!has_exit_key || pthread_setspecific(exit_key, &cache) != 0)
        cache_close(NULL);
}

void cache_overflow(void)
{
    if (cache.budget != 0) {
        cache.budget = larger(cache.budget / 2, tuning.least_cache / HP_ALIGN);
        cache.has_overflowed = true;
    }
    empty_small();
    if (cache.budget == 0 && ++cache.early_frees == EARLY_FREES)
        open_cache();
}

/* Idle threads keep their caches, so the more threads there are, the less each gets. A first burst
 * may be the only one, and gets less as well. */
static void raise_budget(size_t more)
{
    unsigned threads = atomic_load_explicit(&homes.residents[FINE], memory_order_relaxed);
    size_t most = tuning.most_cache / (cache.has_overflowed ? 1 : 16);
    if (threads > 1)
        most = larger(most / threads, 4 * tuning.least_cache);
    set_budget(smaller(cache.budget + more, most / HP_ALIGN));
}

/* The more often a class runs out, the more it gets. */
static bool fetch(size_t size_class)
{
    size_t wanted = 1 + cache.fetches[size_class] / 2;
    if (wanted * size_class < MOST_FETCHED)
        cache.fetches[size_class] += 1 + cache.fetches[size_class] / 8;
    size_t count =
        region_take_spares(cache.resident.home[FINE], size_class, wanted, &cache.lists[size_class]);
    cache.room -= (ptrdiff_t)(count * size_class);
    raise_budget(count * size_class);
    return count > 0;
}

static bool empty_if_in_the_way(void)
{
    size_t held = (cache.budget - (size_t)cache.room) * HP_ALIGN;
    if (held <= tolerated_spares(cache.extents[FINE] + cache.extents[COARSE]))
        return false;
    empty_small();
    return true;
}

/* Lists that help each other out can be much shorter. */
void *cache_take_elsewhere(size_t size_class)
{
    for (size_t near = size_class + 1; near <= smaller(size_class + size_class / 8, LAST_CLASS);
         near++)
        if (cache.lists[near] != NULL)
            return cache_take(near);
    if (cache.budget == 0 || cache.resident.home[FINE] == NULL)
        return NULL;
    return fetch(size_class) || (empty_if_in_the_way() && fetch(size_class))
               ? cache_take(size_class)
               : NULL;
}

void cache_order(enum kind kind, struct order *order)
{
    if (cache.budget == 0)
        open_cache();
    homes_take(&cache.resident, kind, order);
    if (order->payload != NULL)
        cache.extents[kind] = order->extent;
}

void cache_yield(enum kind kind)
{
    if (kind == FINE && (cache.budget - (size_t)cache.room) * HP_ALIGN > tuning.least_idle)
        empty_if_in_the_way();
    if (cache.resident.home[kind] != NULL)
        region_yield(cache.resident.home[kind]);
}
