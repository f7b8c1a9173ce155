/* Calls that look into a block of the caller's. They need no lock for that: a neighbour's call
 * rewrites the tag of a live block, but never its size. */
#include "layout.h"

size_t hp_usable_size(const hp_heap *heap, const void *payload)
{
    return payload == NULL ? 0 : (size_t)(cells_in(heap, block_of(heap, payload)) - 1) * CELL;
}

static void zero_payload(hp_heap *heap, block b)
{
    cell_count count = cells_in(heap, b) - 1;
    cell *payload = cells_at(heap, b + 1, count);
    //@ ZERO_LOOP(b, i, count);
    for (cell_count i = 0; i < count; i++)
        payload[i].size = payload[i].tag = 0;
}

/* Divides, because the product itself might wrap. */
static bool product_fits(size_t count, size_t size)
{
    return size == 0 || count <= HP_MAX_REQUEST / size;
}

static size_t product_or_too_much(size_t count, size_t size)
{
    return product_fits(count, size) ? count * size : HP_MAX_REQUEST + 1;
}

void *hp_calloc(hp_heap *heap, size_t count, size_t size)
{
    void *payload = hp_malloc(heap, product_or_too_much(count, size));
    if (payload != NULL)
        zero_payload(heap, block_of(heap, payload));
    return payload;
}
