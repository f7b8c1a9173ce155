#include "space.h"

#define HUGE_PAGE (2 * MIB)

struct marked marked[SLOTS];
_Atomic size_t space_total;
uintptr_t next_slot;

static size_t slots_tried;

static uintptr_t mark_address(const struct space *space, uintptr_t address)
{
    return (uintptr_t)mark_of(space->kind, address);
}

static enum outcome map_marks_up_to(struct space *space, uintptr_t end)
{
    uintptr_t from = space->marks_end, to = round_up(mark_address(space, end), page_size());
    enum outcome outcome = to > from ? map_pages_at(from, to - from) : DONE;
    if (outcome == DONE) {
        struct marked *range = marked_around(space->start);
        space->marks_end = larger(from, to);
        range->start = space->start;
        range->length[space->kind] = larger(range->length[space->kind], end - space->start);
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
    set_mapped_end(space, end);
    space->may_get_huge_pages = true; /* many kernels make them unasked */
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
        space->marks_end = round_down(mark_address(space, start), page_size());
        bool opened = map_up_to(space, round_up(space->brk, page_size()));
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
    size_t most_so_far = marked_around(space->start)->length[FINE];
    return most_so_far >= smaller(tuning.huge_pages_from, round_up(end, HUGE_PAGE) - space->start);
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
    if (!map_up_to(space, needed + smaller(-needed % step, last - needed)))
        return map_up_to(space, needed);
    if (huge)
        want_huge_pages(from, space->mapped_end - from, true);
    return true;
}

static void discard_marks(const struct space *space, uintptr_t start, uintptr_t end)
{
    discard_pages(mark_address(space, start - 1) + 1, mark_address(space, end));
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
    /* Or the kernel would by and by fill the discarded pages again, to make huge ones. */
    if (space->may_get_huge_pages)
        want_huge_pages(space->start, space->mapped_end - space->start, false);
    space->may_get_huge_pages = false;
    discard_marks(space, start, end);
    return discard_pages(start, end);
}
