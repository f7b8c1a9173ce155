/* The malloc lab's memory model, as a hand-in sees it. HEAPPROOF_LAB is the generation. */
#ifndef LAB_MEMLIB_H
#define LAB_MEMLIB_H

#include <unistd.h>

#if HEAPPROOF_LAB >= 2016
#include <stdbool.h>
#include <stdint.h>

void *mem_sbrk(intptr_t increment);
void *mem_memcpy(void *to, const void *from, size_t size);
void *mem_memset(void *to, int byte, size_t size);
uint64_t mem_read(const void *address, size_t size);
void mem_write(void *address, uint64_t value, size_t size);

/* Some courses give the same functions these names. */
void *mm_sbrk(intptr_t increment);
void *mm_memcpy(void *to, const void *from, size_t size);
void *mm_memset(void *to, int byte, size_t size);
void *mm_heap_lo(void);
void *mm_heap_hi(void);
size_t mm_heapsize(void);
size_t mm_pagesize(void);
#else
void *mem_sbrk(int increment);
#endif

void mem_init(void);
void mem_reset_brk(void);
void *mem_heap_lo(void);
void *mem_heap_hi(void);
size_t mem_heapsize(void);
size_t mem_pagesize(void);

#endif
