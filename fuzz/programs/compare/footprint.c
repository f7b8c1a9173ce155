#include "programs/compare/footprint.h"

#include "base/array.h"
#include "model/meter.h"
#include "programs/compare/rooms.h"
#include "system/memory/space.h"

#include <sys/param.h>

struct used_memory {
    struct range_set ranges;
    size_t bytes;
};

static void mark_used(struct used_memory *used, uintptr_t start, uintptr_t end)
{
    used->bytes += mark_as_used(&used->ranges, start, end);
}

/* In the order of their slots. */
static struct placed_block *blocks_at_peak(const struct observation *seen, size_t *count)
{
    const struct workload *workload = seen->workload;
    struct placed_block *blocks = grow_array(NULL, 0, workload->slots, sizeof *blocks);
    for (size_t i = 0; i <= workload->peak_step; i++) {
        const struct step *step = &workload->steps[i];
        size_t asked = step->way == BY_PADDING ? padded_size(step) : step->size;
        blocks[step->slot] = (struct placed_block){seen->answers[i].address, step->size, asked,
                                                   .usable = seen->answers[i].usable};
    }
    *count = 0;
    for (size_t i = 0; i < workload->slots; i++)
        if (blocks[i].address != 0)
            blocks[(*count)++] = blocks[i];
    return blocks;
}

/* `from` and `to` count bytes along the map. */
static void paint(struct footprint *result, size_t from, size_t to, bool is_payload)
{
    for (size_t next; from < to; from = next) {
        struct cell *cell = &result->cells[from / result->cell_bytes];
        next = MIN(to, (from / result->cell_bytes + 1) * result->cell_bytes);
        *(is_payload ? &cell->payload : &cell->overhead) += next - from;
    }
}

static void draw_map(const struct observation *seen, const struct range_set *used,
                     const struct placed_block *block, const struct placed_block *end,
                     struct footprint *result)
{
    struct range_set heap = {0};
    const struct range *r;
    for (r = range_after(used, 0); r != NULL; r = range_after(used, r->end))
        result->mapped_bytes += range_include(&heap, r->start, r->end);
    for (const struct bytes *b = seen->grants; b < seen->grants + seen->grant_count; b++)
        result->mapped_bytes += range_include(&heap, b->start, b->start + b->size);
    result->cell_bytes = MAX(howmany(result->mapped_bytes, MOST_CELLS), 1);

    size_t offset = 0;
    for (r = range_after(&heap, 0); r != NULL; r = range_after(&heap, r->end)) {
        size_t length = r->end - r->start;
        for (; block < end && block->address < r->end; block++) {
            size_t at = block->address - r->start;
            if (block->address < r->start)
                continue;
            paint(result, offset + at, offset + MIN(at + block->size, length), true);
            paint(result, offset + at + block->size, offset + MIN(at + block->room, length), false);
        }
        offset += length;
    }
    free(heap.nodes);
}

static void survey_peak(const struct observation *seen, struct used_memory *used,
                        struct footprint *result)
{
    size_t count;
    struct placed_block *blocks = blocks_at_peak(seen, &count);
    result->knows_rooms = measure_rooms(seen, blocks, count);
    for (const struct placed_block *block = blocks; block < blocks + count; block++) {
        result->rooms += block->room;
        if (counts_as_used(seen, block->address))
            mark_used(used, block->address, block->address + block->room);
    }
    draw_map(seen, &used->ranges, blocks, blocks + count, result);
    free(blocks);
}

void measure_footprint(const struct observation *seen, struct footprint *result)
{
    const struct workload *workload = seen->workload;
    const struct release *release = seen->releases;
    struct used_memory used = {0};
    size_t payload = 0;
    result->points = MIN(workload->length, MOST_POINTS);
    for (size_t i = 0; i < workload->length; i++) {
        const struct step *step = &workload->steps[i];
        const struct answer *answer = &seen->answers[i];
        for (; release < seen->releases + seen->release_count && release->step <= i; release++)
            used.bytes -= range_exclude(&used.ranges, release->start, release->end);
        if (answer->address != 0 && counts_as_used(seen, answer->address)) {
            mark_used(&used, answer->address, answer->address + MAX(step->size, answer->usable));
            result->is_by_use = true;
        }
        if (i == workload->peak_step)
            survey_peak(seen, &used, result);
        payload += step->size - step->old_size;
        size_t point = (size_t)((uint64_t)i * result->points / workload->length);
        result->payloads[point] = MAX(result->payloads[point], payload);
        result->footprints[point] = MAX(result->footprints[point], answer->held + used.bytes);
        result->peak = MAX(result->peak, result->footprints[point]);
    }
    result->rooms = MIN(result->rooms, result->peak);
    free(used.ranges.nodes);
}
