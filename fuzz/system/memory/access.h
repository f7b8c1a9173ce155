/* Reads and writes that the target may not make. ASan finds them, but its own report would end the
   process, so the target's objects call these functions instead. */
#ifndef SYSTEM_MEMORY_ACCESS_H
#define SYSTEM_MEMORY_ACCESS_H

#include <stddef.h>

void *simulated_memcpy(void *to, const void *from, size_t size);
void *simulated_memmove(void *to, const void *from, size_t size);
void *simulated_memset(void *to, int byte, size_t size);

#endif
