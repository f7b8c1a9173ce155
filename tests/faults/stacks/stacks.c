/* A lock-free allocator with a cache in each thread. Each size class has an array of slots, a stack
   of free ones with a version against ABA, and one place for passing a slot on quickly.

   Slots are numbered from 1, and 0 is none. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CLASSES = 6, SLOTS = 128, NARROWEST = 16, CACHED = 2, BATCH = 2 };
enum { WIDEST = NARROWEST << (CLASSES - 1), CLASS_BYTES = SLOTS * WIDEST };

static _Alignas(16) char memory[CLASSES][CLASS_BYTES];
static struct size_class {
    _Atomic uint64_t top; /* a version, and below it a slot */
    _Atomic uint32_t below[SLOTS + 1];
    _Atomic uint32_t carved, passed;
} classes[CLASSES];

static pthread_key_t exit_key;
static _Thread_local enum { NEW, CACHING, ENDED } state;
static _Thread_local struct cache {
    uint32_t slots[CACHED], count;
} caches[CLASSES];

static uint64_t next_top(uint64_t old, uint32_t slot)
{
    uint32_t version = (uint32_t)(old >> 32) + 1;
    return (uint64_t)version << 32 | slot;
}

static void push(struct size_class *class, uint32_t slot)
{
    uint64_t old = atomic_load(&class->top);
    do
        atomic_store(&class->below[slot], (uint32_t)old);
    while (!atomic_compare_exchange_weak(&class->top, &old, next_top(old, slot)));
}

static uint32_t pop(struct size_class *class)
{
    uint64_t top = atomic_load(&class->top);
    while ((uint32_t)top != 0) {
        uint32_t next = atomic_load(&class->below[(uint32_t)top]);
        if (atomic_compare_exchange_weak(&class->top, &top, next_top(top, next)))
            break;
    }
    return (uint32_t)top;
}

static void share(struct size_class *class, uint32_t slot)
{
    uint32_t none = 0;
    if (!atomic_compare_exchange_strong(&class->passed, &none, slot))
        push(class, slot);
}

static void flush(void *unused)
{
    (void)unused;
    state = ENDED;
    for (size_t i = 0; i < CLASSES; i++)
        while (caches[i].count > 0)
            share(&classes[i], caches[i].slots[--caches[i].count]);
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&exit_key, flush);
}

static void keep(size_t index, uint32_t slot)
{
    if (state == NEW && pthread_setspecific(exit_key, caches) == 0)
        state = CACHING;
    if (state == CACHING && caches[index].count < CACHED)
        caches[index].slots[caches[index].count++] = slot;
    else
        share(&classes[index], slot);
}

static uint32_t carve(size_t index)
{
    uint32_t carved = atomic_load(&classes[index].carved);
    do
        if (carved == SLOTS)
            return 0;
    while (!atomic_compare_exchange_weak(&classes[index].carved, &carved, carved + BATCH));
    for (uint32_t slot = carved + BATCH; slot > carved + 1; slot--)
        keep(index, slot);
    return carved + 1;
}

void *stacks_malloc(size_t size)
{
    size_t index = 0;
    if (size > WIDEST)
        return NULL;
    while ((size_t)NARROWEST << index < size)
        index++;
    struct cache *cache = &caches[index];
    uint32_t slot = cache->count > 0 ? cache->slots[--cache->count] : 0;
    if (slot == 0)
        slot = atomic_exchange(&classes[index].passed, 0);
    if (slot == 0)
        slot = pop(&classes[index]);
    if (slot == 0)
        slot = carve(index);
    return slot == 0 ? NULL : &memory[index][(slot - 1) * ((size_t)NARROWEST << index)];
}

void stacks_free(void *block)
{
    size_t offset = (uintptr_t)block - (uintptr_t)memory, index = offset / CLASS_BYTES;
    if (block != NULL)
        keep(index, (uint32_t)(offset % CLASS_BYTES / ((size_t)NARROWEST << index)) + 1);
}
