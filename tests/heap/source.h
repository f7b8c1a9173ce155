/* A memory source that a test controls. Under ASan, bytes that are not granted are poisoned. */
#ifndef TESTS_HEAP_SOURCE_H
#define TESTS_HEAP_SOURCE_H

#include <assert.h>
#include <heapproof/heap.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

enum { ARENA_BYTES = 1 << 20, REMEMBERED_CALLS = 16, FOREIGN_BYTE = 0xF5 };

typedef struct fake_source {
    size_t at, end;        /* the break, and how far it may go: offsets into the arena */
    unsigned calls;        /* so far */
    unsigned refused_call; /* the number of one call to refuse, counting from 1 */
    unsigned jump_call;    /* just before this call someone else takes `jump` bytes */
    size_t jump;           /* or before every call, if jump_call is 0 */
    intptr_t asked[REMEMBERED_CALLS];
} fake_source;

static _Alignas(4096) unsigned char arena[ARENA_BYTES];
static bool granted[ARENA_BYTES];
static fake_source source;
static hp_heap heap;

static inline void someone_else_takes(size_t bytes)
{
    source.at += bytes < source.end - source.at ? bytes : source.end - source.at;
}

static inline void *fake_sbrk(intptr_t increment)
{
    if (source.calls < REMEMBERED_CALLS)
        source.asked[source.calls] = increment;
    source.calls++;
    if (source.jump_call == 0 || source.jump_call == source.calls)
        someone_else_takes(source.jump);
    if (source.calls == source.refused_call || increment > (intptr_t)(source.end - source.at))
        return (void *)-1;
    size_t before = source.at;
    assert(increment >= 0 || (size_t)-increment <= before);
    source.at += (size_t)increment;
    if (increment >= 0) {
        ASAN_UNPOISON_MEMORY_REGION(arena + before, (size_t)increment);
        memset(granted + before, true, (size_t)increment);
    } else {
        ASAN_UNPOISON_MEMORY_REGION(arena + source.at, (size_t)-increment);
        memset(arena + source.at, FOREIGN_BYTE, (size_t)-increment);
        ASAN_POISON_MEMORY_REGION(arena + source.at, (size_t)-increment);
        memset(granted + source.at, false, (size_t)-increment);
    }
    return arena + before;
}

/* A new heap on a break at arena + start, which can move by `room` bytes. */
static inline void start_heap(size_t start, size_t room)
{
    ASAN_UNPOISON_MEMORY_REGION(arena, sizeof arena);
    memset(arena, FOREIGN_BYTE, start + room);
    ASAN_POISON_MEMORY_REGION(arena, sizeof arena);
    memset(granted, false, start + room);
    source = (fake_source){.at = start, .end = start + room};
    hp_init_sbrk(&heap, fake_sbrk);
}

/* ASan cannot see a stray write that shares eight bytes with granted memory. */
__attribute__((no_sanitize("address"))) static inline bool foreign_bytes_intact(void)
{
    for (size_t i = 0; i < source.end; i++)
        if (!granted[i] && arena[i] != FOREIGN_BYTE)
            return false;
    return true;
}

static inline size_t offset_of(const void *pointer)
{
    return (size_t)((const unsigned char *)pointer - arena);
}

/* The bytes of the block, header included, that a request needs. */
static inline size_t block_bytes(size_t size)
{
    return size == 0 ? 16 : (size + 8 + HP_ALIGN - 1) / HP_ALIGN * HP_ALIGN;
}

static inline bool all_bytes_are(const void *memory, unsigned char value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)memory)[i] != value)
            return false;
    return true;
}

#endif
