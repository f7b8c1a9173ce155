/* Slots of one size on a lock-free stack. It has one bug, and no data race.

   heapproof fuzz examples/lock-free/slots.c --threads 2 */
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { SLOTS = 8, SLOT_BYTES = 64 };

/* Slots are numbered from 1, and 0 is none. */
static _Alignas(16) char slots[SLOTS + 1][SLOT_BYTES];
static _Atomic uint32_t below[SLOTS + 1];
static _Atomic uint64_t top; /* the first free slot is in its lower half */

static uint64_t next_top(uint64_t old, uint32_t slot)
{
    return (old >> 32) << 32 | slot;
}

void free(void *block)
{
    if (block == NULL)
        return;
    uint32_t slot = (uint32_t)(((char *)block - slots[0]) / SLOT_BYTES);
    uint64_t old = atomic_load(&top);
    do
        atomic_store(&below[slot], (uint32_t)old);
    while (!atomic_compare_exchange_weak(&top, &old, next_top(old, slot)));
}

void *malloc(size_t size)
{
    uint64_t old = atomic_load(&top);
    while (size <= SLOT_BYTES && (uint32_t)old != 0) {
        uint32_t next = atomic_load(&below[(uint32_t)old]);
        if (atomic_compare_exchange_weak(&top, &old, next_top(old, next)))
            return slots[(uint32_t)old];
    }
    return NULL;
}

__attribute__((constructor)) static void stack_all_slots(void)
{
    for (uint32_t slot = 1; slot < SLOTS; slot++)
        below[slot] = slot + 1;
    top = 1;
}
