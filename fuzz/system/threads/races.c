#include "system/system.h"

#include "base/array.h"

/* A cell keeps a few recent accesses to one word. Words share cells, and the newest word wins: that
   can miss a race, but never makes one up. */
enum {
    WORD = 8,
    CELLS = 1 << 15,
    ACCESSES_IN_A_CELL = 4,
    FIRST_CHANNELS = 1 << 10,
    LONGEST_CHECKED = 4096
};

/* Two volatile writes race. In all else, a volatile access is taken for an atomic one. */
enum atomicity { PLAIN, VOLATILE_WRITE, ATOMIC };

struct access {
    uint32_t site; /* programs are not position-independent, so it fits */
    uint32_t time;
    uint8_t thread, bytes; /* a bit for each byte of the word; none in an empty place */
    bool writes;
    uint8_t atomicity; /* enum atomicity */
};

struct shadow_cell {
    uintptr_t word;
    uint32_t epoch, next_victim;
    struct access accesses[ACCESSES_IN_A_CELL];
};

struct channel {
    uintptr_t address;
    uint32_t generation;
    struct vector_clock clock; /* cut off after the threads that this build can have */
};

enum { CLOCK_STEP = 4 }; /* widths are multiples of it, for vector instructions */

static size_t channel_bytes(void)
{
    size_t width = round_up(profile.machine.threads + OWN_THREADS, CLOCK_STEP);
    return offsetof(struct channel, clock.of) + width * sizeof(uint32_t);
}

static void widen(struct vector_clock *clock, size_t width)
{
    for (; clock->width < width; clock->width += CLOCK_STEP)
        for (size_t i = 0; i < CLOCK_STEP; i++)
            clock->of[clock->width + i] = 0;
}

static void start_clocks(struct races *races, unsigned count)
{
    for (; races->started < count; races->started++) {
        unsigned thread = races->started;
        races->now[thread].width = races->before_fence[thread].width = 0;
        widen(&races->now[thread], thread + 1);
        races->now[thread].of[thread] = 1;
        races->has_fenced[thread] = false;
    }
}

void races_reset(struct races *races)
{
    if (!has_threads())
        return;
    if (races->cells == NULL)
        races->cells = grow_array(NULL, 0, CELLS, sizeof *races->cells);
    races->generation++;
    races->epoch++;
    races->channel_count = races->started = 0;
    start_clocks(races, 1);
}

static void join(struct vector_clock *restrict to, const struct vector_clock *restrict from)
{
    widen(to, from->width);
    for (size_t first = 0; first < from->width; first += CLOCK_STEP)
        for (size_t i = first; i < first + CLOCK_STEP; i++)
            to->of[i] = (int32_t)from->of[i] > (int32_t)to->of[i] ? from->of[i] : to->of[i];
}

static struct channel *channel_in(char *channels, size_t place)
{
    return (struct channel *)(channels + place * channel_bytes());
}

/* Where it is, or where it would go. */
static struct channel *place_of_channel(struct races *races, uintptr_t address)
{
    for (size_t place = address * UINT64_C(0x9E3779B97F4A7C15) >> 40;; place++) {
        struct channel *channel =
            channel_in(races->channels, place & (races->channel_capacity - 1));
        if (channel->generation != races->generation || channel->address == address)
            return channel;
    }
}

static void grow_channels(struct races *races)
{
    char *old = races->channels;
    size_t count = races->channel_capacity;
    enter_system();
    races->channel_capacity = count == 0 ? FIRST_CHANNELS : 2 * count;
    races->channels = grow_array(NULL, 0, races->channel_capacity, channel_bytes());
    for (size_t i = 0; i < count; i++) {
        const struct channel *channel = channel_in(old, i);
        if (channel->generation == races->generation)
            memcpy(place_of_channel(races, channel->address), channel, channel_bytes());
    }
    free(old);
    leave_system();
}

