/* Slots of 64 bytes in one pool or several, with glibc's mallinfo2. The input's choice picks a fault. */
#include <heapproof/target.h>

#include <malloc.h>

enum habit { SOUND, USES_HALF, COUNTS_FREE_SLOTS, JOINS_REGIONS_BADLY };

#define HAS(habit) (heapproof_choice(256) == (habit))

enum { SLOT = 64 };

const size_t target_pool_min = 4096, target_pool_max = 65536, target_pool_alignment = SLOT;

static void *spare;
static char *latest_end;
static size_t used, unused;

void target_free(void *block)
{
    if (block == NULL)
        return;
    *(void **)block = spare;
    spare = block;
    used--, unused++;
}

bool target_add_region(void *memory, size_t size)
{
    char *slot = (char *)memory - (memory == latest_end && HAS(JOINS_REGIONS_BADLY) ? SLOT : 0);
    latest_end = (char *)memory + size / (HAS(USES_HALF) ? 2 : 1);
    for (; slot + SLOT <= latest_end; slot += SLOT, used++)
        target_free(slot);
    return true;
}

bool target_init(void *memory, size_t size)
{
#ifdef LARGEST_TAKEN
    if (size > LARGEST_TAKEN)
        return false;
#endif
    return target_add_region(memory, size);
}

void *target_malloc(size_t size)
{
    void *block = size <= SLOT ? spare : NULL;
    if (block != NULL) {
        spare = *(void **)block;
        used++, unused--;
    }
    return block;
}

#ifdef LARGEST_TAKEN
void *target_realloc(void *block, size_t size)
{
    return block == NULL ? target_malloc(size) : NULL;
}
#endif

struct mallinfo2 target_mallinfo2(void)
{
    return (struct mallinfo2){.uordblks = SLOT * (HAS(COUNTS_FREE_SLOTS) ? 3 * unused : used)};
}
