/* Contracts of allocator/heap/layout.h. */

/*@ requires granted: Usable(heap, b, 1);
    terminates \true;
    assigns \result \from g_cells, b;
    ensures place: \result == g_cells + b && \valid(\result); */
static inline cell *header(const hp_heap *heap, block b);

/*@ requires granted: Usable(heap, b, 2);
    terminates \true;
    assigns \result \from g_cells, b;
    ensures place: \result == (link_pair *)(g_cells + b + 1) && \valid(\result); */
static inline link_pair *links(const hp_heap *heap, block b);

/* The readers answer in terms of the model, so their callers need not reason about memory. */
#define READS_A_HEADER \
  requires consistent: Consistent(heap); \
  requires is_block: Focus(b) && Block(b) && g_limit > 0; \
  terminates \true; \
  assigns \nothing

/*@ requires not_the_marker: b != g_top;
    READS_A_HEADER;
    ensures size: \result == Size(b); */
static inline cell_count cells_in(const hp_heap *heap, block b);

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

/*@ requires free: Free(b);
    READS_A_HEADER;
    ensures next: \result == g_next[b]; */
static inline block next_in_bin(const hp_heap *heap, block b);

/*@ requires granted: Usable(heap, b, 1);
    requires fits: CELL * cells <= UINT32_MAX && before <= b && state < CELL;
    terminates \true;
    assigns Word(b, size), Word(b, tag);
    ensures size: Word(b, size) == CELL * cells;
    ensures tag: Word(b, tag) == CELL * (b - before) + state; */
static inline void write_header(hp_heap *heap, block b, cell_count cells, block before, uint32_t state);

/*@ requires granted: Usable(heap, b, 1) && Usable(heap, after, 1) && b < after;
    terminates \true;
    assigns Word(b, size), Word(after, tag);
    ensures size: Word(b, size) == CELL * (after - b);
    ensures tag: Word(after, tag) == CELL * (after - b) + \old(StoredState(after)); */
static inline void set_boundary(hp_heap *heap, block b, block after);

/*@ requires granted: Usable(heap, b, 1) && b < heap->top &&
      (MIN_CELLS <= StoredCells(b) <= heap->top - b ==> Usable(heap, b + StoredCells(b), 1));
    terminates \true;
    assigns \nothing;
    ensures exact: \result <==> NextAgrees(heap, b); */
static inline bool next_header_agrees(const hp_heap *heap, block b);

/*@ requires consistent: Consistent(heap);
    requires live: Live(b);
    terminates \true;
    assigns \result \from heap->base, b;
    ensures inverse: BlockOf(\result) == b && Focus(b);
    ensures payload: IsPayload(\result) && IsItsAddress(\result) && (uintptr_t)\result == Address(b + 1);
    ensures aligned: Aligned((uintptr_t)\result, HP_ALIGN); */
static inline void *payload_of(const hp_heap *heap, block b);

/*@ requires inside: StoredExtent(heap) && payload != \null &&
      Address(1) <= (uintptr_t)payload < Address(MAX_CELLS + 1);
    terminates \true;
    assigns \nothing;
    ensures inverse: \result == BlockOf(payload); */
static inline block block_of(const hp_heap *heap, const void *payload);
