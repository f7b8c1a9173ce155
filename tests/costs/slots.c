/* Slots of one size in a static array, in constant time. calloc clears them in a loop. */
#include <stddef.h>

enum { SLOT = 512, SLOTS = 1024 };

static union slot {
    union slot *next;
    _Alignas(16) volatile char bytes[SLOT];
} slots[SLOTS], *spare;
static size_t used;

void *target_malloc(size_t size)
{
    union slot *slot = spare;
    if (size > SLOT)
        return NULL;
    if (slot == NULL)
        return used < SLOTS ? &slots[used++] : NULL;
    spare = slot->next;
    return slot;
}

void *target_calloc(size_t count, size_t size)
{
    union slot *slot = count > SLOT || size > SLOT ? NULL : target_malloc(count * size);
    for (size_t i = 0; slot != NULL && i < count * size; i++)
        slot->bytes[i] = 0;
    return slot;
}

void target_free(void *block)
{
    union slot *slot = block;
    if (slot != NULL) {
        slot->next = spare;
        spare = slot;
    }
}
