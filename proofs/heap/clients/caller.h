/* What a program may count on, when it is proved with `heapproof prove program.c`.
 *
 *   hp_ready(heap)    the heap was made of a buffer, and is between calls
 *   hp_started        hp_init_buffer has been called
 *   hp_size(p)        the bytes, header included, of the live block at p; or 0
 *   hp_live(p)        hp_size(p) > 0
 *   hp_blocks, hp_in_use    the number and the bytes of the live blocks
 *   hp_largest        the largest hp_size that a block has had
 *   hp_capacity       the bytes of all blocks, live or free
 *   hp_cost(size)     the bytes of a block for `size`; it may get 8 more
 *
 * This file is read twice. bridge.h says what these words mean in the heap's model, and proves the
 * contracts. program.h leaves them abstract, and a program's proof assumes the contracts. Only the
 * three macros about memory mean more there than here; docs/prove-your-own.md says what. */

#ifdef HP_INIT_BUFFER
/*@ requires the_only_heap: !hp_started;
    requires buffer: HP_IS_BUFFER(heap, memory, size);
    HP_CALL(heap);
    ensures ready: hp_ready(heap);
    ensures empty: hp_blocks == 0 && hp_in_use == 0 && hp_largest == 0 && \forall void *p; hp_size(p) == 0;
    ensures capacity: hp_capacity <= size &&
      (size >= HP_MIN_BUFFER ==> \result && hp_capacity >= \min(size, HP_MAX_HEAP) - 2 * HP_ALIGN - 6);
    ensures rest_unchanged: HP_KEEPS_ALL_BUT(\null); */
bool HP_INIT_BUFFER(hp_heap *heap, void *memory, size_t size);
#endif

#ifdef HP_MALLOC
/*@ requires ready: hp_ready(heap);
    HP_CALL(heap);
    ensures ready: hp_ready(heap) && hp_capacity == \old(hp_capacity);
    ensures rest_unchanged: HP_KEEPS_ALL_BUT(\null);
    ensures same_blocks: \forall void *p; p != \result ==> hp_size(p) == \old(hp_size(p));
    ensures largest: hp_largest == \max(\old(hp_largest), hp_size(\result));
    ensures nothing: \result == \null ==> hp_blocks == \old(hp_blocks) && hp_in_use == \old(hp_in_use);
    ensures new_block: \result != \null ==> \let made = \result; \old(hp_size(made)) == 0 &&
      hp_cost(size) <= hp_size(made) <= hp_cost(size) + 8 && (uintptr_t)made % HP_ALIGN == 0;
    ensures memory: \result != \null ==> HP_IS_NEW_OBJECT(\result, size);
    ensures counted: \result != \null ==>
      hp_blocks == \old(hp_blocks) + 1 && hp_in_use == \old(hp_in_use) + hp_size(\result);

    behavior success: // there is at most one more hole than there are blocks, so one is large enough
      assumes size <= HP_MAX_REQUEST && hp_in_use + (hp_blocks + 1) * hp_cost(size) <= hp_capacity;
      ensures succeeds: \result != \null;

    behavior failure: // all the free bytes together are too few
      assumes size > HP_MAX_REQUEST || hp_in_use + hp_cost(size) > hp_capacity;
      ensures fails: \result == \null; */
void *HP_MALLOC(hp_heap *heap, size_t size);
#endif

#ifdef HP_FREE
/*@ requires ready: hp_ready(heap);
    requires live: payload == \null || hp_live(payload);
    HP_CALL(heap);
    ensures ready: hp_ready(heap) && hp_capacity == \old(hp_capacity);
    ensures rest_unchanged: HP_KEEPS_ALL_BUT(payload);
    ensures same_blocks: \forall void *p; hp_size(p) == (p == payload ? 0 : \old(hp_size(p)));
    ensures counted: hp_blocks == \old(hp_blocks) - (payload == \null ? 0 : 1) &&
      hp_in_use == \old(hp_in_use - hp_size(payload));
    ensures largest: hp_largest == \old(hp_largest) && hp_in_use <= hp_blocks * hp_largest; */
void HP_FREE(hp_heap *heap, void *payload);
#endif

#undef HP_INIT_BUFFER
#undef HP_MALLOC
#undef HP_FREE
