/* picolibc's lock, for a campaign on this machine. */
#include <heapproof/target.h>

#define __LIBC_LOCK heapproof_lock
#define __LIBC_UNLOCK heapproof_unlock
