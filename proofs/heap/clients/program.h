/* What the prover reads before a program that includes <heapproof/heap.h>. caller.h explains the words.
 *
 * Each block is an object of its own. The heap's calls have no `assigns` clause, because only then
 * does WP let a call change which objects are valid. hp_unchanged_except says what stays. */

/* A program cannot name, copy or assign what is in an hp_heap. */
#define hp_heap hp_heap_fields
#include <heapproof/heap.h>
#undef hp_heap
typedef struct hp_heap_outside {
    const volatile hp_heap_fields hp_private;
} hp_heap;

#define hp_init_buffer hp_init_buffer_of_program
#define hp_free hp_free_of_program
bool hp_init_buffer(hp_heap *heap, void *memory, size_t size);
void hp_free(hp_heap *heap, void *payload);

#define HP_PASTE(first, second) HP_PASTE_NOW(first, second)
#define HP_PASTE_NOW(first, second) first##second

/* The condition is hidden in a predicate, so that a prover opens this only where *p is written. */
#define HP_SAME(kind, type) (\forall type *p; hp_same_##kind{A}((void *)p, object, \at(*p, A), \at(*p, B)))

/*@ ghost struct { _Bool started; size_t blocks, in_use, capacity, largest, rest; } hp_model; */

/*@ axiomatic HeapBlocks { // which has no axiom: it only declares
      predicate hp_intact{L}(hp_heap *heap) reads hp_model;
      logic integer hp_size{L}(void *p) reads hp_model;
    }

    predicate hp_ready(hp_heap *heap) = hp_intact(heap) && hp_size(\null) == 0;
    predicate hp_live(void *p) = hp_size(p) > 0 && p == \base_addr(p) && \base_addr(p) != \base_addr(\null);
    predicate hp_apart(void *a, void *b) = \base_addr(a) != \base_addr(b);
    logic integer hp_cost(integer size) = size == 0 ? 16 : (size + 8 + HP_ALIGN - 1) / HP_ALIGN * HP_ALIGN;

    predicate hp_stays(void *p, void *object) = hp_apart(p, object) && \valid_read((char *)p);
    predicate hp_same_integer(void *p, void *object, integer a, integer b) = hp_stays(p, object) ==> a == b;
    predicate hp_same_real(void *p, void *object, real a, real b) = hp_stays(p, object) ==> a == b;
    predicate hp_same_pointer(void *p, void *object, char *a, char *b) = hp_stays(p, object) ==> a == b;

    // Every other object that is valid at A is valid at B, and holds the same values.
    predicate hp_unchanged_except{A,B}(void *object) =
      (\forall char *p; \at(\base_addr(p) != \base_addr(object) && \block_length(p) > 0, A) ==>
        \at(\block_length(p), A) == \at(\block_length(p), B)) &&
      HP_SAME(integer, char) && HP_SAME(integer, unsigned char) && HP_SAME(integer, _Bool) &&
      HP_SAME(integer, short) && HP_SAME(integer, unsigned short) &&
      HP_SAME(integer, int) && HP_SAME(integer, unsigned) &&
      HP_SAME(integer, long long) && HP_SAME(integer, unsigned long long) &&
      HP_SAME(real, float) && HP_SAME(real, double) && HP_SAME(pointer, char *); */

#define hp_started hp_model.started
#define hp_blocks hp_model.blocks
#define hp_in_use hp_model.in_use
#define hp_largest hp_model.largest
#define hp_capacity hp_model.capacity
