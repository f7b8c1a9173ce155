/* Payloads of several types in the same bytes, with the whole heap inlined into the caller. */
#include <assert.h>
#include <heapproof/heap.h>

static hp_heap heap;
static unsigned char buffer[4096];

#define ROUND_TRIP(name, type, value)                                                              \
    __attribute__((flatten, noinline)) static void name(void)                                      \
    {                                                                                              \
        typedef type item;                                                                         \
        item *first = hp_malloc(&heap, 2 * sizeof(item));                                          \
        void *fence = hp_malloc(&heap, 1);                                                         \
        first[0] = first[1] = (value);                                                             \
        item *moved = hp_realloc(&heap, first, 40 * sizeof(item));                                 \
        assert(moved[0] == (value) && moved[1] == (value));                                        \
        moved[0] = moved[1] = moved[2] = (value);                                                  \
        hp_free(&heap, moved);                                                                     \
        item *cleared = hp_calloc(&heap, 40, sizeof(item));                                        \
        assert(cleared[0] == 0 && cleared[1] == 0 && cleared[2] == 0);                             \
        cleared[0] = (value);                                                                      \
        hp_free(&heap, cleared);                                                                   \
        hp_free(&heap, fence);                                                                     \
        assert(hp_check(&heap));                                                                   \
    }

ROUND_TRIP(doubles, double, 1.5)
ROUND_TRIP(floats, float, 2.5F)
ROUND_TRIP(shorts, short, -3)
ROUND_TRIP(longs, long long, -4)
ROUND_TRIP(pointers, hp_heap *, &heap)

int main(void)
{
    hp_init_buffer(&heap, buffer, sizeof buffer);
    doubles();
    floats();
    shorts();
    longs();
    pointers();
    return 0;
}
