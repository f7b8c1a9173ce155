/* heap_costs CALLS: random calls on short-lived heaps whose source jumps and refuses. Prints the
   highest count of each function; heap_costs.py makes the heap's code count its instructions. */
#include "base/random.h"

#include <heapproof/heap.h>

#include <stdio.h>
#include <stdlib.h>

uint64_t instructions, saved_register;

enum function { MALLOC, CALLOC, MEMALIGN, REALLOC, FREE, TRIM, FUNCTIONS };
static const char *const names[] = {"hp_malloc",  "hp_calloc", "hp_memalign",
                                    "hp_realloc", "hp_free",   "hp_trim"};
enum { LIVE = 24, CALLS_PER_HEAP = 200, SMALLEST_USABLE = 8 };

static struct random generator;
static char memory[1 << 26];
static size_t brk_offset;
static bool grew, refused_last;

static void *source(intptr_t increment)
{
    if (increment > 0 && one_in(&generator, 3))
        brk_offset += below(&generator, 100);
    if (increment > 0) {
        grew = true;
        refused_last = one_in(&generator, 3) || brk_offset + (size_t)increment > sizeof memory;
        if (refused_last)
            return NULL;
    }
    brk_offset += (size_t)increment;
    return &memory[brk_offset - (size_t)increment];
}

/* False if the call copied or zeroed more than a smallest block. */
static bool call(hp_heap *heap, enum function function, void **place)
{
    size_t size = one_in(&generator, 4) ? SMALLEST_USABLE : of_magnitude(&generator, 3, 16);
    void *old = *place;
    bool is_smallest = hp_usable_size(heap, old) == SMALLEST_USABLE;
    instructions = 0;
    switch (function) {
    case MALLOC:
        *place = hp_malloc(heap, size);
        return true;
    case CALLOC:
        *place = hp_calloc(heap, 1, SMALLEST_USABLE);
        return true;
    case MEMALIGN:
        *place = hp_memalign(heap, (size_t)32 << below(&generator, 8), size);
        return true;
    case REALLOC: {
        void *resized = hp_realloc(heap, old, size);
        *place = resized != NULL ? resized : old;
        return *place == old || is_smallest;
    }
    case FREE:
        hp_free(heap, old);
        *place = NULL;
        return true;
    default:
        hp_trim(heap);
        return true;
    }
}

int main(int count, char **arguments)
{
    uint64_t most[FUNCTIONS][2] = {0};
    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : 0; left > 0;) {
        void *blocks[LIVE] = {0};
        hp_heap heap;
        brk_offset = below(&generator, 16);
        hp_init_sbrk(&heap, source);
        for (int i = 0; i < CALLS_PER_HEAP; i++, left--) {
            void **place = &blocks[below(&generator, LIVE)];
            enum function function = below(&generator, 3) + (*place == NULL ? MALLOC : REALLOC);
            grew = refused_last = false;
            /* A last refusal is what starts the search of a bin. */
            if (call(&heap, function, place) && !refused_last &&
                instructions > most[function][grew])
                most[function][grew] = instructions;
        }
    }
    for (int function = 0; function < FUNCTIONS; function++)
        printf("%s %ju %ju\n", names[function], (uintmax_t)most[function][false],
               (uintmax_t)most[function][true]);
}
