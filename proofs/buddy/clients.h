/* Proved callers. They show that the public contracts can be met, and are strong enough to use. */

/* Any char stored anywhere in one's own block keeps the invariant. */
/*@ requires well_formed: BuddyWellFormed(buddy);
    requires own_block: Of(Live, n) && Holds(n.order, n.index, at - g_pool) &&
      \base_addr(at) == \base_addr(g_pool);
    terminates \true;
    assigns *at;
    ensures well_formed: BuddyWellFormed(buddy);
    ensures stored: *at == value; */
void buddy_client_store(const hp_buddy *buddy, char *at, char value) /*@ ghost (node n) */
{
    //@ ghost buddy_blocks_are_apart();
    *at = value;
}

/* A value outlives the whole life of another block, which is zeroed. */
/*@ requires well_formed: BuddyWellFormed(buddy);
    CALLS_ALLOCATOR;
    assigns TREE, BLOCK_BYTES, g_given;
    ensures well_formed: BuddyWellFormed(buddy);
    ensures survives: \result == value; */
char buddy_client_neighbour(hp_buddy *buddy, size_t size, char value)
{
    char *kept = hp_buddy_malloc(buddy, 1);
    if (kept == NULL)
        return value;
    buddy_client_store(buddy, kept, value) /*@ ghost (g_given) */;
    hp_buddy_free(buddy, hp_buddy_calloc(buddy, 1, size));
    return *kept;
}

/* From nothing but memory: a small block can be had, and once it is freed, so can the whole pool. */
/*@ requires memory: \valid(buddy) && BuddyMemory(buddy, memory, 72) && BuddyFlat(memory, 72) &&
      (uintptr_t)memory % UNIT == 0;
    CALLS_ALLOCATOR;
    assigns *buddy, memory[0 .. 71], g_pool, g_units, g_orders, g_length[0 .. ORDERS], g_tree, g_given;
    ensures succeeds: \result; */
bool buddy_client_whole_pool(hp_buddy *buddy, char *memory)
{
    hp_buddy_init(buddy, memory, HP_BUDDY_POOL_SIZE(64));
    //@ assert pool: g_pool == memory && g_units == 4;
    //@ assert rows: Length(0) == 4 && Length(1) == 2 && Length(2) == 1 && Length(3) == 0;
    //@ ghost shift_by_one_more(0, 1); shift_by_one_more(1, 1);
    //@ assert one_block: Free(2, 0) && Bytes(2) == 64;
    void *small = hp_buddy_malloc(buddy, 1);
    //@ assert served: small != \null;
    hp_buddy_free(buddy, small);
    //@ assert merged: Free(2, 0);
    return hp_buddy_malloc(buddy, 64) != NULL;
}
