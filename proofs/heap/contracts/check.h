/* Contracts of allocator/heap/validate.h and check.c, in the words of health.h. */

#define CHECKS \
  requires checkable: Checkable(heap); \
  terminates \true; \
  assigns \nothing

/*@ requires is_block: g_untrusted || (Focus(b) && Block(b) && b < g_top);
    CHECKS;
    ensures exact: \result <==> SoundSize(heap, b);
    ensures no_false_alarm: !g_untrusted ==> \result && StoredCells(b) == Size(b) && StoredState(b) == g_state[b]; */
static inline bool size_is_sound(const hp_heap *heap, block b);

/*@ requires is_block: g_untrusted || (Focus(b) && Block(b) && b < g_top);
    CHECKS;
    ensures exact: \result <==> SoundBlock(heap, b);
    ensures no_false_alarm: !g_untrusted ==> \result && StoredCells(b) == Size(b) && StoredState(b) == g_state[b]; */
static inline bool block_is_sound(const hp_heap *heap, block b);

/*@ requires checkable: g_untrusted ? AllGranted(heap) : Consistent(heap);
    terminates \true;
    assigns \nothing;
    ensures exact: \result <==> SoundEnds(heap);
    ensures no_false_alarm: !g_untrusted ==> \result; */
static bool ends_are_sound(const hp_heap *heap);

/*@ CHECKS;
    ensures sound: \result != DAMAGED ==> SoundChain(heap, 0) && \result == FreeInChain(heap, 0);
    ensures no_false_alarm: !g_untrusted ==> \result != DAMAGED && \result == Count(HP_FREE, g_top); */
static uint32_t count_free_blocks(const hp_heap *heap);

/*@ requires in_range: previous <= NO_BLOCK;
    requires is_member: g_untrusted || (Focus(b) && Free(b) && g_bin[b] == bin && g_previous[b] == previous);
    CHECKS;
    ensures exact: \result <==> SoundMember(heap, b, bin, previous);
    ensures no_false_alarm: !g_untrusted ==> \result; */
static bool belongs_in_bin(const hp_heap *heap, block b, uint32_t bin, block previous);

/*@ requires in_range: bin < HP_BINS && unseen != DAMAGED;
    requires counted: g_untrusted || unseen == Unseen(bin, MAX_CELLS - 1);
    CHECKS;
    ensures sound: \result != DAMAGED && SoundBinsFrom(heap, bin + 1, \result) ==>
      SoundBinsFrom(heap, bin, unseen);
    ensures no_false_alarm: !g_untrusted ==> \result != DAMAGED && \result == Unseen(bin + 1, MAX_CELLS - 1); */
static uint32_t count_down_bin(const hp_heap *heap, uint32_t bin, uint32_t unseen);

/*@ requires in_range: \valid_read(heap) && bin < HP_BINS;
    terminates \true;
    assigns \nothing;
    ensures exact: \result <==> SoundBit(heap, bin); */
static bool bit_is_sound(const hp_heap *heap, uint32_t bin);

#define JUDGES_HEALTH \
  ensures no_false_alarm: !g_untrusted ==> \result; \
  ensures sound_ends: \result ==> SoundEnds(heap); \
  ensures sound_bits: \result ==> \forall integer bin; 0 <= bin < HP_BINS ==> SoundBit(heap, bin); \
  ensures sound_blocks: \result ==> SoundChain(heap, 0); \
  ensures sound_bins: \result ==> SoundBinsFrom(heap, 0, FreeInChain(heap, 0))

/*@ requires checkable: g_untrusted ? AllGranted(heap) : Settled(heap);
    terminates \true;
    assigns \nothing;
    JUDGES_HEALTH; */
static bool is_healthy(const hp_heap *heap);

/*@ requires checkable: g_untrusted ? AllGranted(heap) : Settled(heap);
    USES_LOCK; JUDGES_HEALTH; */
bool hp_check(const hp_heap *heap);
