#include "space.h"

#define HUGE_PAGE (2 * MIB)

struct marked marked[SLOTS];
_Atomic size_t space_total;
uintptr_t next_slot;

static size_t slots_tried;

static uintptr_t first_page_of_marks(const struct space *space, enum kind kind)
{
    return round_down((uintptr_t)mark_of(kind, space->start), page_size());
}

static enum outcome map_table_up_to(struct space *space, enum kind kind, uintptr_t end)
{
    uintptr_t from = space->marks_end[kind];
    enum outcome outcome = end > from ? map_pages_at(from, end - from) : DONE;
    if (outcome == DONE)
        space->marks_end[kind] = larger(from, end);
    return outcome;
}

/* Both tables, since there may be no addresses left when a region is asked for the other kind. The
 * coarse one lies where the fine one would have the marks of the tables themselves. */
static enum outcome map_marks_up_to(struct space *space, uintptr_t end)
{
    size_t step = larger(tuning.least_step / 2, page_size());
    uintptr_t coarse_end = smaller(round_up((uintptr_t)mark_of(COARSE, end), page_size()),
                                   first_page_of_marks(space, FINE));
    enum outcome outcome =
        map_table_up_to(space, FINE, round_up((uintptr_t)mark_of(FINE, end), step));
    if (outcome == DONE)
        outcome = map_table_up_to(space, COARSE, coarse_end);
    if (outcome == DONE) {
        struct marked *range = marked_around(space->start);
        range->start = space->start;
        range->length[COARSE] = larger(range->length[COARSE], end - space->start);
    }
    return outcome;
}

static void set_mapped_end(struct space *space, uintptr_t end)
{
    atomic_fetch_add_explicit(&space_total, end - space->mapped_end, memory_order_relaxed);
    space->mapped_end = end;
}

static bool map_up_to(struct space *space, uintptr_t end)
{
    size_t more = end - space->mapped_end;
    space->shortage = map_pages_at(space->mapped_end, more);
    if (space->shortage != DONE)
        return false;
    space->shortage = map_marks_up_to(space, end);
    if (space->shortage != DONE) {
        unmap_pages(space->mapped_end, more);
        return false;
    }
    /* The kernel joins new pages to the mapping before them only if they get the same advice before
     * they are touched. Otherwise each step would stay a mapping of its own. */
    if (space->has_discarded)
        want_huge_pages(space->mapped_end, more, false);
    set_mapped_end(space, end);
    return true;
}

/* The kernel maps next to the libraries, so half their address is far from anything. It is also
 * random, and passes that on to the regions. */
bool space_open(struct space *space, enum kind kind, size_t first_bytes)
{
    uintptr_t library = (uintptr_t)marked;
    size_t offset =
        round_up(slot_bytes() / FINE_GRAIN + library % (slot_bytes() / 16), page_size());
    if (next_slot == 0)
        next_slot = round_up(library / 2, slot_bytes());
    while (slots_tried < SLOTS) {
        uintptr_t start = next_slot + offset;
        *space =
            (struct space){kind, .start = start, .brk = start + first_bytes, .mapped_end = start};
        uintptr_t fine_marks = space->marks_end[FINE] = first_page_of_marks(space, FINE);
        space->marks_end[COARSE] = first_page_of_marks(space, COARSE);
        bool opened = map_up_to(space, round_up(space->brk, page_size()));
        if (!opened)
            unmap_pages(fine_marks, space->marks_end[FINE] - fine_marks);
        if (space->shortage == NO_MEMORY)
            return false;
        slots_tried++;
        next_slot += slot_bytes();
        if (opened)
            return true;
    }
    return false;
}

/* Small blocks put a header on every page, so huge pages waste only the rest of the last one. That
 * is little in a large region, and sets no new peak in one that was larger before. */
static bool suits_huge_pages(const struct space *space, uintptr_t end)
{
    size_t most_so_far = marked_around(space->start)->length[COARSE];
    return space->kind == FINE &&
           most_so_far >= smaller(tuning.huge_pages_from, round_up(end, HUGE_PAGE) - space->start);
}

/* Steps keep system calls rare, but under a limit the last few pages must not go unused. */
static bool grow(struct space *space, size_t increment)
{
    uintptr_t last = round_down(space->start, slot_bytes()) + slot_bytes() - page_size();
    if (increment > last - space->brk) {
        space->shortage = NO_ROOM;
        return false;
    }
    uintptr_t from = space->mapped_end, needed = round_up(space->brk + increment, page_size());
    bool huge = suits_huge_pages(space, needed);
    size_t step = huge ? HUGE_PAGE : tuning.least_step;
    if (!map_up_to(space, needed + smaller(-needed % step, last - needed)) &&
        !map_up_to(space, needed))
        return false;
    space->has_huge_pages |= huge; /* until the next discard, or the mapping would be split again */
    if (space->has_huge_pages)
        want_huge_pages(from, space->mapped_end - from, true);
    return true;
}

static void discard_marks(const struct space *space, uintptr_t start, uintptr_t end)
{
    for (enum kind kind = FINE; kind < KINDS; kind++)
        if (marked_around(space->start)->length[kind] != 0)
            discard_pages((uintptr_t)mark_of(kind, start - 1) + 1, (uintptr_t)mark_of(kind, end));
}

static bool shrink(struct space *space, size_t decrement)
{
    uintptr_t end = round_up(space->brk - decrement, page_size());
    if (!unmap_pages(end, space->mapped_end - end))
        return false;
    discard_marks(space, end, space->mapped_end);
    set_mapped_end(space, end);
    return true;
}

void *space_move_break(void *context, intptr_t increment)
{
    struct space *space = context;
    uintptr_t old = space->brk;
    if (increment < 0 && !shrink(space, (size_t)-increment))
        return NULL;
    if (increment > (intptr_t)smaller(space->mapped_end - old, INTPTR_MAX) &&
        !grow(space, (size_t)increment))
        return NULL;
    space->brk += (uintptr_t)increment;
    return (void *)old;
}

bool space_discard(struct space *space, uintptr_t start, uintptr_t end)
{
    /* Or the kernel would by and by fill the discarded pages again, to make huge ones. Many
     * kernels make them unasked. */
    if (space->has_huge_pages || !space->has_discarded)
        want_huge_pages(space->start, space->mapped_end - space->start, false);
    space->has_huge_pages = false;
    space->has_discarded = true;
    discard_marks(space, start, end);
    return discard_pages(start, end);
}
