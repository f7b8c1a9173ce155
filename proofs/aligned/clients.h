/* Proved callers. They show that the contracts can be met, and are strong enough to use. */

/* A store into one's own block spares the distance. Whether realloc then moves the block or
 * fails, the value is still there. */
/*@ requires WellFormed(aligned) && AlignedBlock(aligned, BLOCK);
    requires in_both: index < AlignedRoom(aligned, BLOCK) && index < size;
    CALLS_ALLOCATOR;
    assigns BACKING;
    ensures survives: \result == value; */
octet aligned_client_realloc(hp_aligned *aligned, void *block, size_t size, size_t index, octet value)
{
    *lent_bytes((uintptr_t)block + index, 1) = value;
    uintptr_t resized = (uintptr_t)hp_aligned_realloc(aligned, block, size);
    uintptr_t now = resized != 0 ? resized : (uintptr_t)block;
    //@ assert focus: LentOffset(index);
    return *lent_bytes(now + index, 1);
}

/* Two blocks are disjoint, each outlives the calls on the other, and the backing gets all back. */
/*@ requires WellFormed(aligned);
    CALLS_ALLOCATOR;
    assigns BACKING;
    ensures all_given_back: LentInstead{Pre,Post}(0, 0, 0); */
void aligned_client_two_blocks(hp_aligned *aligned, size_t size)
{
    void *first = hp_aligned_malloc(aligned, size);
    void *second = hp_aligned_malloc(aligned, size);
    /*@ assert disjoint: (uintptr_t)first != 0 && (uintptr_t)second != 0 ==>
          (uintptr_t)first + size <= (uintptr_t)second || (uintptr_t)second + size <= (uintptr_t)first; */
    hp_aligned_free(aligned, first);
    hp_aligned_free(aligned, second);
}
