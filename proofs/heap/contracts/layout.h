/* Contracts of allocator/heap/layout.h. */

/*@ requires granted: Usable(heap, b, 1);
    terminates \true;
    assigns \result \from g_cells, b;
    ensures place: \result == g_cells + b && \valid(\result); */
static inline cell *header(const hp_heap *heap, block b);

/*@ requires granted: Usable(heap, b + 1, 1);
    terminates \true;
    assigns \result \from g_cells, b;
    ensures place: \result == g_cells + b + 1 && \valid(\result); */
static inline cell *links(const hp_heap *heap, block b);

/* The readers answer in terms of the model, so their callers need not reason about memory. */
#define READS_A_HEADER \
  requires consistent: Consistent(heap); \
  requires is_block: Focus(b) && Block(b) && g_limit > 0; \
  terminates \true; \
  assigns \nothing

/*@ requires not_the_marker: b != g_top;
    READS_A_HEADER;
    ensures size: \result == Size(b); */
static inline uint32_t cells_in(const hp_heap *heap, block b);

/*@ READS_A_HEADER;
    ensures state: \result == g_state[b]; */
static inline uint32_t state_of(const hp_heap *heap, block b);

/*@ requires not_the_marker: b != g_top;
    READS_A_HEADER;
    ensures after: \result == g_end[b];
    ensures is_block: Focus(\result) && Block(\result); */
static inline block block_after(const hp_heap *heap, block b);

/*@ READS_A_HEADER;
    ensures before: \result == g_before[b] <= b;
    ensures is_block: Focus(\result) && Block(\result); */
static inline block block_before(const hp_heap *heap, block b);

/*@ requires granted: Usable(heap, b, 1);
    requires fits: cells <= MAX_CELLS && before <= b && state < CELL;
    terminates \true;
    assigns Word(b, SIZE), Word(b, TAG);
    ensures size: Word(b, SIZE) == CELL * cells;
    ensures tag: Word(b, TAG) == CELL * (b - before) + state; */
static inline void write_header(hp_heap *heap, block b, uint32_t cells, block before, uint32_t state);

/*@ requires granted: Usable(heap, b, 1) && before <= b;
    terminates \true;
    assigns Word(b, SIZE), Word(b, TAG);
    ensures format: Word(b, SIZE) == FORMAT;
    ensures tag: Word(b, TAG) == CELL * (b - before) + HP_END; */
static inline void write_end_marker(hp_heap *heap, block b, block before);

/*@ requires granted: Usable(heap, b, 1);
    requires header: HeaderAt(b) && g_state[b] < CELL && state < CELL;
    terminates \true;
    assigns Word(b, TAG);
    ensures tag: Word(b, TAG) == CELL * (b - g_before[b]) + state; */
static inline void set_state(hp_heap *heap, block b, uint32_t state);

/*@ requires granted: Usable(heap, b, 1) && Usable(heap, after, 1);
    requires header: b < after && HeaderAt(after) && g_state[after] < CELL;
    terminates \true;
    assigns Word(b, SIZE), Word(after, TAG);
    ensures size: Word(b, SIZE) == CELL * (after - b);
    ensures tag: Word(after, TAG) == CELL * (after - b) + g_state[after]; */
static inline void set_boundary(hp_heap *heap, block b, block after);

/*@ requires consistent: Consistent(heap);
    requires live: b == NO_BLOCK || Live(b);
    terminates \true;
    assigns \result \from heap->base, b;
    ensures inverse: BlockOf(\result) == b && FocusIfAny(b);
    ensures null: \result == \null <==> b == NO_BLOCK;
    ensures payload: b != NO_BLOCK ==> IsPayload(\result) && (uintptr_t)\result == Address(b + 1);
    ensures aligned: b != NO_BLOCK ==> Aligned((uintptr_t)\result, HP_ALIGN); */
static inline void *payload_of(const hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap);
    requires payload: IsPayload(payload);
    terminates \true;
    assigns \nothing;
    ensures inverse: \result == BlockOf(payload); */
static inline block block_of(const hp_heap *heap, const void *payload);
