/* Measures the same promises of hp_aligned over libc's malloc, or of FFmpeg's libavutil. */
#include <heapproof/aligned.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *av_malloc(size_t size);
void *av_realloc(void *block, size_t size);
void av_max_alloc(size_t max);

static hp_aligned aligned;
static bool is_ours;

static void *libc_malloc(__attribute__((unused)) void *context, size_t size)
{
    return malloc(size);
}

static void *libc_realloc(__attribute__((unused)) void *context, void *block, size_t size)
{
    return realloc(block, size);
}

static void libc_free(__attribute__((unused)) void *context, void *block)
{
    free(block);
}

static int libc_posix_memalign(__attribute__((unused)) void *context, void **block,
                               size_t alignment, size_t size)
{
    return posix_memalign(block, alignment, size);
}

static void *allocate(size_t size)
{
    return is_ours ? hp_aligned_malloc(&aligned, size) : av_malloc(size);
}

static void *resize(void *block, size_t size)
{
    return is_ours ? hp_aligned_realloc(&aligned, block, size) : av_realloc(block, size);
}

static uintptr_t lowest_bit(uintptr_t bits)
{
    return bits & -bits;
}

static size_t largest_size_under(size_t max)
{
    if (is_ours)
        hp_aligned_set_max(&aligned, max);
    else
        av_max_alloc(max);
    size_t size = 2 * max;
    while (size > 0 && allocate(size) == NULL)
        size--;
    return size;
}

int main(int count, char **arguments)
{
    enum { BLOCKS = 1000 };
    static char *blocks[BLOCKS], contents[BLOCKS];
    hp_backing libc = {libc_malloc, libc_realloc, libc_free, .posix_memalign = libc_posix_memalign};
    is_ours = count > 1 && hp_aligned_init(&aligned, &libc, strtoul(arguments[1], NULL, 10));

    uintptr_t allocated = 0, resized = 0;
    bool kept = true;
    for (size_t i = 0; i < BLOCKS; i++) {
        contents[i] = (char)(i * 7);
        blocks[i] = memcpy(allocate(i), contents, i);
        allocated |= (uintptr_t)blocks[i];
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = resize(blocks[i], 3 * i + 100);
        resized |= (uintptr_t)blocks[i];
        kept &= memcmp(blocks[i], contents, i) == 0;
    }
    bool zero = allocate(0) != NULL && resize(blocks[1], 0) != NULL;
    printf("%zu %zu %d %d %zu\n", (size_t)lowest_bit(allocated), (size_t)lowest_bit(resized), kept,
           zero, largest_size_under(1000));
    return 0;
}
