/* The arena, used as a program would use it: blocks belong to nested scopes, and the innermost
   scope ends with its last block. Ending the outermost is a reset, and any other a rewind. */
#include <heapproof/arena.h>
#include <heapproof/target.h>

#include <string.h>

const size_t target_alignment = HP_ARENA_ALIGN;

static hp_arena arena;

#ifdef HEAPPROOF_UNCHECKED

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

enum { MOST_SCOPES = 64 };

static struct scope {
    size_t mark, live;
} scopes[MOST_SCOPES];
static unsigned depth, depth_limit;
static uintptr_t pool;
static size_t pool_size;

/* Allocations run outside the adapter's own locking, or a race in the arena could not show. */
static size_t begun, underway;

bool target_init(void *memory, size_t size)
{
    pool = (uintptr_t)memory;
    pool_size = size;
    depth_limit = heapproof_choice(2) == 0 ? 1 : MOST_SCOPES;
    memset(&arena, 1, sizeof arena); /* init must not count on a zeroed struct */
    expect(!hp_arena_init(&arena, NULL, size), "init accepted NULL as a buffer");
    expect(hp_arena_init(&arena, memory, size) == (size != 0), "init must accept any buffer");
    hp_arena_set_lock(&arena, harness_lock());
    return true;
}

static struct scope *scope_of(const void *block)
{
    struct scope *scope = &scopes[depth - 1];
    while (scope > scopes && scope->mark > (uintptr_t)block - pool)
        scope--;
    return scope;
}

static void end_empty_scopes(void)
{
    while (underway == 0 && depth > 0 && scopes[depth - 1].live == 0) {
        size_t mark = scopes[--depth].mark;
        expect(!hp_arena_rewind(&arena, hp_arena_mark(&arena) + 1), "rewind went forward");
        if (depth == 0)
            hp_arena_reset(&arena);
        else
            expect(hp_arena_rewind(&arena, mark), "rewind refused a mark that is not stale");
        expect(hp_arena_mark(&arena) == mark, "rewind or reset did not return to the mark");
    }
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
    if (is_alone && depth < depth_limit)
        scopes[depth++] = (struct scope){.mark = mark};
    heapproof_unlock();

    void *block =
        alignment == 0 ? hp_arena_malloc(&arena, size) : hp_arena_memalign(&arena, alignment, size);

    heapproof_lock();
    if (is_alone && ticket == begun)
        check_bump(block, mark, alignment == 0 ? HP_ARENA_ALIGN : alignment, size);
    underway--;
    if (block != NULL)
        scope_of(block)->live++;
    end_empty_scopes();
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

void target_free(void *block)
{
    if (block == NULL)
        return;
    heapproof_lock();
    scope_of(block)->live--;
    end_empty_scopes();
    heapproof_unlock();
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
    target_free(block);
    return moved;
}
