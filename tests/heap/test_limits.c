/* The smallest and the largest heap. Plain asserts, so that it also builds for 32 bits. */
#define _DEFAULT_SOURCE
#include "source.h"

#include <sys/mman.h>

static void buffers_of_every_small_size_at_every_address(void)
{
    for (size_t skew = 0; skew < 32; skew++)
        for (size_t size = 0; size < 100; size++) {
            start_heap(skew, size + 16);
            void *buffer = fake_sbrk((intptr_t)size);
            size_t padding = (2 * HP_ALIGN - 8 - skew % HP_ALIGN) % HP_ALIGN;
            bool fits = size >= padding + 24;
            bool started = hp_init_buffer(&heap, buffer, size);
            assert(started == fits && (fits || size < HP_MIN_BUFFER));

            size_t blocks = 0;
            for (void *block; (block = hp_calloc(&heap, 1, 8)) != NULL; blocks++)
                assert((uintptr_t)block % HP_ALIGN == 0);
            assert(blocks == (fits ? (size - padding - 8) / 16 : 0));
            assert(hp_check(&heap) && foreign_bytes_intact());
        }
    bool started = hp_init_buffer(&heap, NULL, 1000);
    assert(!started && hp_malloc(&heap, 1) == NULL);
}

/* Address space only: the heap touches a few pages of it. */
#if HP_MAX_HEAP <= INTPTR_MAX
static const size_t VAST = (size_t)HP_MAX_HEAP + (1 << 20);
#else
static const size_t VAST = HP_MAX_REQUEST + 48; /* a 32-bit process cannot map the whole span */
#endif
static const size_t LARGEST = HP_MAX_REQUEST - (HP_ALIGN - 8); /* fits at any address */
static unsigned char *vast;
static size_t vast_break;

static void *vast_sbrk(intptr_t increment)
{
    size_t before = vast_break;
    if (increment > 0 && (size_t)increment > VAST - before)
        return (void *)-1;
    vast_break += (size_t)increment;
    return (void *)((uintptr_t)vast + before);
}

static void holds_the_largest_request_and_no_more(void)
{
    assert(hp_malloc(&heap, (size_t)HP_MAX_REQUEST + 1) == NULL);
    unsigned char *block = hp_malloc(&heap, LARGEST);
    assert(block != NULL && hp_usable_size(&heap, block) >= LARGEST);
    block[0] = block[LARGEST - 1] = 1;
    assert(hp_malloc(&heap, 64) == NULL && hp_check(&heap));

    assert(hp_realloc(&heap, block, 8) == block);
    assert(hp_realloc(&heap, block, LARGEST) == block);
    hp_free(&heap, block);
    assert(hp_statistics(&heap).free_bytes <= HP_MAX_HEAP);
    const size_t alignment = (size_t)1 << 29;
    block = hp_memalign(&heap, alignment, alignment);
    assert(block != NULL && (uintptr_t)block % alignment == 0);
    hp_free(&heap, block);
    assert(hp_check(&heap));
}

static void the_largest_heap_at_every_address(void)
{
    for (size_t skew = 0; skew < HP_ALIGN; skew++) {
        bool started = hp_init_buffer(&heap, vast + skew, VAST - skew);
        assert(started);
        holds_the_largest_request_and_no_more();
        assert(hp_trim(&heap) == 0);

        vast_break = skew;
        hp_init_sbrk(&heap, vast_sbrk);
        holds_the_largest_request_and_no_more();
        assert(hp_trim(&heap) >= LARGEST && vast_break <= 32);
    }
}

#if HP_MAX_HEAP <= INTPTR_MAX
static void a_grant_out_of_reach_is_given_back(void)
{
    vast_break = 0;
    hp_init_sbrk(&heap, vast_sbrk);
    assert(hp_malloc(&heap, 8) != NULL);
    vast_break = HP_MAX_HEAP;
    assert(hp_malloc(&heap, 20000) == NULL && vast_break == HP_MAX_HEAP);
    vast_break = HP_MAX_HEAP - 100000;
    assert(hp_malloc(&heap, 20000) != NULL && hp_check(&heap));
}
#else
static void *map_at(uintptr_t address, size_t size)
{
    void *memory = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    assert(memory == (void *)address);
    return memory;
}

/* An STM32's SRAM and its SDRAM. */
static void regions_more_than_2_gib_apart(void)
{
    bool started = hp_init_buffer(&heap, map_at(0x20000000, 4096), 4096);
    assert(started && hp_add_region(&heap, map_at(0xC0000000, 1 << 20), 1 << 20));
    void *near = hp_malloc(&heap, 100), *far = hp_malloc(&heap, 5000);
    assert((uintptr_t)near < 0x20001000 && (uintptr_t)far > 0xC0000000);
    hp_free(&heap, hp_realloc(&heap, near, 9000));
    hp_free(&heap, far);
    assert(hp_check(&heap) && hp_statistics(&heap).free_blocks == 2);
    munmap((void *)0x20000000, 4096);
    munmap((void *)0xC0000000, 1 << 20);
}
#endif

int main(void)
{
    buffers_of_every_small_size_at_every_address();
#if HP_MAX_HEAP > INTPTR_MAX
    regions_more_than_2_gib_apart();
#endif
    vast = mmap(NULL, VAST, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
    assert(vast != MAP_FAILED);
    the_largest_heap_at_every_address();
#if HP_MAX_HEAP <= INTPTR_MAX
    a_grant_out_of_reach_is_given_back();
#endif
    return 0;
}