/* NULL if nothing was ever released there, and it is not to be made. */
static struct vector_clock *channel_at(struct races *races, uintptr_t address, bool makes)
{
    if (2 * races->channel_count >= races->channel_capacity)
        grow_channels(races);
    struct channel *channel = place_of_channel(races, address);
    if (channel->generation == races->generation)
        return &channel->clock;
    if (!makes)
        return NULL;
    channel->address = address;
    channel->generation = races->generation;
    channel->clock.width = 0;
    races->channel_count++;
    return &channel->clock;
}

void order_thread_start(struct system *system, unsigned thread)
{
    struct races *races = &system->races;
    unsigned parent = running_thread(&system->scheduler);
    if (!has_threads())
        return;
    start_clocks(races, thread + 1);
    /* The trace's threads follow only init, and the thread that had their number before. */
    if (thread < profile.machine.threads) {
        const struct vector_clock *init = channel_at(races, (uintptr_t)system, false);
        if (init != NULL)
            join(&races->now[thread], init);
    } else {
        join(&races->now[thread], &races->now[parent]);
        races->now[parent].of[parent]++;
    }
}

static unsigned threads_of_trace(const struct races *races)
{
    return races->started < profile.machine.threads ? races->started : profile.machine.threads;
}

void order_after_all_threads(struct system *system)
{
    struct vector_clock *now = system->races.now;
    for (size_t thread = 1; thread < threads_of_trace(&system->races); thread++) {
        join(&now[0], &now[thread]);
        now[thread].of[thread]++;
    }
}

void order_before_all_threads(struct system *system)
{
    struct vector_clock *now = system->races.now;
    for (size_t thread = 1; thread < threads_of_trace(&system->races); thread++)
        join(&now[thread], &now[0]);
    sync_release(system, system); /* to those that start later */
}

void order_everything(struct races *races)
{
    races->epoch++;
}

void sync_release(struct system *system, const void *channel)
{
    struct races *races = &system->races;
    unsigned thread = running_thread(&system->scheduler);
    if (!has_threads())
        return;
    join(channel_at(races, (uintptr_t)channel, true), &races->now[thread]);
    races->now[thread].of[thread]++;
}

void sync_acquire(struct system *system, const void *channel)
{
    const struct vector_clock *clock =
        has_threads() ? channel_at(&system->races, (uintptr_t)channel, false) : NULL;
    if (clock != NULL)
        join(&system->races.now[running_thread(&system->scheduler)], clock);
}

static __attribute__((noinline)) void note_race(uintptr_t address, struct access now,
                                                struct access earlier)
{
    /* Either access may come second, so the site must not depend on their order. */
    struct verdict *verdict = enter_system()->verdict;
    bool keeps_stacks = verdict->keeps_stacks;
    verdict->keeps_stacks = false;
    struct finding *finding =
        open_finding(verdict, RULE_RACE, (uintptr_t)(mix(now.site) + mix(earlier.site)));
    verdict->keeps_stacks = keeps_stacks;
    if (finding != NULL) {
        finding->bad = (struct bytes){address, 1};
        finding->frames[0] = (void *)(uintptr_t)now.site;
        finding->frames[1] = (void *)(uintptr_t)earlier.site;
        finding->frame_count = 2;
        snprintf(finding->remark, REMARK_SIZE, "its %s is not ordered with another thread's %s",
                 now.writes ? "write" : "read", earlier.writes ? "write" : "read");
    }
    leave_system();
}

static bool may_race(struct access a, struct access b)
{
    return a.atomicity == PLAIN || b.atomicity == PLAIN ||
           (a.atomicity != ATOMIC && b.atomicity != ATOMIC);
}

