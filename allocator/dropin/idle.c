#include "idle.h"

#include "../heap/bins.h"

struct idle_totals idle_totals;

void idle_add_to_totals(struct idle *idle)
{
    ptrdiff_t change = idle_surplus(idle) - idle->counted_surplus;
    idle->counted_surplus += change;
    idle_totals.surplus += change;
    if (!idle->is_holding && idle_kept(idle) > tuning.least_idle / 4) {
        idle->is_holding = true;
        idle_totals.holding++;
    }
}

void idle_expire(struct idle *idle)
{
    idle_totals.holding -= idle->is_holding;
    idle->is_holding = false;
    idle->returned = 0;
}

/* hp_trim gives back only the top. The other free blocks keep their headers and links. */
bool idle_give_back(struct idle *idle, hp_heap *heap, struct space *space, size_t least)
{
    uintptr_t old_end = space->mapped_end;
    hp_trim(heap);
    bool released = space->mapped_end < old_end;
    idle->returned += idle->bytes;
    idle->bytes = idle->holes = 0;
    idle_update_totals(idle);
    for (uint32_t bin = bin_for((uint32_t)least / CELL); bin < HP_BINS; bin++) {
        for (block b = heap->bins[bin]; b != NO_BLOCK; b = next_in_bin(heap, b)) {
            uintptr_t end = (uintptr_t)header(heap, block_after(heap, b));
            released |= space_discard(space, (uintptr_t)(links(heap, b) + 1), end);
            idle->holes += cells_in(heap, b) >= tuning.least_hole / CELL;
        }
    }
    return released;
}
