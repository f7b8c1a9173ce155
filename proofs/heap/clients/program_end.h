/* What the prover reads after a program: the contracts of the heap's calls. They have empty bodies,
 * or Frama-C would make up `assigns` clauses for them. */

#undef true /* or \true inside a macro would become \1 */

#define HP_CALL(heap) terminates \true
#define HP_IS_BUFFER(heap, memory, size) (\valid(heap) && \valid((char *)memory + (0 .. size - 1)))
#define HP_KEEPS_ALL_BUT(freed) hp_unchanged_except{Pre,Post}(freed)

#define HP_INIT_BUFFER hp_init_buffer
#define HP_FREE hp_free
#include "caller.h"

bool hp_init_buffer(hp_heap *heap, void *memory, size_t size) { return 0; }
void hp_free(hp_heap *heap, void *payload) {}
