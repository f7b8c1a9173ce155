#include "idle.h"

#include "../heap/bins.h"

/* hp_trim gives back only the top. The other free blocks keep their headers and links. */
bool idle_give_back(struct idle *idle, hp_heap *heap, struct space *space, size_t least)
{
    uintptr_t old_end = space->mapped_end;
    hp_trim(heap);
    bool released = space->mapped_end < old_end;
    *idle = (struct idle){.allowance = idle->allowance};
    for (uint32_t bin = bin_for((uint32_t)least / CELL); bin < HP_BINS; bin++) {
        for (block b = heap->bins[bin]; b != NO_BLOCK; b = links(heap, b)->word[NEXT]) {
            uintptr_t end = (uintptr_t)header(heap, block_after(heap, b));
            released |= space_discard(space, (uintptr_t)(links(heap, b) + 1), end);
            idle->discarded += (size_t)cells_in(heap, b) * CELL;
            idle->holes += cells_in(heap, b) >= tuning.least_hole / CELL;
        }
    }
    return released;
}

/* A program that takes again what it gave back may keep more next time, unless it swings by more
 * than could ever be kept. */
void idle_shed(struct idle *idle, hp_heap *heap, struct space *space)
{
    if (idle->regained > tuning.most_idle)
        idle->allowance = tuning.least_idle;
    else if (idle->regained > idle->allowance / 2)
        idle->allowance = 2 * smaller(idle->bytes, tuning.most_idle / 2);
    idle_give_back(idle, heap, space, tuning.least_hole);
}
