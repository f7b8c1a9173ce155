/* As much of the kernel's interface as the port uses. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifndef portBYTE_ALIGNMENT
#define portBYTE_ALIGNMENT 16
#endif
#define configTOTAL_HEAP_SIZE ((size_t)65536)
#define configAPPLICATION_ALLOCATED_HEAP 0
#define configUSE_MALLOC_FAILED_HOOK 1
#define configHEAP_CLEAR_MEMORY_ON_FREE 1
#define configASSERT assert
#define PRIVILEGED_DATA
#define traceMALLOC(block, size) (void)(size)
#define traceFREE(block, size) (void)(size)

typedef struct {
    uint8_t *pucStartAddress;
    size_t xSizeInBytes;
} HeapRegion_t;

typedef struct {
    size_t xAvailableHeapSpaceInBytes, xMinimumEverFreeBytesRemaining, xNumberOfFreeBlocks;
    size_t xSizeOfLargestFreeBlockInBytes, xSizeOfSmallestFreeBlockInBytes;
    size_t xNumberOfSuccessfulAllocations, xNumberOfSuccessfulFrees;
} HeapStats_t;

void *pvPortMalloc(size_t size);
void *pvPortCalloc(size_t count, size_t size);
void vPortFree(void *block);
void vPortDefineHeapRegions(const HeapRegion_t *regions);
void vPortGetHeapStats(HeapStats_t *stats);
size_t xPortGetFreeHeapSize(void);
size_t xPortGetMinimumEverFreeHeapSize(void);
void xPortResetHeapMinimumEverFreeHeapSize(void);
void vApplicationMallocFailedHook(void);
