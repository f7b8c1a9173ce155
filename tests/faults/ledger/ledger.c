/* Blocks without headers: a hash table, which grows and shrinks, holds the room and the age of each
   live one. Small blocks are powers of two, cut from runs. A large block is a mapping. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALLEST = 16, LARGEST = 1 << 14, RUN = 1 << 18, FIRST_CAPACITY = 8192, OLD = 1 << 20 };

typedef struct {
    void *block;
    size_t room;
    uint64_t born;
} entry;

static entry first_table[FIRST_CAPACITY], *table = first_table;
static size_t capacity = FIRST_CAPACITY, live, run_left;
static uint64_t births;
static void *lists[16]; /* by the power of two */
static char *run;

static void *map(size_t length)
{
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* The first entry from the block's home on that holds `wanted`: the block itself, or NULL. */
static entry *probe(const void *block, const void *wanted)
{
    size_t place = ((uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (capacity - 1);
    for (size_t tries = 1; table[place].block != wanted; tries++) {
        assert(tries < capacity);
        place = (place + 1) & (capacity - 1);
    }
    return &table[place];
}

static bool rehash(size_t new_capacity)
{
    entry *old = table, *fresh = map(new_capacity * sizeof *fresh);
    if (!fresh)
        return false;
    size_t old_capacity = capacity;
    table = fresh;
    capacity = new_capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].block)
            *probe(old[i].block, NULL) = old[i];
    if (old != first_table)
        munmap(old, old_capacity * sizeof *old);
    return true;
}

static void *take_small(size_t room)
{
    void **list = &lists[__builtin_ctzl(room)], *block = *list;
    if (block) {
        *list = *(void **)block;
        return block;
    }
    if (run_left < room) {
        run = map(RUN);
        run_left = run ? RUN : 0;
    }
    return run ? run + (run_left -= room) : NULL;
}

void *ledger_malloc(size_t size)
{
    if (size > SIZE_MAX / 2 || (live >= capacity / 2 && !rehash(2 * capacity)))
        return NULL;
    size_t room = size > LARGEST ? size : SMALLEST;
    while (room < size)
        room *= 2;
    void *block = room > LARGEST ? map(room) : take_small(room);
    if (block) {
        *probe(block, NULL) = (entry){block, room, births++};
        live++;
    }
    return block;
}

void ledger_free(void *block)
{
    if (!block)
        return;
    entry *e = probe(block, block);
    if (e->room > LARGEST) {
        munmap(block, e->room);
    } else {
        *(void **)block = lists[__builtin_ctzl(e->room)];
        lists[__builtin_ctzl(e->room)] = block;
    }
    e->block = NULL;
    if (--live < capacity / 16 && capacity / 2 > FIRST_CAPACITY)
        rehash(capacity / 2);
}

/* A young block keeps its room when it shrinks, since it may well grow again. */
void *ledger_realloc(void *block, size_t size)
{
    if (!block)
        return ledger_malloc(size);
    const entry *e = probe(block, block);
    size_t room = e->room;
    if (size <= room && (size > room / 2 || births - e->born < OLD))
        return block;
    void *moved = ledger_malloc(size);
    if (moved) {
        memcpy(moved, block, room < size ? room : size);
        ledger_free(block);
    }
    return moved;
}
