/* The FreeRTOS port in two RAMs of a Cortex-M4, with a scheduler that only counts. */
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

#include <stdio.h>

static int suspensions, depth, failures;

void vTaskSuspendAll(void)
{
    suspensions++, depth++;
}

long xTaskResumeAll(void)
{
    return --depth;
}

void vApplicationMallocFailedHook(void)
{
    failures += depth == 0;
}

int main(void)
{
    const HeapRegion_t regions[] = {
        {(uint8_t *)0x20300000, 1024}, {(uint8_t *)0x21000000, 8192}, {NULL, 0}};
    vPortDefineHeapRegions(regions);
    size_t all = xPortGetFreeHeapSize();
    assert(all == 1024 + 8192 - 16);

    char *large = pvPortCalloc(50, 100), *small = pvPortMalloc(1);
    assert((uintptr_t)large >= 0x21000000 && (uintptr_t)small % portBYTE_ALIGNMENT == 0);
    assert(pvPortMalloc(0) == NULL && pvPortMalloc(5000) == NULL && failures == 2);
    large[99] = 1;
    vPortFree(large);
    assert(large[99] == 0 && xPortGetMinimumEverFreeHeapSize() < all - 5000);
    xPortResetHeapMinimumEverFreeHeapSize();
    vPortFree(small);

    HeapStats_t stats;
    vPortGetHeapStats(&stats);
    assert(stats.xAvailableHeapSpaceInBytes == all && stats.xNumberOfFreeBlocks == 2);
    assert(stats.xSizeOfSmallestFreeBlockInBytes == 1016);
    assert(stats.xSizeOfLargestFreeBlockInBytes == 8184);
    assert(stats.xMinimumEverFreeBytesRemaining == all - 16);
    assert(stats.xNumberOfSuccessfulAllocations == 2 && stats.xNumberOfSuccessfulFrees == 2);
    assert(suspensions > 8 && depth == 0);
    puts("passed");
    return 0;
}
