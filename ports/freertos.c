/* Makes the reference heap the heap of FreeRTOS, in the place of heap_4.c.
 *
 * With -DHP_FREERTOS_REGIONS it takes the place of heap_5.c, and has no ucHeap. The scheduler is
 * suspended during each call, so no interrupt handler may make one. */
#include <heapproof/heap.h>

#include <string.h>

/* Keeps task.h from renaming the kernel's calls on a machine with an MPU. */
#define MPU_WRAPPERS_INCLUDED_FROM_API_FILE
#include "FreeRTOS.h"
#include "task.h"
#undef MPU_WRAPPERS_INCLUDED_FROM_API_FILE

#ifndef HP_FREERTOS_REGIONS
#if configAPPLICATION_ALLOCATED_HEAP == 1
extern uint8_t ucHeap[configTOTAL_HEAP_SIZE];
#else
PRIVILEGED_DATA static uint8_t ucHeap[configTOTAL_HEAP_SIZE];
#endif
#endif

PRIVILEGED_DATA static hp_heap heap;
PRIVILEGED_DATA static bool is_started;
PRIVILEGED_DATA static size_t capacity, allocations, frees;

static void add_region(void *memory, size_t size)
{
    bool added =
        is_started ? hp_add_region(&heap, memory, size) : hp_init_buffer(&heap, memory, size);
    configASSERT(added);
    (void)added;
    is_started = true;
    capacity = hp_statistics(&heap).free_bytes + hp_usage_of(&heap).in_use;
}

#ifdef HP_FREERTOS_REGIONS
void vPortDefineHeapRegions(const HeapRegion_t *const regions)
{
    for (const HeapRegion_t *region = regions; region->xSizeInBytes != 0; region++)
        add_region(region->pucStartAddress, region->xSizeInBytes);
}
#endif

static void lock(void)
{
    vTaskSuspendAll();
    if (is_started)
        return;
#ifdef HP_FREERTOS_REGIONS
    add_region(NULL, 0); /* vPortDefineHeapRegions must come first, so this fails its assertion */
#else
    add_region(ucHeap, sizeof ucHeap);
#endif
}

static void unlock(void)
{
    (void)xTaskResumeAll();
}

/* Size 0 fails, as it does in the kernel's heaps. */
void *pvPortMalloc(size_t size)
{
    void *block = NULL;
    lock();
    if (size != 0)
        block = portBYTE_ALIGNMENT > HP_ALIGN ? hp_memalign(&heap, portBYTE_ALIGNMENT, size)
                                              : hp_malloc(&heap, size);
    allocations += block != NULL;
    traceMALLOC(block, hp_usable_size(&heap, block));
    unlock();
#if configUSE_MALLOC_FAILED_HOOK == 1
    if (block == NULL)
        vApplicationMallocFailedHook();
#endif
    return block;
}

void *pvPortCalloc(size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    void *block = pvPortMalloc(total);
    return block != NULL ? memset(block, 0, total) : NULL;
}

void vPortFree(void *block)
{
    if (block == NULL)
        return;
#if defined(configHEAP_CLEAR_MEMORY_ON_FREE) && configHEAP_CLEAR_MEMORY_ON_FREE == 1
    memset(block, 0, hp_usable_size(&heap, block));
#endif
    lock();
    traceFREE(block, hp_usable_size(&heap, block));
    hp_free(&heap, block);
    frees++;
    unlock();
}

size_t xPortGetFreeHeapSize(void)
{
    lock();
    size_t bytes = capacity - hp_usage_of(&heap).in_use;
    unlock();
    return bytes;
}

size_t xPortGetMinimumEverFreeHeapSize(void)
{
    lock();
    size_t bytes = capacity - hp_usage_of(&heap).peak;
    unlock();
    return bytes;
}

void xPortResetHeapMinimumEverFreeHeapSize(void)
{
    lock();
    hp_reset_peak(&heap);
    unlock();
}

void vPortGetHeapStats(HeapStats_t *stats)
{
    lock();
    *stats = (HeapStats_t){.xMinimumEverFreeBytesRemaining = capacity - hp_usage_of(&heap).peak,
                           .xNumberOfSuccessfulAllocations = allocations,
                           .xNumberOfSuccessfulFrees = frees};
    for (hp_block b = hp_first_block(&heap); b.state != HP_END; b = hp_next_block(&heap, b)) {
        if (b.state != HP_FREE)
            continue;
        if (stats->xNumberOfFreeBlocks++ == 0 || b.size < stats->xSizeOfSmallestFreeBlockInBytes)
            stats->xSizeOfSmallestFreeBlockInBytes = b.size;
        if (b.size > stats->xSizeOfLargestFreeBlockInBytes)
            stats->xSizeOfLargestFreeBlockInBytes = b.size;
        stats->xAvailableHeapSpaceInBytes += b.size;
    }
    unlock();
}

/* Only heap_1.c has anything to do here. */
void vPortInitialiseBlocks(void) {}

/* The application calls this before it starts the scheduler again. */
void vPortHeapResetState(void)
{
    is_started = false;
    allocations = frees = 0;
}
