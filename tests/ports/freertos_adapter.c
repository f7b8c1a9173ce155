#include "freertos/FreeRTOS.h"

#include <heapproof/target.h>

void vTaskSuspendAll(void)
{
    heapproof_lock();
}

long xTaskResumeAll(void)
{
    heapproof_unlock();
    return 0;
}

void vApplicationMallocFailedHook(void) {}

void *target_malloc(size_t size)
{
    return pvPortMalloc(size);
}

void *target_calloc(size_t count, size_t size)
{
    return pvPortCalloc(count, size);
}

void target_free(void *block)
{
    vPortFree(block);
}

bool target_check(void)
{
    HeapStats_t stats;
    vPortGetHeapStats(&stats);
    return stats.xAvailableHeapSpaceInBytes == xPortGetFreeHeapSize();
}
