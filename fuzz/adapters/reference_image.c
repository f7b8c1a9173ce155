/* A copy of the heap's memory reopens as the same heap, and a damaged copy is refused. */
#include "reference.h"

#include <heapproof/image.h>

RULES_BEGIN

enum { LARGEST_COPY = 2 * HP_PIECE, MOST_SPARE = 40, SMALL_HEAP = 32, HEADER_BITS = 64 };

typedef uint64_t __attribute__((may_alias)) stored_header;

static hp_verdict reopen(hp_heap *heap, void *memory, size_t size)
{
    __builtin_memset(heap, 1, sizeof *heap);
    return hp_reopen(heap, memory, size, NULL, NULL, (hp_lock){0});
}

static void expect_same_blocks(const hp_heap *copy, const struct survey *found, size_t room)
{
    hp_stats stats = hp_statistics(copy);
    size_t used = stats.live_bytes + stats.free_bytes + stats.gap_bytes + HEADER;
    expect(hp_check(copy) && stats.live_blocks == found->stats.live_blocks &&
               stats.live_bytes == found->stats.live_bytes &&
               stats.gap_bytes == found->stats.gap_bytes && room - used < SMALLEST_BLOCK,
           "a reopened heap is not the one that was saved");
    /* It would later count on a cell that no block has. */
    expect(used == HEADER || copy->limit - used < HP_ALIGN,
           "granted memory that would make a block lies unused");
}

static void expect_refused(void *memory, size_t size, hp_verdict cause)
{
    hp_heap copy;
    expect(reopen(&copy, memory, size) == cause && hp_malloc(&copy, 0) == NULL,
           "a damaged image was not refused for its cause");
}

/* Only the headers: links and payloads are left as dirt. */
static void copy_headers(char *to, hp_image image)
{
    __builtin_memset(to, 0xA5, image.size);
    for (hp_block b = hp_first_block(&reference_heap);; b = hp_next_block(&reference_heap, b)) {
        *(stored_header *)(to + b.offset) = *(stored_header *)((char *)image.start + b.offset);
        if (b.state == HP_END)
            return;
    }
}

static void damage_the_copy(char *start, size_t size, uint64_t *dice, size_t blocks)
{
    hp_block victim = any_block(dice, blocks);
    uint32_t bit = roll(dice, HEADER_BITS);
    uint32_t *word = (uint32_t *)(start + victim.offset) + bit / 32;
    *word ^= 1U << bit % 32;
    expect_refused(start, size, victim.state == HP_END && bit < 32 ? HP_OTHER_FORMAT : HP_DAMAGED);
    *word ^= 1U << bit % 32;
    expect_refused(start, roll(dice, 2) == 0 ? size - 1 : roll(dice, size), HP_DAMAGED);
    expect_refused(NULL, size, HP_DAMAGED);
}

void check_a_copy(const struct survey *found)
{
    hp_image image = hp_image_of(&reference_heap);
    bool is_empty = supply.start == 0;
    expect((uintptr_t)image.start == (is_empty ? 0 : first_header()) &&
               image.size == (is_empty ? 0 : found->marker + HEADER - first_header()),
           "the image is not the blocks and the end marker");
    size_t blocks = found->stats.live_blocks + found->stats.free_blocks + found->stats.gaps;
    if (is_empty || image.size > LARGEST_COPY || blocks > SMALL_HEAP)
        return;
    _Alignas(HP_ALIGN) char memory[HP_ALIGN + HEADER + LARGEST_COPY + MOST_SPARE];
    char *start = memory + HP_ALIGN + HEADER;
    uint64_t dice = dice_for(found);
    copy_headers(start, image);
    damage_the_copy(start, image.size, &dice, blocks);

    size_t padding = roll(&dice, HP_ALIGN);
    size_t room = image.size + (roll(&dice, 2) == 0 ? 0 : roll(&dice, MOST_SPARE));
    hp_heap copy;
    expect(reopen(&copy, start - padding, padding + room) == HP_REOPENED,
           "a healthy image was refused");
    expect_same_blocks(&copy, found, room);
}

/* The shadow model then shows that the heap carries on, with every payload as it was. */
void reopen_in_place(const struct survey *found)
{
    if (supply.start == 0 || supply.forfeited || gap_is_open(found->marker) ||
        (supply.is_buffer && supply.resumed != 0))
        return;
    size_t size = supply.end - supply.start, pool = 0;
    if (supply.is_buffer)
        heapproof_pool(&pool); /* which may be more than a heap can use */
    size = pool > size ? pool : size;
    __builtin_memset(&reference_heap, 1, sizeof reference_heap);
    hp_verdict verdict =
        hp_reopen(&reference_heap, (void *)supply.start, size,
                  supply.is_buffer ? NULL : source_with_context, &supply, settings.lock);
    expect(verdict == HP_REOPENED, "a healthy image was refused");
    expect_same_blocks(&reference_heap, found, supply.end - first_header());
    hp_set_fit(&reference_heap, settings.fit);
}

RULES_END
