/* The malloc lab's memlib, on the simulated break. */
#include "system/system.h"

#include "system/memory/access.h"

void *simulated_mem_sbrk(intptr_t increment)
{
    if (increment >= 0)
        return simulated_sbrk(increment);
    current_system->grants.counts.refusals++;
    return (void *)fail_with(ENOMEM);
}

/* Before 2016 the increment is an int. */
void *simulated_mem_sbrk_int(int increment)
{
    return simulated_mem_sbrk(increment);
}

void *simulated_mem_heap_lo(void)
{
    return (void *)current_system->brk.start;
}

void *simulated_mem_heap_hi(void)
{
    return (void *)(current_system->brk.now - 1);
}

size_t simulated_mem_heapsize(void)
{
    return current_system->brk.now - current_system->brk.start;
}

size_t simulated_mem_pagesize(void)
{
    return PAGE_BYTES;
}

/* The driver has done this before mm_init, but some hand-ins do it again. */
void simulated_mem_reset_brk(void)
{
    simulated_sbrk(-(intptr_t)simulated_mem_heapsize());
}

uint64_t simulated_mem_read(const void *address, size_t size)
{
    uint64_t value = 0;
    simulated_memcpy(&value, address, size);
    return value;
}

void simulated_mem_write(void *address, uint64_t value, size_t size)
{
    simulated_memcpy(address, &value, size);
}
