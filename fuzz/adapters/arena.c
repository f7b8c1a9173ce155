/* The arena. Its blocks end by a rewind or a reset. */
#include <heapproof/arena.h>
#include <heapproof/target.h>

#include <string.h>

const size_t target_alignment = HP_ARENA_ALIGN;

static hp_arena arena;

#ifdef HEAPPROOF_UNCHECKED

/* A program's trace has no marks, so for timing the arena is reset whenever nothing is live. */
static size_t live;

bool target_init(void *memory, size_t size)
{
    live = 0;
    return hp_arena_init(&arena, memory, size);
}

static void *counted(void *block)
{
    live += block != NULL;
    return block;
}

void *target_malloc(size_t size)
{
    return counted(hp_arena_malloc(&arena, size));
}

void *target_memalign(size_t alignment, size_t size)
{
    return counted(hp_arena_memalign(&arena, alignment, size));
}

void target_free(void *block)
{
    if (block != NULL && --live == 0)
        hp_arena_reset(&arena);
}

#else
#include "adapter.h"

static uintptr_t pool;
static size_t pool_size;

/* Allocations run outside the adapter's own locking, or a race in the arena could not show. */
static size_t begun, underway;

bool target_init(void *memory, size_t size)
{
    pool = (uintptr_t)memory;
    pool_size = size;
    memset(&arena, 1, sizeof arena); /* init must not count on a zeroed struct */
    expect(!hp_arena_init(&arena, NULL, size), "init accepted NULL as a buffer");
    expect(hp_arena_init(&arena, memory, size) == (size != 0), "init must accept any buffer");
    hp_arena_set_lock(&arena, harness_lock());
    return true;
}

static void check_bump(const void *block, size_t mark, size_t alignment, size_t size)
{
    size_t offset = mark + (-(pool + mark) & (alignment - 1)), end;
    bool fits = offset >= mark && !__builtin_add_overflow(offset, size + (size == 0), &end) &&
                end <= pool_size;
    expect((block != NULL) == fits, "an allocation must succeed exactly when the block fits");
    expect(!fits || (uintptr_t)block == pool + offset, "the block skips an aligned address");
    expect(hp_arena_mark(&arena) == (fits ? end : mark), "the top is not where the blocks end");
}

/* Alignment 0 is malloc. */
static void *allocate(size_t alignment, size_t size)
{
    heapproof_lock();
    bool is_alone = underway++ == 0;
    size_t ticket = ++begun, mark = hp_arena_mark(&arena);
    heapproof_unlock();

    void *block =
        alignment == 0 ? hp_arena_malloc(&arena, size) : hp_arena_memalign(&arena, alignment, size);

    heapproof_lock();
    if (is_alone && ticket == begun)
        check_bump(block, mark, alignment == 0 ? HP_ARENA_ALIGN : alignment, size);
    underway--;
    heapproof_unlock();
    return block;
}

void *target_malloc(size_t size)
{
    return allocate(0, size);
}

void *target_memalign(size_t alignment, size_t size)
{
    expect(hp_arena_memalign(&arena, alignment / 2 * 3, size) == NULL,
           "memalign accepted an alignment that is no power of two");
    return allocate(alignment, size);
}

void *target_mark(void)
{
    return (void *)hp_arena_mark(&arena);
}

void target_rewind(void *mark)
{
    expect(!hp_arena_rewind(&arena, hp_arena_mark(&arena) + 1), "rewind went forward");
    expect(hp_arena_rewind(&arena, (size_t)mark), "rewind refused a mark that is not stale");
    expect(hp_arena_mark(&arena) == (size_t)mark, "rewind did not return to the mark");
}

void target_reset(void)
{
    hp_arena_reset(&arena);
    expect(hp_arena_mark(&arena) == 0, "reset left bytes in use");
}

#endif

/* An arena has no realloc. This is what its callers do instead. */
void *target_realloc_sized(void *block, size_t old_size, size_t size)
{
    void *moved = target_malloc(size);
    if (moved == NULL && size != 0)
        return NULL;
    if (moved != NULL && block != NULL)
        memcpy(moved, block, old_size < size ? old_size : size);
#ifdef HEAPPROOF_UNCHECKED
    target_free(block);
#endif
    return moved;
}
