/* Which free block the reference heap takes, of those that are big enough. */
#ifndef HEAPPROOF_FIT_H
#define HEAPPROOF_FIT_H

#include "heap.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hp_fit {
    HP_GOOD_FIT,  /* the default: one from the lowest bin that is sure to do, in constant time */
    HP_FIRST_FIT, /* the one at the lowest address */
    HP_BEST_FIT,  /* a smallest one */
    HP_WORST_FIT  /* a largest one */
} hp_fit;

/* May be called at any time after init. It cannot fail and takes constant time, but under the last
 * three policies an allocation is linear in the number of free blocks. */
void hp_set_fit(hp_heap *heap, hp_fit fit);

#ifdef __cplusplus
}
#endif
#endif
