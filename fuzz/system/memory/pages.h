/* Fills and clears memory. A page fault costs far more than clearing a page, so pages that one
   sequence has touched are mostly kept for the next. */
#ifndef SYSTEM_MEMORY_PAGES_H
#define SYSTEM_MEMORY_PAGES_H

#include "base/bytes.h"

/* Only so much at the start of a range is ever kept. */
#define KEPT_BYTES (1024 * MIB)

/* libc's memset, past the sanitizers. */
void fill_bytes(uintptr_t start, uintptr_t end, uint8_t byte);

/* Gives whole pages back to the kernel, after which they read as zeroes. */
void drop_pages(uintptr_t start, uintptr_t end);

/* Makes zeroes without touching every page of a large range. Works on any private memory. */
void zero_sparsely(uintptr_t start, uintptr_t end);

/* For memory that is being granted. The middle of a very large range becomes zeroes instead. Of
   memory in a far part, few pages are likely to be resident, or ever to be touched. */
void fill_fresh(uintptr_t start, uintptr_t end, uint8_t byte, bool is_far);

/* False once the process has grown so much that keeping more pages could fill the machine. It is
   true again after the caller has dropped those that it kept, and has said so. */
bool may_keep_pages(void);
void note_resident(size_t bytes); /* the watchdog tells this at each tick */
size_t resident_bytes(void);
void note_pages_dropped(void);

#endif
