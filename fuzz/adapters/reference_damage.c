/* A checker that always says yes would pass every other rule. So change one word of the heap's
   own, expect hp_check to notice, and change it back. */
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
    case 3:
        return (uint32_t)(any_block(dice, blocks).offset / HEADER);
    default:
        return UINT32_MAX;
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
    reference_heap.occupied[bin / 64] ^= (uint64_t)1 << bin % 64;
    expect(!hp_check(&reference_heap), "the checker missed a wrong bit in the map of bins");
    reference_heap.occupied[bin / 64] ^= (uint64_t)1 << bin % 64;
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

RULES_END
