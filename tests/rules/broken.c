/* A small correct allocator, with one fault for each rule. A trace picks one with `choice N`. */
#include <heapproof/target.h>

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum fault {
    NONE,
    HANDS_OUT_TWICE,
    ENCLOSES_A_BLOCK,
    ZERO_TAKES_NO_ROOM,
    MISALIGNS,
    IGNORES_ALIGNMENT,
    STORES_MISALIGNED,
    WRITES_INTO_NEIGHBOUR,
    WRITES_MID_BLOCK,
    SWAPS_CONTENTS,
    FAILED_REALLOC_SCRIBBLES,
    TRIMS_LIVE_BLOCKS,
    ASKS_TOO_LITTLE,
    IGNORES_REFUSAL,
    READS_PAST_BREAK,
    WRITES_PAST_BREAK,
    WRITES_BELOW_ODD_BREAK,
    TRIMS_PAST_A_JUMP,
    INDEXES_PAST_TABLE,
    SIZE_WRAPS,
    PRODUCT_WRAPS,
    COPIES_TOO_LITTLE,
    CLEARS_TOO_LITTLE,
    UNDERSTATES_USABLE,
    OVERSTATES_USABLE,
    USABLE_COVERS_HEADER,
    FORGETS_FREED_BLOCKS,
    ACCEPTS_ANY_ALIGNMENT,
    WRITES_OUTPUT_ON_FAILURE,
    NULLS_OUTPUT_ON_FAILURE,
    MISCOUNTS,
    CALLS_FAIL,
    KEEPS_LOCK,
    UNLOCKS_TWICE,
    RELOCKS_MUTEX,
    GROWS_UNLOCKED,
    FOLLOWS_NULL,
    RECURSES,
    OVERRUNS_IN_LIBC,
    ASSERTS,
    OVERFLOWS_INT,
    COPIES_OVERLAPPING,
    SPINS,
    SLEEPS,
    LEAVES_ERRNO,
};

#define HAS(fault) (heapproof_choice(256) == (fault))

enum { ALIGN = 16 };

struct header {
    size_t size;
    struct header *next_free;
};

const size_t target_alignment = ALIGN;

static struct header *free_list, *latest;
static char *first_grant;
static int live_blocks;

static struct header *header_of(void *block)
{
    return (struct header *)block - 1;
}

static struct header *reuse(size_t size, size_t alignment)
{
    for (struct header **link = &free_list; *link != NULL; link = &(*link)->next_free) {
        struct header *found = *link;
        if (found->size == size && (uintptr_t)(found + 1) % alignment == 0) {
            *link = HAS(HANDS_OUT_TWICE) ? found : found->next_free;
            return found;
        }
    }
    return NULL;
}

static struct header *grow(size_t size, size_t alignment)
{
    size_t wanted = sizeof(struct header) + size + alignment - 1;
    char *start = sbrk((intptr_t)(HAS(ASKS_TOO_LITTLE) ? wanted - size / 2 : wanted));
    if (start == (void *)-1)
        return NULL;
    first_grant = first_grant == NULL ? start : first_grant;
    if (HAS(READS_PAST_BREAK))
        live_blocks += *(volatile char *)(start + wanted);
    if (HAS(WRITES_PAST_BREAK))
        memset(start, 0, wanted + 1);
    if (HAS(WRITES_BELOW_ODD_BREAK))
        start[-1] = 0;
    if (HAS(STORES_MISALIGNED))
        *(uint64_t *)(start + 1) = 0;
    char *block = start + sizeof(struct header);
    struct header *header = header_of(block + (0 - (uintptr_t)block) % alignment);
    header->size = size;
    return header;
}

static void misbehave(size_t size)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        int counts[4], spare[4];
    } table;
    char *neighbour = latest == NULL ? NULL : (char *)(latest + 1);
    if (HAS(WRITES_INTO_NEIGHBOUR) && neighbour != NULL)
        neighbour[0] ^= (char)0x80;
    if (HAS(WRITES_MID_BLOCK) && neighbour != NULL)
        neighbour[latest->size / 2 + 1] ^= 1;
    if (HAS(SWAPS_CONTENTS) && live_blocks == 2 && neighbour != NULL)
        memcpy(neighbour, first_grant + sizeof(struct header), ALIGN);
    if (HAS(COPIES_OVERLAPPING))
        memcpy(table.counts, table.counts + 1, size);
    if (HAS(INDEXES_PAST_TABLE))
        table.counts[size / 8]++;
    if (HAS(OVERFLOWS_INT))
        table.spare[0] = INT32_MAX - 1 + (int)size;
    for (int i = 0; HAS(RELOCKS_MUTEX) && i < 2; i++)
        pthread_mutex_lock(&mutex);
    if (HAS(CALLS_FAIL))
        heapproof_fail("a block is missing");
    if (HAS(FOLLOWS_NULL))
        free_list->size = 0;
    if (HAS(RECURSES))
        misbehave(size);
    if (HAS(OVERRUNS_IN_LIBC))
        live_blocks += memchr(&table, 1, size + sizeof table) != NULL;
    assert(!HAS(ASSERTS));
    while (HAS(SLEEPS))
        pause();
    while (HAS(SPINS))
        continue;
}

