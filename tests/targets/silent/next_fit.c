/* Next fit: a repeated sequence wanders through the whole heap before it reuses an address.

   heapproof fuzz tests/targets/silent/next_fit.c --prefix next_ */
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    _Alignas(8) unsigned cells; /* this one included */
    bool used;
} cell;

enum { CELLS = 32 * 1024 };

static cell heap[CELLS] = {{CELLS, false}};
static unsigned rover;

static bool fits(unsigned at, unsigned cells)
{
    cell *block = &heap[at];
    if (block->used)
        return false;
    while (at + block->cells < CELLS && !block[block->cells].used)
        block->cells += block[block->cells].cells;
    return block->cells >= cells;
}

void *next_malloc(size_t size)
{
    if (size == 0 || size > sizeof heap)
        return NULL;
    unsigned cells = (size + sizeof(cell) - 1) / sizeof(cell) + 1;
    /* Two laps, because the free blocks around the rover merge only when entered from below. */
    for (unsigned passed = 0; !fits(rover, cells); rover = (rover + heap[rover].cells) % CELLS) {
        passed += heap[rover].cells;
        if (passed > 2 * CELLS)
            return NULL;
    }
    cell *block = &heap[rover];
    if (block->cells > cells)
        block[cells] = (cell){block->cells - cells, false};
    *block = (cell){cells, true};
    rover = (rover + cells) % CELLS;
    return block + 1;
}

void next_free(void *payload)
{
    if (payload)
        ((cell *)payload - 1)->used = false;
}
