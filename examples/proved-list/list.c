/* A linked list on the reference heap, proved against the heap's public header alone:
 *
 *     heapproof prove examples/proved-list/list.c
 *
 * The pool is large enough for MOST nodes, so the proof also shows that no push fails. */
#include <heapproof/heap.h>

#define MOST 30

struct node {
    struct node *next;
    int value;
};

static char buffer[2048];
static hp_heap heap;
static struct node *head;

/* For the prover only: the nodes, from the last to the head, and their values. */
/*@ ghost struct { int length; struct node *nodes[MOST]; int values[MOST]; } list; */

/*@ predicate IsNode(struct node *node) =
      hp_live(node) && \valid(node) && hp_apart(node, &head) && hp_apart(node, &list);

    predicate Linked = (list.length == 0 ? head == \null : head == list.nodes[list.length - 1]) &&
      (list.length > 0 ==> list.nodes[0]->next == \null) &&
      \forall integer i, j; 0 <= i < j < list.length ==> list.nodes[i] != list.nodes[j] &&
        (j == i + 1 ==> list.nodes[j]->next == list.nodes[i]);

    predicate Allocated = \forall integer i; 0 <= i < list.length ==> IsNode(list.nodes[i]);
    predicate Filled =
      \forall integer i; 0 <= i < list.length ==> list.nodes[i]->value == list.values[i];

    // No block is larger than 32 bytes, so 2000 are enough for MOST and the holes between them.
    predicate Sized = hp_ready(&heap) && hp_capacity >= 2000 && hp_largest <= 32 &&
      0 <= hp_blocks == list.length <= MOST && hp_in_use <= 32 * hp_blocks;

    predicate SameValues{A,B}(integer count) =
      \forall integer i; 0 <= i < count ==> \at(list.values[i], A) == \at(list.values[i], B); */

/* A lemma, so that the prover multiplies with nothing else in view. */
/*@ ghost /@ requires hp_largest <= 32; assigns \nothing;
             ensures product: hp_blocks * hp_largest <= 32 * hp_blocks; @/
    void at_most_32_each(void) {} */

/*@ requires Sized && Allocated && Linked && Filled && list.length < MOST;
    ensures sized: Sized;
    ensures allocated: Allocated;
    ensures linked: Linked;
    ensures filled: Filled;
    ensures pushed: list.length == \old(list.length) + 1 && list.values[list.length - 1] == value;
    ensures rest: SameValues{Pre,Post}(list.length - 1); */
void push(int value)
{
    struct node *node = hp_malloc(&heap, sizeof *node);
    //@ assert made: hp_live(node) && \valid(node);
    //@ assert made: hp_apart(node, &head);
    //@ assert made: hp_apart(node, &list);
    //@ assert Allocated && Filled && Linked;
    node->next = head;
    node->value = value;
    head = node;
    //@ assert still: Allocated;
    //@ ghost list.nodes[list.length] = node; list.values[list.length] = value; list.length++;
}

/*@ requires Sized && Allocated && Linked && Filled && list.length > 0;
    ensures sized: Sized;
    ensures allocated: Allocated;
    ensures linked: Linked;
    ensures filled: Filled;
    ensures popped: list.length == \old(list.length) - 1 && \result == \old(list.values[list.length - 1]);
    ensures rest: SameValues{Pre,Post}(list.length); */
int pop(void)
{
    struct node *node = head;
    int value = node->value;
    head = node->next;
    //@ ghost list.length--;
    //@ assert Allocated && Filled && Linked;
    hp_free(&heap, node);
    //@ ghost at_most_32_each();
    return value;
}

/*@ requires !hp_started;
    ensures \result == 0; */
int main(void)
{
    hp_init_buffer(&heap, buffer, sizeof buffer);
    head = NULL;
    //@ ghost list.length = 0;
    push(1);
    push(2);
    int second = pop();
    int first = pop();
    //@ assert last_in_first_out: second == 2 && first == 1;
    return second - first - 1;
}
