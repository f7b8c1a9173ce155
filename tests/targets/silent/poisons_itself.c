/* A stack of blocks that tells ASan about its free memory, however large the pool is.

   heapproof fuzz tests/targets/silent/poisons_itself.c */
#include <heapproof/target.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>

static char *first, *top, *end;
static size_t live;

bool target_init(void *memory, size_t size)
{
    first = top = (char *)memory + -(uintptr_t)memory % 8;
    end = (char *)memory + size;
    ASAN_POISON_MEMORY_REGION(memory, size);
    return true;
}

void *target_malloc(size_t size)
{
    char *block = top;
    if (size >= (size_t)(end - top) / 8 * 8)
        return NULL;
    top += size / 8 * 8 + 8;
    live++;
    ASAN_UNPOISON_MEMORY_REGION(block, size + 1);
    block[size] = 1;
    return block;
}

void target_free(void *block)
{
    if (block != NULL && --live == 0) {
        top = first;
        ASAN_POISON_MEMORY_REGION(top, (size_t)(end - top));
    }
}
