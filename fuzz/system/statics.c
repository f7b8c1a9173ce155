#include "system/statics.h"

#include "base/array.h"
#include "system/space.h"

/* attach.sh lays the objects out with a gap between any two, and writes this table. A prebuilt
   library has none. */
struct static_object {
    uintptr_t start, end, is_zeroed;
};
__attribute__((weak)) extern const struct static_object static_objects[];
__attribute__((weak)) extern void (*const constructors_start[])(void);
__attribute__((weak)) extern void (*const constructors_end[])(void);

/* thread_marks.c, linked on both sides of the target. */
extern _Thread_local char thread_data_before, thread_data_after;
extern _Thread_local char thread_zeroes_before, thread_zeroes_after;

enum { GAP = 256 };

struct snapshot {
    uintptr_t start, end;
    uint8_t *bytes; /* NULL for zeroes */
};

/* A loop, because ASan's memcpy would object to any padding between thread-local objects. */
UNSANITIZED static void copy_bytes(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[i];
}

static void remember(struct statics *statics, uintptr_t start, uintptr_t end, bool is_zeroed)
{
    if (start >= end)
        return;
    uint8_t *bytes = is_zeroed ? NULL : grow_array(NULL, 0, end - start, 1);
    RESERVE(statics->snapshots, statics->snapshot_capacity, statics->snapshot_count + 1);
    if (bytes != NULL)
        copy_bytes(bytes, (const uint8_t *)start, end - start);
    statics->snapshots[statics->snapshot_count++] = (struct snapshot){start, end, bytes};
    range_add(&statics->objects, (struct range){start, end, 0});
    if (end - start > statics->heap.size)
        statics->heap = (struct bytes){start, end - start};
}

static void remember_all(struct statics *statics)
{
    for (const struct static_object *o = static_objects; o != NULL && o->start != 0; o++) {
        /* ASan pads most objects itself, but not those with a large alignment. */
        uintptr_t padding = first_poisoned(o->start, o->end - o->start);
        remember(statics, o->start, padding != 0 ? padding : o->end, o->is_zeroed);
        poison(round_down(o->start - GAP / 2, 8), round_down(o->start, 8));
        poison(o->end, round_down(o->end + GAP / 2, 8));
    }
    remember(statics, (uintptr_t)&thread_data_before + 1, (uintptr_t)&thread_data_after, false);
    remember(statics, (uintptr_t)&thread_zeroes_before + 1, (uintptr_t)&thread_zeroes_after, false);
}

void statics_reset(struct statics *statics, bool may_be_poisoned)
{
    if (!statics->are_remembered) {
        statics->are_remembered = true;
        remember_all(statics);
        return;
    }
    for (size_t i = 0; i < statics->snapshot_count; i++) {
        const struct snapshot *s = &statics->snapshots[i];
        if (may_be_poisoned)
            unpoison(s->start, s->end);
        if (s->bytes == NULL)
            zero_sparsely(s->start, s->end);
        else
            copy_bytes((uint8_t *)s->start, s->bytes, s->end - s->start);
    }
}

void run_constructors(void)
{
    size_t count = ((uintptr_t)constructors_end - (uintptr_t)constructors_start) / sizeof(void *);
    for (size_t i = 0; i < count; i++)
        constructors_start[i]();
}

size_t static_bytes_from(const struct statics *statics, uintptr_t address)
{
    const struct range *object = range_after(&statics->objects, address);
    if (object != NULL && object->start <= address)
        return object->end - address;
    /* Another thread's copy of a thread-local array. */
    uintptr_t start = (uintptr_t)&thread_data_before, end = (uintptr_t)&thread_zeroes_after;
    return address > start && address < end ? end - address : 0;
}
