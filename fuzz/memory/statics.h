/* The target's static and thread-local objects: memory that it may hand out, and state to reset. */
#ifndef MEMORY_STATICS_H
#define MEMORY_STATICS_H

#include <stddef.h>
#include <stdint.h>

/* Puts every object back as it was at program start. */
void statics_reset(void);

/* They run after each reset, since they may take simulated memory. */
void run_constructors(void);

/* The bytes from here to the end of the object that holds the address, or 0. */
size_t static_bytes_from(uintptr_t address);

/* The largest object is the heap, if any is. Empty for a target that has none. */
extern uintptr_t static_heap_start, static_heap_end;

#endif
