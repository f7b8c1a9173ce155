/* A firmware heap with a config header. This one stands in for the board's, and points the heap's
   hooks at heapproof's. The heap's functions differ from libc's only by a prefix, so there is no
   adapter.

   heapproof fuzz examples/firmware/heap.c --prefix heap_ --align 4 */
#ifndef HEAP_CONFIG_H
#define HEAP_CONFIG_H

#include <heapproof/target.h>

#define HEAP_BYTES 8192
#define HEAP_ENTER_CRITICAL() heapproof_lock()
#define HEAP_EXIT_CRITICAL() heapproof_unlock()
#define HEAP_ASSERT(condition) ((condition) ? (void)0 : heapproof_fail(#condition))

#endif
