#include "system/pages.h"

#include "base/machine.h"
#include "base/process.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLEARED_WHOLE ((size_t)128 << 10)
#define MOST_KEPT (96 * MIB)
#define FILLED_WHOLE MIB
#define FILLED_END ((size_t)64 << 10)

enum {
    DROPPED_ONE_IN = 251, /* so that pages which are no longer used stop costing time */
};

static void *(*real_memset)(void *to, int byte, size_t size);

__attribute__((constructor(101))) static void find_memset(void)
{
    *(void **)&real_memset = dlsym(dlopen(LIBC_SO, RTLD_LAZY), "memset");
}

static volatile size_t resident_now, resident_when_dropped;

void note_resident(size_t bytes)
{
    resident_now = bytes;
}

bool may_keep_pages(void)
{
    return resident_now < resident_when_dropped + MOST_KEPT;
}

void note_pages_dropped(void)
{
    resident_now = resident_when_dropped = process_memory().resident;
}

void fill_bytes(uintptr_t start, uintptr_t end, uint8_t byte)
{
    real_memset((void *)start, byte, end - start);
}

void drop_pages(uintptr_t start, uintptr_t end)
{
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

/* Pages that are not resident are dropped all the same, since they may be swapped out. */
static void zero_pages(uintptr_t start, uintptr_t end)
{
    static uint8_t residency[KEPT_BYTES / PAGE_BYTES];
    static unsigned calls;
    size_t count = (end - start < KEPT_BYTES ? end - start : KEPT_BYTES) / PAGE_BYTES;
    if (++calls % DROPPED_ONE_IN == 0 || !may_keep_pages() ||
        syscall(SYS_mincore, start, count * PAGE_BYTES, residency) != 0)
        count = 0;
    uintptr_t done = start;
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last < count && (residency[last] & 1);)
            last++;
        if (last == first)
            continue;
        drop_pages(done, start + first * PAGE_BYTES);
        done = start + last * PAGE_BYTES;
        fill_bytes(start + first * PAGE_BYTES, done, 0);
    }
    drop_pages(done, end);
}

void zero_sparsely(uintptr_t start, uintptr_t end)
{
    if (end - start <= CLEARED_WHOLE) {
        fill_bytes(start, end, 0);
        return;
    }
    fill_bytes(start, round_up(start, PAGE_BYTES), 0);
    zero_pages(round_up(start, PAGE_BYTES), round_down(end, PAGE_BYTES));
    fill_bytes(round_down(end, PAGE_BYTES), end, 0);
}

void fill_fresh(uintptr_t start, uintptr_t end, uint8_t byte)
{
    if (byte == 0) {
        zero_sparsely(start, end);
    } else if (end - start <= FILLED_WHOLE) {
        fill_bytes(start, end, byte);
    } else {
        uintptr_t middle = round_up(start + FILLED_END, PAGE_BYTES);
        uintptr_t middle_end = round_down(end - FILLED_END, PAGE_BYTES);
        fill_bytes(start, middle, byte);
        zero_sparsely(middle, middle_end);
        fill_bytes(middle_end, end, byte);
    }
}
