/* Arrays that grow with the trace. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Frees the array, and returns a longer one with its first `kept` items and then zeroes. Ends the
   program if memory runs out. With millions of items, small pages would cost more than the work. */
static inline void *grow_array(void *array, size_t kept, size_t count, size_t item_size)
{
    const uintptr_t huge_page = 2 << 20;
    char *grown = calloc(count, item_size);
    if (grown == NULL)
        err(2, "a table of %zu entries", count);
    size_t size = count * item_size, lead = -(uintptr_t)grown % huge_page;
    if (size >= lead + 2 * huge_page)
        madvise(grown + lead, (size - lead) / huge_page * huge_page, MADV_HUGEPAGE);
    if (kept > 0)
        memcpy(grown, array, kept * item_size);
    free(array);
    return grown;
}

/* Makes room for `count` items, and keeps those that are there. */
#define RESERVE(array, capacity, count)                                                            \
    ((count) <= (capacity)                                                                         \
         ? (void)0                                                                                 \
         : (void)((array) = grow_array(array, capacity, 2 * (size_t)(count), sizeof *(array)),     \
                  (capacity) = 2 * (count)))

#endif
