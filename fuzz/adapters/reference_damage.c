/* A checker that always says yes would pass every other rule. So change one word of the heap's
   own, expect hp_check to notice, and change it back. Likewise, misuse it and expect a stop. */
#include "reference.h"

RULES_BEGIN

enum { WORD_BITS = 32, STATES = 8, SMALL_HEAP = 32, ROUNDS = 2 };

static void expect_noticed(uint32_t *word, uint32_t value)
{
    uint32_t original = *word;
    *word = value;
    bool noticed = value == original || !hp_check(&reference_heap);
    *word = original;
    expect(noticed, "the checker missed a damaged header, link or bin");
}

uint64_t dice_for(const struct survey *found)
{
    return found->stats.live_bytes * 31 + found->stats.largest_free + heapproof_choice(256);
}

uint32_t roll(uint64_t *dice, size_t count)
{
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*dice >> 33) % count);
}

/* The end marker is one of the candidates. */
hp_block any_block(uint64_t *dice, size_t blocks)
{
    hp_block chosen = hp_first_block(&reference_heap);
    for (uint32_t steps = roll(dice, blocks + 1); steps > 0; steps--)
        chosen = hp_next_block(&reference_heap, chosen);
    return chosen;
}

/* One bit flipped, or a value that such a word might really hold. */
static uint32_t damaged(uint64_t *dice, size_t blocks, uint32_t word)
{
    switch (roll(dice, 5)) {
    case 0:
        return word ^ 1U << roll(dice, WORD_BITS);
    case 1:
        return word ^ roll(dice, STATES);
    case 2:
        return roll(dice, SMALL_HEAP);
    case 3: /* a link counts bytes, and a bin cells */
        return (uint32_t)(any_block(dice, blocks).offset / (roll(dice, 2) == 0 ? 1 : HEADER));
    default:
        return HP_MAX_HEAP / (roll(dice, 2) == 0 ? 1 : HEADER); /* no block */
    }
}

static void damage_block(uint64_t *dice, size_t blocks)
{
    hp_block victim = any_block(dice, blocks);
    uint32_t *words = (uint32_t *)(reference_heap.base + victim.offset);
    uint32_t index = roll(dice, victim.state == HP_FREE ? 4 : 2);
    uint32_t value = damaged(dice, blocks, words[index]);
    /* A live block that is relabelled as a gap leaves a heap that is well formed. */
    if (index != 1 || victim.state != HP_LIVE || value != (words[1] ^ HP_LIVE ^ HP_GAP))
        expect_noticed(words + index, value);
}

static void damage_handle(uint64_t *dice, size_t blocks)
{
    uint32_t bin = roll(dice, roll(dice, 2) == 0 ? HP_BINS : SMALL_HEAP);
    uint32_t *word = roll(dice, 4) == 0 ? &reference_heap.top : &reference_heap.bins[bin];
    expect_noticed(word, damaged(dice, blocks, *word));
}

static void damage_bitmap(uint64_t *dice)
{
    uint32_t bin = roll(dice, HP_BINS);
    reference_heap.occupied[bin / 32] ^= 1U << bin % 32;
    expect(!hp_check(&reference_heap), "the checker missed a wrong bit in the map of bins");
    reference_heap.occupied[bin / 32] ^= 1U << bin % 32;
}

void check_that_damage_is_noticed(const struct survey *found)
{
    size_t blocks = found->stats.live_blocks + found->stats.free_blocks;
    /* On a damaged heap, the checker may read anywhere in its span, so also in a gap. */
    if (supply.resumed != 0 || blocks > SMALL_HEAP)
        return;
    uint64_t dice = dice_for(found);
    for (int round = 0; round < ROUNDS; round++) {
        if (roll(&dice, 16) == 0)
            damage_bitmap(&dice);
        else if (supply.start == 0 || roll(&dice, 4) == 0)
            damage_handle(&dice, blocks);
        else
            damage_block(&dice, blocks);
    }
}

/* Blocks freed since the latest allocation, so that no payload can have covered their headers. */
static void *freed[4];
static size_t freed_count;
static void *stopped_at;

static void note_stop(hp_heap *heap, void *pointer)
{
    expect(heap == &reference_heap, "the misuse hook got another heap than its own");
    stopped_at = pointer;
}

static void expect_stopped(void *pointer, bool by_realloc)
{
    stopped_at = NULL;
    if (by_realloc)
        expect(hp_realloc(&reference_heap, pointer, 1) == NULL, "a misuse was not stopped");
    else
        hp_free(&reference_heap, pointer);
    expect(stopped_at == pointer, "a misuse was not stopped");
}

void forget_freed_blocks(void)
{
    freed_count = 0;
}

/* At all other times there is no hook, so a correct call that is stopped traps. */
void check_that_misuse_is_stopped(void *just_freed)
{
    const size_t room = sizeof freed / sizeof *freed;
    freed[freed_count++ % room] = just_freed;
    hp_set_misuse_hook(&reference_heap, note_stop);
    for (size_t i = 0; i < freed_count && i < room; i++)
        expect_stopped(freed[i], (i + freed_count) % 2 == 1);
    const uintptr_t strays[] = {(uintptr_t)just_freed + 1, first_header() - HEADER,
                                supply.end - supply.end % HP_ALIGN + HP_ALIGN};
    expect_stopped((void *)strays[freed_count % 3], freed_count % 2 == 0);
    uint32_t *header = (uint32_t *)just_freed - 2;
    if (header[1] == 0) { /* merged into the block before; a stray word now says that it is live */
        header[1] = HP_LIVE;
        expect_stopped(just_freed, false);
        header[1] = 0;
    }
    hp_set_misuse_hook(&reference_heap, NULL);
}

RULES_END
