/* An address-ordered free list in a pool, with ways to lose memory and ways to only seem to. */
#include <heapproof/target.h>

#include <stdint.h>

enum habit {
    SOUND,
    MERGE_MISCOUNTS,
    DROPS_A_RARE_BLOCK,
    DROPS_REMAINDER,
    NEVER_MERGES,
    QUARANTINES,
    HOARDS_ONE_SIZE
};

#define HAS(habit) (heapproof_choice(256) == (habit))
#define MERGES (!HAS(NEVER_MERGES) && !HAS(DROPS_REMAINDER))

enum { ALIGN = 16, RARE = 1000, QUARANTINED = 3000, HOARDED_SIZE = 512, HOARDED = 20000 };

struct block {
    _Alignas(ALIGN) struct block *next;
    size_t size;
};

static struct block *list;

static struct block *end_of(struct block *b)
{
    return (struct block *)((char *)(b + 1) + b->size);
}

static void merge_with_next(struct block *b)
{
    if (b != NULL && b->next != NULL && b->next == end_of(b) && MERGES) {
        b->size += b->next->size + (HAS(MERGE_MISCOUNTS) ? 0 : sizeof *b);
        b->next = b->next->next;
    }
}

/* Without merging, the newest comes first: a small request then keeps splitting a large block. */
static void insert(struct block *b)
{
    struct block **link = &list, *before = NULL;
    for (; *link != NULL && *link < b && MERGES; link = &before->next)
        before = *link;
    b->next = *link;
    *link = b;
    merge_with_next(b);
    merge_with_next(before);
}

bool target_init(void *memory, size_t size)
{
    list = memory;
    *list = (struct block){NULL, size / ALIGN * ALIGN - sizeof *list};
    return true;
}

void *target_malloc(size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size / ALIGN + 1) * ALIGN;
    struct block **link = &list;
    while (*link != NULL && (*link)->size < size)
        link = &(*link)->next;
    struct block *b = *link;
    if (b == NULL)
        return NULL;
    *link = b->next;
    if (b->size > size + sizeof *b) {
        struct block rest = {b->next, b->size - size - sizeof *b};
        b->size = size;
        *end_of(b) = rest;
        *link = HAS(DROPS_REMAINDER) && rest.size < 4096 ? b->next : end_of(b);
    }
    return b + 1;
}

static void hoard(struct block *newest)
{
    static struct block *hoarded;
    static size_t count;
    newest->next = hoarded;
    hoarded = newest;
    if (++count % HOARDED != 0)
        return;
    for (struct block *next; hoarded != NULL; hoarded = next) {
        next = hoarded->next;
        insert(hoarded);
    }
}

void target_free(void *block)
{
    static struct block *quarantine[QUARANTINED];
    static size_t frees;
    struct block *b = block == NULL ? NULL : (struct block *)block - 1;
    if (++frees % RARE == 0 && HAS(DROPS_A_RARE_BLOCK))
        return;
    if (HAS(QUARANTINES)) {
        struct block *oldest = quarantine[frees % QUARANTINED];
        quarantine[frees % QUARANTINED] = b;
        b = oldest;
    }
    if (b != NULL && b->size == HOARDED_SIZE && HAS(HOARDS_ONE_SIZE))
        hoard(b);
    else if (b != NULL)
        insert(b);
}