static void check_word(struct system *system, uintptr_t word, struct access now)
{
    struct races *races = &system->races;
    const struct vector_clock *known = &races->now[now.thread];
    struct shadow_cell *cell =
        &races->cells[(word / WORD ^ word / WORD / CELLS % 64 * 509) % CELLS];
    if (cell->word != word || cell->epoch != races->epoch) {
        *cell = (struct shadow_cell){word, races->epoch, .accesses = {now}};
        return;
    }
    struct access *place = NULL;
    for (struct access *old = cell->accesses; old < cell->accesses + ACCESSES_IN_A_CELL; old++) {
        bool is_ordered = old->thread < known->width && old->time <= known->of[old->thread];
        if (!is_ordered && (old->bytes & now.bytes) != 0 && (old->writes || now.writes) &&
            may_race(*old, now))
            note_race(word + (unsigned)__builtin_ctz(old->bytes & now.bytes), now, *old);
        /* Whatever races with an access that this one covers races with this one too. */
        bool is_covered = is_ordered && (old->bytes & ~now.bytes) == 0 &&
                          now.writes >= old->writes && now.atomicity <= old->atomicity;
        if (is_covered || old->bytes == 0) {
            old->bytes = 0;
            place = old;
        }
    }
    *(place != NULL ? place : &cell->accesses[cell->next_victim++ % ACCESSES_IN_A_CELL]) = now;
}

void note_write(struct system *system, uintptr_t address)
{
    for (struct thread *thread = system->scheduler.paused; thread; thread = thread->next_paused)
        thread->watched_writes += thread->watched == round_down(address, WORD);
}

static void check_bytes(struct system *system, uintptr_t address, size_t size, bool writes,
                        enum atomicity atomicity, uintptr_t site)
{
    unsigned thread = running_thread(&system->scheduler);
    struct access access = {(uint32_t)site,  system->races.now[thread].of[thread],
                            (uint8_t)thread, 0,
                            writes,          atomicity};
    if (writes)
        note_write(system, address);
    if (profile.machine.ignores_races)
        return;
    uintptr_t end = address + (size < LONGEST_CHECKED ? size : LONGEST_CHECKED);
    for (uintptr_t word = round_down(address, WORD); word < end; word += WORD) {
        unsigned from = address > word ? (unsigned)(address - word) : 0,
                 to = end - word < WORD ? (unsigned)(end - word) : WORD;
        access.bytes = (uint8_t)((1U << to) - (1U << from));
        check_word(system, word, access);
    }
}

void plain_access(uintptr_t address, size_t size, bool writes, uintptr_t site)
{
    struct system *system = current_system;
    struct scheduler *scheduler = &system->scheduler;
    const struct thread *self = scheduler->running;
    if (self != NULL && address - self->stack.start < self->stack.size)
        return;
    if (system->environment.plain_points)
        scheduling_point_at(scheduler, site, writes ? "before the write" : "before the read",
                            address);
    check_bytes(system, address, size, writes, PLAIN, site);
}

static bool acquires(int order)
{
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static bool releases(int order)
{
    return order >= __ATOMIC_RELEASE;
}

void atomic_access(uintptr_t address, size_t size, enum atomic_kind kind, int order, uintptr_t site)
{
    struct system *system = current_system;
    struct races *races = &system->races;
    unsigned thread = running_thread(&system->scheduler);
    bool stores = kind & ATOMIC_STORE,
         is_release = stores && (releases(order) || races->has_fenced[thread]);
    struct vector_clock *clock = channel_at(races, address, is_release);
    if (clock != NULL && (kind & ATOMIC_LOAD))
        join(acquires(order) ? &races->now[thread] : &races->before_fence[thread], clock);
    check_bytes(system, address, size, stores, kind == VOLATILE_STORE ? VOLATILE_WRITE : ATOMIC,
                site);
    /* A releasing store takes the place of earlier releases, and an update adds to them. */
    if (is_release && kind != ATOMIC_UPDATE)
        clock->width = 0;
    if (is_release)
        join(clock, releases(order) ? &races->now[thread] : &races->at_fence[thread]);
    races->now[thread].of[thread] += is_release;
}

void atomic_fence(int order)
{
    struct races *races = &current_system->races;
    unsigned thread = running_thread(&current_system->scheduler);
    if (acquires(order))
        join(&races->now[thread], &races->before_fence[thread]);
    if (releases(order)) {
        races->at_fence[thread].width = 0;
        join(&races->at_fence[thread], &races->now[thread]);
        races->has_fenced[thread] = true;
        races->now[thread].of[thread]++;
    }
}
