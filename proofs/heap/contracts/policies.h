/* Contracts of allocator/heap/policies.c. */

/*@ requires consistent: Consistent(heap) && FreeIfAny(b);
    terminates \true;
    assigns \nothing;
    ensures cost: \result == Cost(heap->fit, b); */
static uint32_t cost_of(const hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap) && bin < HP_BINS;
    requires fits: FitsIfAny(chosen, cells) && cells >= MIN_CELLS;
    terminates \true;
    assigns \nothing;
    ensures fits: FitsIfAny(\result, cells) && (\result == chosen || (Free(\result) && g_bin[\result] == bin));
    ensures no_dearer: Cost(heap->fit, \result) <= Cost(heap->fit, chosen);
    ensures cheapest: \forall integer i; Fits(i, cells) && g_bin[i] == bin ==>
      \result != NO_BLOCK && Cost(heap->fit, \result) <= Cost(heap->fit, i); */
static block cheapest_in_bin(const hp_heap *heap, uint32_t bin, cell_count cells, block chosen);

/*@ requires policy: heap->fit == HP_FIRST_FIT;
    FINDS_A_BLOCK;
    ensures lowest: \forall integer i; Fits(i, cells) ==> \result <= i; */
static block first_fit(const hp_heap *heap, cell_count cells);

/*@ requires policy: heap->fit == HP_BEST_FIT;
    FINDS_A_BLOCK;
    ensures smallest: \forall integer i; Fits(i, cells) ==> \result != NO_BLOCK && Size(\result) <= Size(i); */
static block best_fit(const hp_heap *heap, cell_count cells);

/*@ requires stored: \valid_read(heap) && StoredFirsts(heap);
    terminates \true;
    assigns \nothing;
    ensures occupied: \result < HP_BINS && (\result == 0 || g_first[\result] != NO_BLOCK);
    ensures highest: \forall integer k; \result < k < HP_BINS ==> g_first[k] == NO_BLOCK; */
static uint32_t highest_occupied(const hp_heap *heap);

/*@ requires policy: heap->fit != HP_FIRST_FIT && heap->fit != HP_BEST_FIT;
    FINDS_A_BLOCK;
    ensures largest: \forall integer i; Fits(i, cells) ==> \result != NO_BLOCK && Size(\result) >= Size(i); */
static block worst_fit(const hp_heap *heap, cell_count cells);

/*@ requires not_the_default: heap->fit != HP_GOOD_FIT;
    FINDS_A_BLOCK;
    ensures complete: \result == NO_BLOCK ==> NoneInHigherBin(cells);
    ensures policy: Chosen(heap->fit, cells, \result); */
static block find_by_policy(const hp_heap *heap, cell_count cells);
