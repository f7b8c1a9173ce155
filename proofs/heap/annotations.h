/* What the short //@ comments in allocator/heap/ stand for. */

/* ---- The model follows each step of the code. */

#define MODEL_FREE(b, next) g_state[b] = HP_FREE; g_next[b] = next; g_previous[b] = NO_BLOCK

#define MODEL_SPLIT(b, rest, after) \
  g_state[rest] = HP_LIVE; g_end[b] = rest; g_end[rest] = after; \
  g_before[rest] = b; g_before[after] = rest

#define MODEL_MERGE(b, next, after) g_state[next] = NONE; g_end[b] = after; g_before[after] = b

#define MODEL_EXTENT(heap) g_limit = heap->limit; g_resume = heap->resume

#define MODEL_SETTLE(heap) g_base = heap->base; g_limit = heap->limit

#define MODEL_RAISE(b, state, top) \
  g_state[g_top] = NONE; g_state[b] = (unsigned char)state; g_end[b] = top; \
  g_state[top] = HP_END; g_end[top] = top + 1; g_before[top] = b; g_top = top; g_resume = 0

#define MODEL_LOWER(b) g_state[g_top] = NONE; g_state[b] = HP_END; g_end[b] = b + 1; g_top = b

/* ---- Stepping stones in a chain of calls. */

#define UNTOUCHED_SO_FAR_BUT(x, y) assert so_far: SameLiveBut{Pre,Here}(x, y)

#define STILL_CONSISTENT(heap) assert still_consistent: Consistent(heap)

#define NOT_COUNTED_YET(heap) assert not_counted: heap->in_use == \at(heap->in_use, Pre) && \
  heap->peak == \at(heap->peak, Pre) && heap->failures == \at(heap->failures, Pre)

#define MADE_SO_FAR(b) assert so_far: SameLiveBut{Pre,Here}(b, b) && (\let made = b; \at(!Live(made), Pre)) && \
  ContentsKept{Pre,Here}

#define SOUND_STEP(heap, after, marker) \
  assert sound_step: SoundBlock{Pre}(heap, g_top) && Leads{Pre}(heap, after, marker) && Cell(after)

#define SHIFTED(heap, bin) shifted_bits(heap->occupied[bin / 32], bin % 32)

#define SKIPPED(b, rest) \
  assert skipped: rest % GRAIN == 0 && rest != b + 1 && b <= rest <= b + alignment / CELL + 1 && \
    Aligned(Address(rest + 1), alignment)

/* ---- Loops. A variant that counts down from a number is what bounds the steps of a call. */

#define BITMAP_LOOP(bin, word) \
  loop invariant in_range: \at(bin, Pre) <= bin <= HP_BINS && word == bin / 32; \
  loop invariant empty: \forall integer k; \at(bin, Pre) <= k < bin ==> g_first[k] == NO_BLOCK; \
  loop assigns bin, word; \
  loop variant 4 - word

#if HP_BINS > 32
#define MOST_TRIES 2
#define TRIED(bin, cells, tries) (tries == 0 ? bin == BinFor(cells) : \
  tries == 1 && bin > BinFor(cells) && (bin < HP_BINS ==> g_first[bin] != NO_BLOCK))
#else
#define MOST_TRIES 32
#define TRIED(bin, cells, tries) (bin == BinFor(cells) + tries)
#endif

#define QUICK_LOOP(bin, cells, tries) \
  loop invariant in_range: 0 <= BinFor(cells) <= bin <= HP_BINS && TRIED(bin, cells, tries); \
  loop invariant own_is_small: \let first = g_first[BinFor(cells)]; \
    bin > BinFor(cells) && first != NO_BLOCK ==> Size(first) < cells; \
  loop invariant empty: \forall integer k; BinFor(cells) < k < bin ==> g_first[k] == NO_BLOCK; \
  loop assigns bin, tries; \
  loop variant MOST_TRIES - tries

#define LIVE_BYTES_LOOP(b, bytes) \
  loop invariant is_block: Focus(b) && Block(b); \
  loop invariant bytes: bytes == Bytes(HP_LIVE, b) <= CELL * b; \
  loop assigns b, bytes; \
  loop variant g_top - b

