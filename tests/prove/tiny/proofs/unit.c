#include "../allocator/tiny/tiny.c" // NOLINT(bugprone-suspicious-include)

/*@ predicate Inside(integer index) = 0 <= index < 4; */

/*@ requires \valid_read(t);
    requires inside: Inside(index);
    terminates \true;
    assigns \nothing;
    ensures \result == t->slots + index; */
static slot *slot_at(const table *t, int index); // NOLINT(readability-redundant-declaration)
