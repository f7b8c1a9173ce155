/* Proves the contracts that a program is given, in caller.h, from those in public.h. */

/*@ ghost uint32_t hp_largest; */

/*@ predicate hp_ready(hp_heap *heap) =
      WellFormed(heap) && heap->grow == \null && !g_ever_jumped && !g_lock.is_held && NoneLarger(hp_largest);
    logic integer hp_size(void *p) = \let b = BlockOf(p);
      Live(b) && (uintptr_t)p == Address(b + 1) && p == (void *)(uintptr_t)p ? CELL * Size(b) : 0; */

#define hp_started (0 != 0) /* the heap itself does not mind */
#define hp_live(p) (hp_size(p) > 0)
#define hp_blocks LIVE_BLOCKS
#define hp_in_use (CELL * LIVE_CELLS)
#define hp_capacity (CELL * g_top)
#define hp_cost(size) (CELL * CellsFor(size))

#define HP_CALL(heap) \
  terminates \true; assigns *heap, EVERYTHING(heap), TALLY, g_lock, STOP, hp_largest

#define HP_IS_BUFFER(heap, memory, size) (Handle(heap) && !g_lock.is_held && \
  0 < (uintptr_t)memory <= UINTPTR_MAX - size && Granted((uintptr_t)memory, (uintptr_t)memory + size))
#define HP_KEEPS_ALL_BUT(freed) ContentsKept{Pre,Post}
#define HP_IS_NEW_OBJECT(p, size) (size <= UsableSize(p) && Granted((uintptr_t)p, (uintptr_t)p + size) && \
  \forall integer i; Live(i) && i != BlockOf(p) ==> g_end[i] <= BlockOf(p) || g_end[BlockOf(p)] <= i)

#define HP_INIT_BUFFER caller_init_buffer
#define HP_MALLOC caller_malloc
#define HP_FREE caller_free
#include "caller.h"

bool caller_init_buffer(hp_heap *heap, void *memory, size_t size)
{
    //@ ghost g_ever_jumped = 0; hp_largest = 0;
    return hp_init_buffer(heap, memory, size);
}

void *caller_malloc(hp_heap *heap, size_t size)
{
    //@ ghost if (size <= HP_MAX_REQUEST) pool_has_room(size);
    void *payload = hp_malloc(heap, size);
    //@ ghost totals_fit();
    /*@ ghost if (payload != NULL) {
          block b = (block)(((uintptr_t)payload - g_base) / CELL - 1);
          if (CELL * Size(b) > hp_largest) hp_largest = CELL * Size(b);
        } */
    return payload;
}

void caller_free(hp_heap *heap, void *payload)
{
    hp_free(heap, payload);
    //@ ghost totals_are_bounded(hp_largest);
}
