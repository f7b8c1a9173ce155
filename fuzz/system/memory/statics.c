#include "system/memory/statics.h"

#include "base/array.h"
#include "system/memory/space.h"

#include <unistd.h>

/* attach.sh lays the objects out with a gap between any two, and writes this table. A prebuilt
   library has none. */
struct static_object {
    uintptr_t start, end, is_zeroed;
};
__attribute__((weak)) extern const struct static_object static_objects[];
__attribute__((weak)) extern void (*const constructors_start[])(void);
__attribute__((weak)) extern void (*const constructors_end[])(void);

/* apart/thread_marks.c, linked on both sides of the target. */
extern _Thread_local char thread_data_before, thread_data_after;
extern _Thread_local char thread_zeroes_before, thread_zeroes_after;

enum { GAP = 256, PROGRAM_MODULE = 1 };

struct thread_local_index {
    size_t module, offset;
};
void *__tls_get_addr(struct thread_local_index *index);

/* A loop, because ASan's memcpy would object to any padding between thread-local objects. */
UNSANITIZED static void copy_bytes(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[i];
}

/* The running thread's. The program's own is counted from the first mark. */
static uintptr_t module_block(size_t module)
{
    return module == 0 ? 0
           : module == PROGRAM_MODULE
               ? (uintptr_t)&thread_data_before
               : (uintptr_t)__tls_get_addr(&(struct thread_local_index){module, 0});
}

static void remember(struct statics *statics, struct snapshot snapshot, bool is_zeroed)
{
    uintptr_t start = module_block(snapshot.module) + snapshot.start;
    size_t size = snapshot.end - snapshot.start;
    if ((intptr_t)size <= 0)
        return;
    if (!is_zeroed) {
        snapshot.bytes = grow_array(NULL, 0, size, 1);
        copy_bytes(snapshot.bytes, (const uint8_t *)start, size);
    }
    RESERVE(statics->snapshots, statics->snapshot_capacity, statics->snapshot_count + 1);
    statics->snapshots[statics->snapshot_count++] = snapshot;
    range_add(&statics->objects, (struct range){start, start + size, 0});
    statics->size += size;
    if (size > statics->heap.size)
        statics->heap = (struct bytes){start, size};
}

void remember_object(struct statics *statics, uintptr_t start, uintptr_t end, bool is_zeroed)
{
    remember(statics, (struct snapshot){start, end}, is_zeroed);
}

void remember_thread_local(struct statics *statics, size_t module, size_t offset, size_t size)
{
    remember(statics, (struct snapshot){offset, offset + size, module}, false);
}

void add_constructor(struct statics *statics, uintptr_t function)
{
    RESERVE(statics->constructors, statics->constructor_capacity, statics->constructor_count + 1);
    statics->constructors[statics->constructor_count++] = (void (*)(int, char **, char **))function;
}

static void remember_between(struct statics *statics, const char *before, const char *after)
{
    remember_thread_local(statics, PROGRAM_MODULE,
                          (uintptr_t)before + 1 - module_block(PROGRAM_MODULE),
                          (uintptr_t)after - (uintptr_t)before - 1);
}

static void remember_all(struct statics *statics)
{
    for (const struct static_object *o = static_objects; o != NULL && o->start != 0; o++) {
        /* ASan pads most objects itself, but not those with a large alignment. */
        uintptr_t padding = first_poisoned(o->start, o->end - o->start);
        remember_object(statics, o->start, padding != 0 ? padding : o->end, o->is_zeroed);
        poison(round_down(o->start - GAP / 2, 8), round_down(o->start, 8));
        poison(o->end, round_down(o->end + GAP / 2, 8));
    }
    remember_between(statics, &thread_data_before, &thread_data_after);
    remember_between(statics, &thread_zeroes_before, &thread_zeroes_after);
    for (uintptr_t at = (uintptr_t)constructors_start; at < (uintptr_t)constructors_end;
         at += sizeof at)
        add_constructor(statics, *(const uintptr_t *)at);
}

static void restore(const struct snapshot *snapshot, uintptr_t start, bool may_be_poisoned)
{
    size_t size = snapshot->end - snapshot->start;
    if (may_be_poisoned)
        unpoison(start, start + size);
    if (snapshot->bytes == NULL)
        zero_sparsely(start, start + size);
    else
        copy_bytes((uint8_t *)start, snapshot->bytes, size);
}

void reset_thread_locals(struct statics *statics, bool may_be_poisoned)
{
    /* They were remembered last, or among the few segments of a library. */
    for (size_t i = statics->snapshot_count; i-- > 0;) {
        const struct snapshot *snapshot = &statics->snapshots[i];
        uintptr_t start = module_block(snapshot->module) + snapshot->start;
        if (snapshot->module == 0 && static_objects != NULL)
            return;
        if (snapshot->module == 0)
            continue;
        restore(snapshot, start, may_be_poisoned);
        range_add(&statics->objects,
                  (struct range){start, start + snapshot->end - snapshot->start, 0});
    }
}

void statics_reset(struct statics *statics, bool may_be_poisoned)
{
    if (!statics->are_remembered)
        remember_all(statics);
    for (size_t i = 0;
         (statics->are_remembered || static_objects == NULL) && i < statics->snapshot_count; i++) {
        const struct snapshot *snapshot = &statics->snapshots[i];
        restore(snapshot, module_block(snapshot->module) + snapshot->start, may_be_poisoned);
    }
    statics->are_remembered = true;
    statics->are_being_constructed = false;
}

void run_constructors(struct statics *statics)
{
    static char name[] = "heapproof", *arguments[] = {name, NULL};
    statics->are_being_constructed = true;
    for (size_t i = 0; i < statics->constructor_count; i++)
        statics->constructors[i](1, arguments, environ);
    statics->are_being_constructed = false;
}
