#include "memory/statics.h"

#include "memory/annotations.h"
#include "memory/range_set.h"
#include "memory/space.h"

#include <err.h>
#include <stdlib.h>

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

uintptr_t static_heap_start, static_heap_end;

static struct snapshot *snapshots;
static size_t snapshot_count;
static struct range_set objects;

/* A loop, because ASan's memcpy would object to any padding between thread-local objects. */
static void copy_bytes(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[i];
}

static void remember(uintptr_t start, uintptr_t end, bool is_zeroed)
{
    if (start >= end)
        return;
    uint8_t *bytes = is_zeroed ? NULL : malloc(end - start);
    snapshots = reallocarray(snapshots, snapshot_count + 1, sizeof *snapshots);
    if (snapshots == NULL || (bytes == NULL && !is_zeroed))
        err(2, "a copy of the target's static state");
    if (bytes != NULL)
        copy_bytes(bytes, (const uint8_t *)start, end - start);
    snapshots[snapshot_count++] = (struct snapshot){start, end, bytes};
    range_add(&objects, (struct range){start, end, 0});
    if (end - start > static_heap_end - static_heap_start) {
        static_heap_start = start;
        static_heap_end = end;
    }
}

static void remember_all(void)
{
    for (const struct static_object *o = static_objects; o != NULL && o->start != 0; o++) {
        /* ASan pads most objects itself, but not those with a large alignment. */
        uintptr_t padding = first_poisoned(o->start, o->end - o->start);
        remember(o->start, padding != 0 ? padding : o->end, o->is_zeroed);
        poison(round_down(o->start - GAP / 2, 8), round_down(o->start, 8));
        poison(o->end, round_down(o->end + GAP / 2, 8));
    }
    remember((uintptr_t)&thread_data_before + 1, (uintptr_t)&thread_data_after, false);
    remember((uintptr_t)&thread_zeroes_before + 1, (uintptr_t)&thread_zeroes_after, false);
}

void statics_reset(void)
{
    static bool remembered;
    if (!remembered) {
        remembered = true;
        remember_all();
        return;
    }
    /* Undoing poison costs as much as the objects are large, so it is done only where needed. */
    bool may_be_poisoned = annotations_reset();
    for (const struct snapshot *s = snapshots; s < snapshots + snapshot_count; s++) {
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

size_t static_bytes_from(uintptr_t address)
{
    const struct range *object = range_after(&objects, address);
    if (object != NULL && object->start <= address)
        return object->end - address;
    /* Another thread's copy of a thread-local array. */
    uintptr_t start = (uintptr_t)&thread_data_before, end = (uintptr_t)&thread_zeroes_after;
    return address > start && address < end ? end - address : 0;
}