#define SEARCH_LOOP(b, cells) \
  loop invariant in_bin: b == NO_BLOCK || (Focus(b) && Free(b) && g_bin[b] == BinFor(cells)); \
  loop invariant passed_are_small: \forall integer i; \
    Free(i) && g_bin[i] == BinFor(cells) && g_rank[i] > RankOf(b) ==> Size(i) < cells; \
  loop assigns b; \
  loop variant RankOf(b) + 1

#define CHEAPEST_LOOP(heap, bin, b, cells, chosen) \
  loop invariant in_bin: b == NO_BLOCK || (Focus(b) && Free(b) && g_bin[b] == bin); \
  loop invariant fits: FitsIfAny(chosen, cells) && \
    (chosen == \at(chosen, Pre) || (Free(chosen) && g_bin[chosen] == bin)); \
  loop invariant no_dearer: Cost(heap->fit, chosen) <= Cost(heap->fit, \at(chosen, Pre)); \
  loop invariant passed_are_dearer: \forall integer i; \
    Fits(i, cells) && g_bin[i] == bin && g_rank[i] > RankOf(b) ==> \
    chosen != NO_BLOCK && Cost(heap->fit, chosen) <= Cost(heap->fit, i); \
  loop assigns b, chosen; \
  loop variant RankOf(b) + 1

#define BINS_UPWARD_LOOP(heap, bin, cells, chosen) \
  loop invariant fits: bin <= HP_BINS && FitsIfAny(chosen, cells); \
  loop invariant lowest: \forall integer i; Fits(i, cells) && g_bin[i] < bin ==> chosen <= i; \
  loop assigns bin, chosen; \
  loop variant HP_BINS - bin

#define BEST_FIT_LOOP(bin, cells) \
  loop invariant none_lower: bin <= HP_BINS && \forall integer i; Fits(i, cells) ==> g_bin[i] >= bin; \
  loop assigns bin; \
  loop variant HP_BINS - bin

#define BINS_DOWNWARD_LOOP(bin) \
  loop invariant in_range: bin < HP_BINS; \
  loop invariant empty: \forall integer k; bin < k < HP_BINS ==> g_first[k] == NO_BLOCK; \
  loop assigns bin; \
  loop variant bin

#define GROWTH_LOOP(heap, cells, grants) \
  loop invariant settled: Settled(heap); \
  loop invariant same_live_blocks: SameLiveBut{Pre,Here}(NO_BLOCK, NO_BLOCK); \
  loop invariant contents_kept: ContentsKept{Pre,Here}; \
  loop invariant free_kept: FreeKept{Pre,Here}; \
  loop invariant in_pieces: GrewInPieces{Pre,Here} && Frontier >= \at(Frontier, Pre); \
  loop invariant frugal: Frugal{Pre,Here}(cells) && (g_source.jumped || Frontier == \at(Frontier, Pre)); \
  loop invariant progress: grants <= 3 && \
    (grants == 0 ? Missing(cells) == \at(Missing(cells), Pre) && g_limit == \at(g_limit, Pre) \
                 : g_limit > 0 && \at(Missing(cells), Pre) > 0) && \
    (grants >= 2 && Missing(cells) > 0 ==> grants == 2 && g_source.jumped); \
  loop assigns grants, EVERYTHING(heap); \
  loop variant 3 - grants

#define ZERO_LOOP(b, i, count) \
  loop invariant in_range: i <= count; \
  loop invariant zeroed: \forall integer j; b < j <= b + i ==> Word(j, size) == 0 && Word(j, tag) == 0; \
  loop assigns i, g_cells[b + 1 .. b + count]; \
  loop variant count - i

#define COPY_LOOP(to, from, i, count) \
  loop invariant in_range: i <= count; \
  loop invariant copied: \forall integer j; to < j <= to + i ==> \
    Word(j, size) == \at(Word(from + j - to, size), Pre) && Word(j, tag) == \at(Word(from + j - to, tag), Pre); \
  loop assigns i, g_cells[to + 1 .. to + count]; \
  loop variant count - i

