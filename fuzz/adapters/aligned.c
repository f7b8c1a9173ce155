/* The aligned allocator. The input chooses its way, alignment, maximum and backing. Choice 0 is
   over-allocation for 32 bytes, on the reference heap. */
#include <heapproof/aligned.h>
#include <heapproof/heap.h>
#include <heapproof/target.h>

#include <errno.h>
#include <unistd.h>

/* The least of the three. The chosen one is checked here. */
const size_t target_alignment = 16;

static hp_aligned aligned;
static hp_heap heap;

static void *heap_malloc(void *context, size_t size)
{
    return hp_malloc(context, size);
}

static void *heap_realloc(void *context, void *block, size_t size)
{
    return hp_realloc(context, block, size);
}

static void heap_free(void *context, void *block)
{
    hp_free(context, block);
}

static size_t heap_usable_size(void *context, void *block)
{
    return hp_usable_size(context, block);
}

static const hp_backing on_the_heap = {.malloc = heap_malloc,
                                       .realloc = heap_realloc,
                                       .free = heap_free,
                                       .usable_size = heap_usable_size,
                                       .context = &heap};

void target_free(void *block)
{
    hp_aligned_free(&aligned, block);
}

#ifdef HEAPPROOF_UNCHECKED

bool target_start(void)
{
    hp_init_sbrk(&heap, sbrk);
    return hp_aligned_init(&aligned, &on_the_heap, 32);
}

void *target_malloc(size_t size)
{
    return hp_aligned_malloc(&aligned, size);
}

void *target_realloc(void *block, size_t size)
{
    return hp_aligned_realloc(&aligned, block, size);
}

#else
#include "adapter.h"

#include <malloc.h>
#include <string.h>

static void *heap_memalign(void *context, size_t alignment, size_t size)
{
    return hp_memalign(context, alignment, size);
}

/* The worst backing that is still correct: its blocks start at any address and end where the
   granted memory does, its realloc always moves, and it does not tell a block's size. */

enum { SKEWS = 128, LARGEST_MOVED = 1 << 16 };

static void *skewed_memalign(void *context, size_t alignment, size_t size)
{
    static size_t requests;
    (void)context;
    size_t skew = (++requests * 37 + size % SKEWS) % SKEWS / alignment * alignment;
    expect(size != 0, "the backing was asked for size 0");
    char *piece = size > SIZE_MAX - skew ? NULL : memalign(SKEWS, skew + size);
    return piece == NULL ? NULL : piece + skew;
}

static void *skewed_malloc(void *context, size_t size)
{
    return skewed_memalign(context, 1, size);
}

static char *piece_of(void *block)
{
    expect(block != NULL, "the backing was given NULL for a block");
    return (char *)block - (uintptr_t)block % SKEWS;
}

static void skewed_free(void *context, void *block)
{
    (void)context;
    free(piece_of(block));
}

/* Large sizes are refused: all of the new size would be copied, and slow the campaign. */
static void *skewed_realloc(void *context, void *block, size_t size)
{
    size_t old_size = malloc_usable_size(piece_of(block)) - (uintptr_t)block % SKEWS;
    void *moved = size > LARGEST_MOVED ? NULL : skewed_malloc(context, size);
    if (moved != NULL) {
        memcpy(moved, block, old_size < size ? old_size : size);
        skewed_free(context, block);
    }
    return moved;
}

static const hp_backing skewed = {
    .malloc = skewed_malloc, .realloc = skewed_realloc, .free = skewed_free};

static void *(*chosen_memalign)(void *context, size_t alignment, size_t size);
static size_t chosen_alignment, chosen_max;

static int as_posix_memalign(void *context, void **output, size_t alignment, size_t size)
{
    void *block = chosen_memalign(context, alignment, size);
    *output = block != NULL ? block : output; /* a failure may leave anything there */
    return block != NULL ? 0 : ENOMEM;
}

bool target_start(void)
{
    static const size_t alignments[] = {32, 16, 64};
    static const size_t maxima[] = {HP_ALIGNED_DEFAULT_MAX, SIZE_MAX, 4096 + HP_ALIGNED_MARGIN};
    enum { OVER_ALLOCATION, POSIX_MEMALIGN, MEMALIGN };
    unsigned choice = heapproof_choice(2 * 3 * 3 * 3), way = choice / 2 % 3;
    chosen_alignment = alignments[choice / 6 % 3];
    chosen_max = maxima[choice / 18];
    chosen_memalign = choice % 2 == 0 ? heap_memalign : skewed_memalign;

    hp_backing backing = choice % 2 == 0 ? on_the_heap : skewed;
    backing.posix_memalign = way == POSIX_MEMALIGN ? as_posix_memalign : NULL;
    backing.memalign = way == MEMALIGN ? chosen_memalign : NULL;
    hp_init_sbrk(&heap, sbrk);
    memset(&aligned, 1, sizeof aligned); /* init must not count on a zeroed struct */
    expect(!hp_aligned_init(&aligned, &backing, 48), "init accepted an alignment of 48");
    expect(hp_aligned_init(&aligned, &backing, chosen_alignment), "init refused a sound backing");
    hp_aligned_set_lock(&aligned, harness_lock());
    if (chosen_max != HP_ALIGNED_DEFAULT_MAX)
        hp_aligned_set_max(&aligned, chosen_max);
    return true;
}

static void *checked(void *block, size_t size)
{
    expect((uintptr_t)block % chosen_alignment == 0, "the block lacks the chosen alignment");
    expect(block == NULL || size <= chosen_max - HP_ALIGNED_MARGIN,
           "a size above the maximum less 32 was not refused");
    return block;
}

void *target_malloc(size_t size)
{
    return checked(hp_aligned_malloc(&aligned, size), size);
}

void *target_realloc(void *block, size_t size)
{
    return checked(hp_aligned_realloc(&aligned, block, size), size);
}

bool target_check(void)
{
    heapproof_lock();
    bool is_healthy = hp_check(&heap);
    heapproof_unlock();
    return is_healthy;
}

#endif
