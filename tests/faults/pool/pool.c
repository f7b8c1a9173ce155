/* Size classes with two levels of bitmaps, inside the caller's pool.

   Sizes and places count units of 8 bytes from the handle, which lies at the start of the pool, so
   place 0 means no block. A header of one unit comes before each payload, and one ends the pool. */
#include "pool.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    UNIT = 8,
    MIN_UNITS = 2,
    MAX_UNITS = 1 << 30,
    COLUMN_BITS = 2,
    COLUMNS = 1 << COLUMN_BITS,
    ROWS = 29,
};

typedef struct {
    uint32_t units : 31, free : 1;
    uint32_t units_below;    /* 0 in the first block */
    uint32_t next, previous; /* only while free */
} block;

struct pool {
    uint32_t row_map, end, free_units;
    uint8_t column_maps[ROWS];
    uint32_t heads[ROWS][COLUMNS];
    uint32_t failures;
};

enum { FIRST = (sizeof(pool) + UNIT - 1) / UNIT };

typedef struct {
    unsigned row, column;
} size_class;

static block *at(pool *p, uint32_t place)
{
    return (block *)((char *)p + (size_t)place * UNIT);
}

static uint32_t place_of(const pool *p, const block *b)
{
    return (uint32_t)((size_t)((const char *)b - (const char *)p) / UNIT);
}

static block *above(pool *p, const block *b)
{
    return at(p, place_of(p, b) + b->units);
}

static block *free_above(pool *p, const block *b)
{
    return above(p, b)->free ? above(p, b) : NULL;
}

static block *free_below(pool *p, const block *b)
{
    block *lower = at(p, place_of(p, b) - b->units_below);
    return lower != b && lower->free ? lower : NULL;
}

static void *payload_of(block *b)
{
    return b ? (char *)b + UNIT : NULL;
}

static block *block_of(const void *payload)
{
    return (block *)((const char *)payload - UNIT);
}

/* 0 if no block can be that large. */
static uint32_t units_for(size_t size)
{
    if (size / UNIT >= MAX_UNITS - MIN_UNITS)
        return 0;
    uint32_t units = (uint32_t)(size / UNIT) + (size % UNIT != 0) + 1;
    return units < MIN_UNITS ? MIN_UNITS : units;
}

static unsigned class_shift(uint32_t units)
{
    return units < COLUMNS ? 0 : 31 - COLUMN_BITS - (unsigned)__builtin_clz(units);
}

static size_class class_of(uint32_t units)
{
    if (units < COLUMNS)
        return (size_class){0, units};
    return (size_class){class_shift(units) + 1, (units >> class_shift(units)) % COLUMNS};
}

static void set_units(pool *p, block *b, uint32_t units)
{
    b->units = units;
    above(p, b)->units_below = units;
}

static void bin_insert(pool *p, block *b)
{
    size_class c = class_of(b->units);
    b->free = true;
    b->previous = 0;
    b->next = p->heads[c.row][c.column];
    if (b->next)
        at(p, b->next)->previous = place_of(p, b);
    p->heads[c.row][c.column] = place_of(p, b);
    p->column_maps[c.row] |= 1U << c.column;
    p->row_map |= 1U << c.row;
    p->free_units += b->units;
}

static void bin_remove(pool *p, block *b)
{
    size_class c = class_of(b->units);
    if (b->next)
        at(p, b->next)->previous = b->previous;
    if (b->previous)
        at(p, b->previous)->next = b->next;
    else
        p->heads[c.row][c.column] = b->next;
    if (!p->heads[c.row][c.column])
        p->column_maps[c.row] &= ~(1U << c.column);
    if (!p->column_maps[c.row])
        p->row_map &= ~(1U << c.row);
    b->free = false;
    p->free_units -= b->units;
}

/* Rounds up to the next class, where every block fits. */
static block *search_larger_classes(pool *p, uint32_t units)
{
    size_class c = class_of(units + (1U << class_shift(units)) - 1);
    if (c.row >= ROWS)
        return NULL;
    unsigned columns = p->column_maps[c.row] & (~0U << c.column);
    if (!columns) {
        uint32_t rows = p->row_map & (~1U << c.row);
        if (!rows)
            return NULL;
        c.row = (unsigned)__builtin_ctz(rows);
        columns = p->column_maps[c.row];
    }
    return at(p, p->heads[c.row][__builtin_ctz(columns)]);
}

static block *search_own_class(pool *p, uint32_t units)
{
    size_class c = class_of(units);
    for (uint32_t place = p->heads[c.row][c.column]; place; place = at(p, place)->next)
        if (at(p, place)->units >= units)
            return at(p, place);
    return NULL;
}

static void absorb_above(pool *p, block *b)
{
    block *upper = free_above(p, b);
    if (upper) {
        bin_remove(p, upper);
        set_units(p, b, b->units + upper->units);
    }
}

static block *absorb_below(pool *p, block *b)
{
    block *lower = free_below(p, b);
    if (!lower)
        return b;
    bin_remove(p, lower);
    set_units(p, lower, lower->units + b->units);
    return lower;
}

