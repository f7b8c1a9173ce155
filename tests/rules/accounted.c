/* A wrapper round libc's malloc with a reset and counts. The input's choice picks one
   way to lose track of memory. */
#include <heapproof/target.h>

#include <stdlib.h>
#include <string.h>

enum habit {
    SOUND,
    RESET_FORGETS,
    FREE_WAITS_FOR_RESET,
    DESTROY_FORGETS,
    REALLOC_TO_ZERO_FORGETS,
    REFUSAL_FORGETS,
    LARGE_FORGOTTEN,
    QUARANTINES_ALL,
    UNDERCOUNTS,
    REALLOC_DRIFTS,
    PEAK_LAGS,
    OVERSTATES_FREE,
    FAILS_ONE_SIZE,
    CANNOT_GROW,
    INDEXES_PAST_TABLE_WHEN_REFUSED,
};

#define HAS(habit) (heapproof_choice(256) == (habit))

struct node {
    struct node *older, *newer;
    size_t size;
    void *record;
};

static struct node *newest, *quarantined;
static size_t in_use, peak;
static struct {
    size_t refusals[1], spare;
} counts;

static void release(struct node *node)
{
    free(node->record);
    free(node);
}

static void release_all(struct node **list)
{
    for (struct node *node; (node = *list) != NULL; release(node))
        *list = node->older;
}

void *target_malloc(size_t size)
{
    if (size > (size_t)1 << 30 || (size == 100 && HAS(FAILS_ONE_SIZE)))
        return NULL;
    struct node *node = malloc(sizeof *node + size + 1);
    if (node == NULL) {
        counts.spare = counts.refusals[HAS(INDEXES_PAST_TABLE_WHEN_REFUSED)];
        release_all(&quarantined);
        return NULL;
    }
    *node = (struct node){newest, NULL, size, malloc(8)};
    if (node->record == NULL) {
        free(HAS(REFUSAL_FORGETS) ? NULL : node); /* NOLINT(*.Malloc): the habit is a leak */
        return NULL;
    }
    if (newest != NULL)
        newest->newer = node;
    newest = node;
    peak = HAS(PEAK_LAGS) ? in_use : in_use + size > peak ? in_use + size : peak;
    in_use += size;
    return node + 1;
}

void target_free(void *block)
{
    if (block == NULL)
        return;
    struct node *node = (struct node *)block - 1;
    in_use -= node->size;
    if (HAS(FREE_WAITS_FOR_RESET))
        return;
    *(node->newer != NULL ? &node->newer->older : &newest) = node->older;
    if (node->older != NULL)
        node->older->newer = node->newer;
    if (HAS(QUARANTINES_ALL)) {
        node->older = quarantined;
        quarantined = node;
    } else if (node->size < 32 << 20 || !HAS(LARGE_FORGOTTEN)) {
        release(node);
    }
}

void *target_realloc(void *block, size_t size)
{
    if (HAS(CANNOT_GROW) && block != NULL && size > ((struct node *)block - 1)->size)
        return NULL;
    void *moved = size == 0 ? NULL : target_malloc(size);
    if (block == NULL || (moved == NULL && size != 0))
        return moved;
    struct node *node = (struct node *)block - 1;
    if (moved != NULL)
        memcpy(moved, block, node->size < size ? node->size : size);
    in_use += HAS(REALLOC_DRIFTS);
    if (size == 0 && HAS(REALLOC_TO_ZERO_FORGETS))
        node->record = NULL;
    target_free(block);
    return moved;
}

void target_reset(void)
{
    newest = HAS(RESET_FORGETS) ? NULL : newest;
    release_all(&newest);
    in_use = peak = 0;
}

void target_destroy(void)
{
    release_all(&quarantined);
    if (!HAS(DESTROY_FORGETS))
        release_all(&newest);
}

size_t target_bytes_in_use(void)
{
    return HAS(UNDERCOUNTS) ? in_use / 2 : in_use;
}

size_t target_peak_bytes(void)
{
    return HAS(REALLOC_DRIFTS) && in_use > peak ? in_use : peak;
}

size_t target_bytes_free(void)
{
    return HAS(OVERSTATES_FREE) ? 1 << 30 : 0;
}
