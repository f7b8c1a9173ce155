/* Like a hardened allocator: it starts at a random place in 4 TiB of addresses, keeps a sparse table
   of 256 GiB, and stops the program if it cannot have them.

   heapproof fuzz tests/targets/silent/reserves_terabytes.c --without refusal */
#define _DEFAULT_SOURCE
#include "classes.h"

#include <sys/mman.h>
#include <sys/random.h>

#define RESERVED ((size_t)4 << 40)
enum { PAGE = 4096, BYTES_PER_ENTRY = 16, LARGEST = 1 << 24 };

static char *base, *table;
static size_t used;

static char *reserve(size_t size, int access)
{
    char *start = mmap(NULL, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        __builtin_abort();
    return start;
}

static char *fresh_memory(size_t size)
{
    char *start = base + used;
    size = (size + PAGE - 1) / PAGE * PAGE;
    if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0 || table[used / BYTES_PER_ENTRY]++ != 0)
        __builtin_abort();
    used += size;
    return start;
}

void *malloc(size_t size)
{
    if (base == NULL) {
        table = reserve(RESERVED / BYTES_PER_ENTRY, PROT_READ | PROT_WRITE);
        base = reserve(RESERVED, PROT_NONE);
        if (getrandom(&used, sizeof used, 0) != sizeof used)
            __builtin_abort();
        used = used % (RESERVED / 2) / PAGE * PAGE;
    }
    return size > LARGEST ? NULL : take(size);
}

void free(void *payload)
{
    if (payload)
        give((header *)payload - 1);
}
