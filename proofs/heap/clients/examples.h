/* Proved callers. They show that the public contracts can be met, and are strong enough to use.
 * WP sees a store only through the type of the cell, so the clients write payloads as cells. */

#define PayloadCell(payload, index) (BlockOf(payload) + 1 + (index))

/* Any value stored anywhere in one's own block keeps the invariant and every other block. */
/*@ requires well_formed: WellFormed(heap);
    requires own_block: IsPayload(payload) && CELL * index < UsableSize(payload);
    terminates \true;
    assigns g_cells[PayloadCell(payload, index)];
    ensures well_formed: WellFormed(heap);
    ensures stored: Word(PayloadCell(payload, index), size) == value;
    ensures contents_kept: ContentsKeptBut{Pre,Post}(BlockOf(payload)); */
void client_store(hp_heap *heap, void *payload, uint32_t index, uint32_t value, uint32_t other)
{
    cell *target = cells_at(heap, block_of(heap, payload) + 1 + index, 1);
    target->size = value;
    target->tag = other;
    //@ ghost still_stored(heap);
}

/*@ requires well_formed: WellFormed(heap);
    requires own_block: IsPayload(payload) && CELL * index < UsableSize(payload);
    terminates \true;
    assigns \nothing;
    ensures loaded: \result == Word(PayloadCell(payload, index), size); */
uint32_t client_load(hp_heap *heap, void *payload, uint32_t index)
{
    return cells_at(heap, block_of(heap, payload) + 1 + index, 1)->size;
}

/* So does a store by anyone into a gap, beyond the end marker, or into another object. */
/*@ requires well_formed: WellFormed(heap) && \valid(target);
    requires not_ours: (\base_addr(target) != \base_addr(g_cells) && \base_addr(target) != \base_addr(heap)) ||
      (target == g_cells + index && (index > g_top || (Focus(gap) && Gap(gap) && gap < index < g_end[gap])));
    terminates \true;
    assigns *target;
    ensures well_formed: WellFormed(heap);
    ensures contents_kept: ContentsKept{Pre,Post}; */
void client_store_elsewhere(hp_heap *heap, cell *target, uint32_t value, uint32_t other)
    /*@ ghost (uint32_t index, block gap) */
{
    target->size = value;
    target->tag = other;
    //@ ghost still_stored(heap);
}

/* A value outlives the whole life of another block. */
/*@ requires well_formed: WellFormed(heap) && IsPayload(kept);
    CALLS_ALLOCATOR;
    assigns EVERYTHING(heap), USAGE(heap), STOP;
    ensures well_formed: WellFormed(heap) && IsPayload(kept);
    ensures survives: \result == value; */
uint32_t client_neighbour(hp_heap *heap, void *kept, size_t size, uint32_t value)
{
    client_store(heap, kept, 0, value, 0);
    //@ assert focus: Inside(BlockOf(kept), BlockOf(kept) + 1);
    void *other = hp_malloc(heap, size);
    if (other != NULL) {
        client_store(heap, other, 0, value / 2, 0);
        hp_free(heap, other);
    }
    return client_load(heap, kept, 0);
}

/* Whether hp_realloc moves the block, resizes it in place or fails, the old contents are there. */
/*@ requires well_formed: WellFormed(heap) && IsPayload(payload);
    requires in_both: CELL * index < UsableSize(payload) && CELL * index < size;
    CALLS_ALLOCATOR;
    assigns EVERYTHING(heap), USAGE(heap), STOP;
    ensures same: \result == \old(Word(PayloadCell(payload, index), size)); */
uint32_t client_realloc(hp_heap *heap, void *payload, size_t size, uint32_t index)
{
    void *resized = hp_realloc(heap, payload, size);
    void *now = resized != NULL ? resized : payload;
    /*@ assert focus: Offset(1 + index) && Inside(BlockOf(payload), PayloadCell(payload, index)) &&
          Inside(BlockOf(now), PayloadCell(now, index)); */
    return client_load(heap, now, index);
}

/* From nothing but a buffer: hp_calloc must succeed, and gives zeroes. */
/*@ requires handle: Handle(heap);
    requires buffer: 0 < (uintptr_t)memory <= UINTPTR_MAX - 4096 &&
      Granted((uintptr_t)memory, (uintptr_t)memory + 4096);
    requires in_range: index < 500;
    CALLS_ALLOCATOR;
    assigns *heap, EVERYTHING(heap), USAGE(heap), STOP;
    ensures zero: \result == 0; */
uint32_t client_from_a_buffer(hp_heap *heap, void *memory, uint32_t index)
{
    hp_init_buffer(heap, memory, 4096);
    void *zeroes = hp_calloc(heap, 500, 8);
    return client_load(heap, zeroes, index);
}

/* What was freed can be had again, whatever the source says. */
/*@ requires well_formed: WellFormed(heap) && IsPayload(payload);
    requires no_larger: size <= UsableSize(payload) && size <= HP_MAX_REQUEST;
    CALLS_ALLOCATOR;
    assigns EVERYTHING(heap), USAGE(heap), STOP;
    ensures succeeds: \result; */
bool client_reuse(hp_heap *heap, void *payload, size_t size)
{
    //@ assert whole_grains: Size(BlockOf(payload)) % GRAIN == 0;
    //@ assert fits: CellsFor(size) <= Size(BlockOf(payload));
    hp_free(heap, payload);
    return hp_malloc(heap, size) != NULL;
}

/* A walk ends, and meets every live block once. */
/*@ requires well_formed: WellFormed(heap);
    terminates \true;
    assigns \nothing;
    ensures all: \result == Count(HP_LIVE, g_top); */
size_t client_walk(const hp_heap *heap)
{
    size_t live = 0;
    hp_block current = hp_first_block(heap);
    /*@ loop invariant is_block: Focus(CURRENT) && Block(CURRENT) && current.offset % CELL == 0;
        loop invariant described: current.state == g_state[CURRENT] &&
          (CURRENT != g_top ==> current.size == CELL * Size(CURRENT));
        loop invariant counted: live == Count(HP_LIVE, CURRENT) <= CURRENT;
        loop assigns current, live;
        loop variant g_top - CURRENT; */
    while (current.state != HP_END) {
        //@ ghost tally_one_block((block)CURRENT, HP_LIVE);
        if (current.state == HP_LIVE)
            live++;
        current = hp_next_block(heap, current);
    }
    return live;
}