static void release(pool *p, block *b)
{
    absorb_above(p, b);
    bin_insert(p, absorb_below(p, b));
}

/* Cuts a used block in two used blocks, and returns the upper one. */
static block *cut(pool *p, block *b, uint32_t units)
{
    uint32_t rest = b->units - units;
    set_units(p, b, units);
    block *upper = above(p, b);
    upper->free = false;
    set_units(p, upper, rest);
    return upper;
}

static block *shorten(pool *p, block *b, uint32_t units)
{
    if (b->units - units >= MIN_UNITS)
        release(p, cut(p, b, units));
    return b;
}

static block *take(pool *p, uint32_t units)
{
    block *b = search_larger_classes(p, units);
    if (!b)
        b = search_own_class(p, units);
    if (!b) {
        p->failures++;
        return NULL;
    }
    assert(b->free && b->units >= units);
    bin_remove(p, b);
    return shorten(p, b, units);
}

pool *pool_create(void *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % UNIT;
    if (size < skipped + (size_t)(FIRST + MIN_UNITS + 1) * UNIT)
        return NULL;
    size_t units = (size - skipped) / UNIT;
    pool *p = (pool *)((char *)memory + skipped);
    memset(p, 0, sizeof *p);
    p->end = (uint32_t)(units < MAX_UNITS ? units : MAX_UNITS) - 1;
    at(p, p->end)->units = 0;
    at(p, p->end)->free = false;
    block *all = at(p, FIRST);
    all->units_below = 0;
    set_units(p, all, p->end - FIRST);
    bin_insert(p, all);
    return p;
}

void *pool_take(pool *p, size_t size)
{
    uint32_t units = units_for(size);
    if (!units)
        return NULL;
    pool_lock_hook();
    block *b = take(p, units);
    pool_unlock_hook();
    return payload_of(b);
}

void *pool_take_aligned(pool *p, size_t size, size_t alignment)
{
    if (!alignment || alignment & (alignment - 1))
        return NULL;
    if (alignment <= UNIT)
        return pool_take(p, size);
    uint32_t units = units_for(size);
    size_t step = alignment / UNIT;
    if (!units || step + MIN_UNITS >= MAX_UNITS - units)
        return NULL;
    pool_lock_hook();
    block *b = take(p, units + (uint32_t)step + MIN_UNITS);
    if (b) {
        size_t gap = (-(uintptr_t)payload_of(b) & (alignment - 1)) / UNIT;
        if (gap) {
            block *lower = b;
            b = cut(p, lower, (uint32_t)(gap < MIN_UNITS ? gap + step : gap));
            release(p, lower);
        }
        shorten(p, b, units);
    }
    pool_unlock_hook();
    return payload_of(b);
}

void pool_give(pool *p, void *payload)
{
    if (!payload)
        return;
    pool_lock_hook();
    release(p, block_of(payload));
    pool_unlock_hook();
}

size_t pool_room(const void *payload)
{
    return payload ? (size_t)(block_of(payload)->units - 1) * UNIT : 0;
}

static block *move(pool *p, block *b, uint32_t units)
{
    block *moved = take(p, units);
    if (!moved)
        return NULL;
    memcpy(payload_of(moved), payload_of(b), pool_room(payload_of(b)));
    release(p, b);
    return moved;
}

static block *resize(pool *p, block *b, uint32_t units)
{
    const block *upper = free_above(p, b), *lower = free_below(p, b);
    uint32_t in_place = b->units + (upper ? upper->units : 0);
    if (in_place + (lower ? lower->units : 0) < units)
        return move(p, b, units);
    void *contents = payload_of(b);
    size_t length = pool_room(contents);
    absorb_above(p, b);
    if (in_place < units) {
        b = absorb_below(p, b);
        memmove(payload_of(b), contents, length);
    }
    return shorten(p, b, units);
}

void *pool_resize(pool *p, void *payload, size_t size)
{
    if (!payload)
        return pool_take(p, size);
    pool_lock_hook();
    uint32_t units = units_for(size);
    block *b = units ? resize(p, block_of(payload), units) : NULL;
    pool_unlock_hook();
    return payload_of(b);
}

static int block_errors(pool *p)
{
    uint32_t place = FIRST, units_below = 0, free_units = 0;
    bool below_is_free = false;
    while (place < p->end) {
        const block *b = at(p, place);
        if (b->units < MIN_UNITS || b->units_below != units_below || (b->free && below_is_free))
            return 1;
        below_is_free = b->free;
        free_units += b->free ? b->units : 0;
        units_below = b->units;
        place += b->units;
    }
    return (place != p->end) + (free_units != p->free_units);
}

/* The highest bit of the maps must lead to a free block. */
static int map_errors(pool *p)
{
    if (!p->row_map)
        return p->free_units != 0;
    int row = 31 - __builtin_clz(p->row_map);
    uint32_t largest = p->heads[row][31 - __builtin_clz(p->column_maps[row])];
    return !largest || !at(p, largest)->free;
}

int pool_errors(pool *p)
{
    pool_lock_hook();
    int errors = block_errors(p) + map_errors(p);
    pool_unlock_hook();
    return errors;
}