void *target_memalign(size_t alignment, size_t size)
{
    misbehave(size);
    if (HAS(ZERO_TAKES_NO_ROOM) && size == 0)
        return (char *)sbrk(0) + sizeof(struct header);
    if (HAS(ENCLOSES_A_BLOCK) && live_blocks == 1 && free_list != NULL) {
        free_list->size = size;
        return free_list + 1;
    }
    alignment = alignment < ALIGN || HAS(IGNORES_ALIGNMENT) ? ALIGN : alignment;
    bool fits = (size < SIZE_MAX / 4 && alignment < SIZE_MAX / 4) || HAS(SIZE_WRAPS);
    size = (size + ALIGN - 1) / ALIGN * ALIGN;

    heapproof_lock();
    struct header *header = fits ? reuse(size, alignment) : NULL;
    if (HAS(GROWS_UNLOCKED))
        heapproof_unlock();
    if (header == NULL && fits)
        header = grow(size, alignment);
    if (HAS(UNLOCKS_TWICE))
        heapproof_unlock();
    if (!HAS(GROWS_UNLOCKED) && !(HAS(KEEPS_LOCK) && header == NULL))
        heapproof_unlock();

    if (header == NULL && HAS(IGNORES_REFUSAL))
        return sbrk(0);
    if (header == NULL) {
        errno = HAS(LEAVES_ERRNO) ? 0 : ENOMEM;
        return NULL;
    }
    live_blocks++;
    latest = header;
    header->next_free = header;
    return (char *)(header + 1) + (HAS(MISALIGNS) ? 8 : 0);
}

void *target_malloc(size_t size)
{
    return target_memalign(ALIGN, size);
}

void target_free(void *block)
{
    if (block == NULL)
        return;
    assert(header_of(block)->next_free == header_of(block) || HAS(HANDS_OUT_TWICE));
    live_blocks -= HAS(MISCOUNTS) ? 2 : 1;
    if (!HAS(FORGETS_FREED_BLOCKS)) {
        header_of(block)->next_free = free_list;
        free_list = header_of(block);
    }
}

void *target_calloc(size_t count, size_t size)
{
    size_t product;
    if (__builtin_mul_overflow(count, size, &product) && !HAS(PRODUCT_WRAPS))
        product = SIZE_MAX;
    void *block = target_malloc(product);
    if (block != NULL)
        memset(block, 0, product - (HAS(CLEARS_TOO_LITTLE) ? 1 : 0));
    return block;
}

void *target_realloc(void *block, size_t size)
{
    void *moved = target_malloc(size);
    if (block != NULL && moved == NULL && HAS(FAILED_REALLOC_SCRIBBLES))
        *(char *)block ^= 1;
    if (block == NULL || moved == NULL)
        return moved;
    size_t common = header_of(block)->size < size ? header_of(block)->size : size;
    memcpy(moved, block, common - (HAS(COPIES_TOO_LITTLE) ? 1 : 0));
    target_free(block);
    return moved;
}

int target_posix_memalign(void **output, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) {
        if (!HAS(ACCEPTS_ANY_ALIGNMENT))
            return EINVAL;
        alignment = ALIGN;
    }
    void *block = target_memalign(alignment, size);
    if (block != NULL || HAS(NULLS_OUTPUT_ON_FAILURE))
        *output = block;
    else if (HAS(WRITES_OUTPUT_ON_FAILURE))
        *output = &live_blocks;
    return block == NULL ? ENOMEM : 0;
}

size_t target_malloc_usable_size(void *block)
{
    if (HAS(MISALIGNS) || HAS(ZERO_TAKES_NO_ROOM))
        return HAS(MISALIGNS) ? 8 : header_of(block) == latest ? latest->size : 0;
    size_t size = header_of(block)->size;
    if (HAS(USABLE_COVERS_HEADER) && live_blocks == 2 &&
        header_of(block) < (struct header *)sbrk(0) - 4)
        return size + 2 * ALIGN;
    return HAS(UNDERSTATES_USABLE) ? size - 1 : HAS(OVERSTATES_USABLE) ? size + 4096 : size;
}

void target_trim(void)
{
    if (HAS(TRIMS_LIVE_BLOCKS) || HAS(TRIMS_PAST_A_JUMP))
        sbrk(first_grant - (char *)sbrk(0));
}

bool target_check(void)
{
    return live_blocks >= 0;
}
