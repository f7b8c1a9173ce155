/* Contracts of the static functions of allocator/heap/payload.c. */

/*@ TAKES_A_LIVE_BLOCK;
    terminates \true;
    assigns g_cells[b + 1 .. g_end[b] - 1];
    ENSURES_STORED(heap);
    ensures zeroed: Zeroed(b);
    ensures contents_kept: ContentsKeptBut{Pre,Post}(b); */
static void zero_payload(hp_heap *heap, block b);

/*@ terminates \true;
    assigns \nothing;
    ensures exact: \result <==> count * size <= HP_MAX_REQUEST; */
static bool product_fits(size_t count, size_t size);

/*@ terminates \true;
    assigns \nothing;
    ensures exact: \result == \min(count * size, HP_MAX_REQUEST + 1); */
static size_t product_or_too_much(size_t count, size_t size);