#define HALVING_LOOP(number) \
  loop invariant same_answer: PowerOfTwo(number) <==> PowerOfTwo(\at(number, Pre)); \
  loop assigns number; \
  loop variant number

#define EMPTY_BINS_LOOP(heap, bin) \
  loop invariant in_range: bin <= HP_BINS; \
  loop invariant emptied: \forall integer k; 0 <= k < bin ==> heap->bins[k] == NO_BLOCK; \
  loop invariant cleared: \forall integer k; 0 <= 32 * k < bin ==> heap->occupied[k] == 0; \
  loop assigns bin, heap->bins[0 .. HP_BINS - 1], BITMAP(heap); \
  loop variant HP_BINS - bin

#define TALLY_LOOP(b, state, sum) \
  loop invariant is_block: Focus(b) && Block(b); \
  loop invariant blocks: sum.blocks == Count(state, b) <= b; \
  loop invariant bytes: sum.bytes == Bytes(state, b) <= CELL * b; \
  loop invariant largest: Largest(sum.largest, state, b); \
  loop assigns b, sum; \
  loop variant g_top - b

#define CHECK_BLOCKS_LOOP(heap, b, count) \
  loop invariant in_range: count <= b <= heap->top; \
  loop invariant sound: SoundChain(heap, b) ==> SoundChain(heap, 0); \
  loop invariant counted: FreeInChain(heap, 0) == count + FreeInChain(heap, b); \
  loop invariant on_track: !g_untrusted ==> Focus(b) && Block(b) && count == Count(HP_FREE, b); \
  loop assigns b, count; \
  loop variant heap->top - b

#define CHECK_LIST_LOOP(heap, bin, b, previous, unseen) \
  loop invariant in_range: unseen != DAMAGED && previous <= NO_BLOCK; \
  loop invariant sound: SoundLists(heap, bin, b, previous, unseen) ==> \
    SoundBinsFrom(heap, bin, \at(unseen, Pre)); \
  loop invariant on_track: !g_untrusted ==> \
    b == NO_BLOCK || (Focus(b) && Free(b) && g_bin[b] == bin && g_previous[b] == previous); \
  loop invariant counted: !g_untrusted ==> unseen == Unseen(bin, RankOf(b)); \
  loop assigns b, previous, unseen; \
  loop variant unseen

#define CHECK_BINS_LOOP(heap, bin, unseen) \
  loop invariant in_range: bin <= HP_BINS; \
  loop invariant sound_bits: \forall integer k; 0 <= k < bin ==> SoundBit(heap, k); \
  loop invariant sound: unseen != DAMAGED && SoundBinsFrom(heap, bin, unseen) ==> \
    SoundChain(heap, 0) && SoundBinsFrom(heap, 0, FreeInChain(heap, 0)); \
  loop invariant counted: !g_untrusted ==> unseen != DAMAGED && unseen == Unseen(bin, MAX_CELLS - 1); \
  loop assigns bin, unseen; \
  loop variant HP_BINS - bin

#define SOUND_BLOCKS_LOOP(heap, b) \
  loop invariant in_range: b <= heap->top; \
  loop invariant sound: \forall integer last; Leads(heap, b, last) ==> Leads(heap, 0, last); \
  loop invariant on_track: IsImage(g_limit) ==> Focus(b) && Block(b); \
  loop assigns b; \
  loop variant heap->top - b

#define RESTORE_LOOP(heap, marker, size, tag) \
  loop invariant consistent: Consistent(heap) && g_resume == 0; \
  loop invariant on_track: Leads{Pre}(heap, g_top, marker); \
  loop invariant overwritten: \let b = g_top; \
    size == \at(Word(b, size), Pre) && tag == \at(Word(b, tag), Pre); \
  loop invariant merged: tag % CELL == HP_FREE ==> !Free(g_before[g_top]); \
  loop invariant rest_untouched: SameFrom{Pre,Here}(g_top + 1); \
  loop invariant restored: Restored{Pre,Here}(g_top); \
  loop invariant contents: PayloadsAsStored{Pre,Here}; \
  loop assigns size, tag, BLOCKS(heap), TOP(heap); \
  loop variant MAX_CELLS - g_top
