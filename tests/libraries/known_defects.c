/* The defects that campaigns find in Debian 12's allocators, without heapproof. Run it with the
   library in LD_PRELOAD and its name as the argument. It exits with 0 if all is well. */
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int misaligns(size_t alignment, size_t size)
{
    static void *volatile blocks[16];
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[i] = memalign(alignment, size);
        if ((uintptr_t)blocks[i] % alignment != 0) {
            printf("memalign(%zu, %zu) returned %p\n", alignment, size, blocks[i]);
            return 1;
        }
    }
    return 0;
}

/* More than the kernel will commit, but not more than it will reserve. NULL is the right answer. */
static int asks_too_much(void)
{
    void *volatile block = malloc(((size_t)1 << 40) - ((size_t)1 << 30));
    free(block);
    return 0;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    if (strcmp(arguments[1], "mimalloc") == 0)
        return misaligns(256, 256);
    return strcmp(arguments[1], "jemalloc") == 0 ? misaligns(16, 0) : asks_too_much();
}
