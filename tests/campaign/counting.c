/* Slots of 64 bytes from sbrk. With MOST_LIVE it stops once that many are live. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

enum { SLOT = 64 };

static void *spare;
static size_t live;

void *target_malloc(size_t size)
{
    char *block = size > SLOT ? NULL : spare;
    if (block != NULL)
        spare = *(void **)block;
    else if (size > SLOT || (block = sbrk(2 * SLOT)) == (void *)-1)
        return NULL;
    live++;
#ifdef MOST_LIVE
    assert(live < MOST_LIVE);
#endif
    return block + -(uintptr_t)block % SLOT;
}

void target_free(void *block)
{
    if (block == NULL)
        return;
    live--;
    *(void **)block = spare;
    spare = block;
}
