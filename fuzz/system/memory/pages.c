#include "system/memory/pages.h"

#include "base/machine.h"
#include "base/process.h"
#include "base/work.h"
#include "system/memory/space.h"
#include "target/target.h"
#include "verdict/context.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define CLEARED_WHOLE ((size_t)128 << 10)
#define FAR_CLEARED_WHOLE ((size_t)2 * PAGE_BYTES)
#define KEPT_OF_A_BLOCK (32 * MIB) /* for a huge request, of which few pages are touched */
#define MOST_KEPT (96 * MIB)
#define FILLED_WHOLE MIB
#define FILLED_END ((size_t)64 << 10)

enum {
    SPARSE_ONE_IN = 4, /* of a large range's pages are taken to be in use, for counting work */
    FAR_SPARSE_ONE_IN = 32,
    MOST_LOOKS_IN_VAIN = 4096,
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

size_t resident_bytes(void)
{
    return resident_now;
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

UNSANITIZED static bool is_zero_page(uintptr_t page)
{
    typedef uint64_t line __attribute__((vector_size(64), may_alias));
    for (const line *at = (const line *)page; (uintptr_t)at < page + PAGE_BYTES; at += 4) {
        line any = at[0] | at[1] | at[2] | at[3];
        if ((any[0] | any[1] | any[2] | any[3] | any[4] | any[5] | any[6] | any[7]) != 0)
            return false;
    }
    return true;
}

/* Whether a page that is not resident may still hold something. */
static bool is_swap_in_use(void)
{
    struct sysinfo machine;
    return syscall(SYS_sysinfo, &machine) != 0 || machine.freeswap < machine.totalswap;
}

/* The first from this one on that is resident, or the count. Most are not, so it skips by words. */
static size_t next_resident(const uint8_t *residency, size_t page, size_t count)
{
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    while (page + sizeof(word) <= count && *(const word *)(residency + page) == 0)
        page += sizeof(word);
    while (page < count && !(residency[page] & 1))
        page++;
    return page;
}

/* Clears the pages that were written. The others are dropped once looking at them has cost about as
   much as the page faults that they may save. */
static void zero_pages(uintptr_t start, uintptr_t end, size_t used_one_in)
{
    static uint8_t residency[KEPT_BYTES / PAGE_BYTES];
    static size_t looks_in_vain;
    size_t of_a_block = end - start < KEPT_OF_A_BLOCK ? end - start : KEPT_OF_A_BLOCK;
    size_t of_an_arena = end - start < KEPT_BYTES ? end - start : KEPT_BYTES;
    size_t count = (is_huge(&context.call) ? of_a_block : of_an_arena) / PAGE_BYTES;
    counted_work += WORK_PER_SYSTEM_CALL + of_a_block / BYTES_PER_WORK / used_one_in;
    if (!may_keep_pages() || syscall(SYS_mincore, start, count * PAGE_BYTES, residency) != 0)
        count = 0;
    bool drops_unused = looks_in_vain > MOST_LOOKS_IN_VAIN;
    bool drops_gaps = drops_unused || is_swap_in_use();
    looks_in_vain = drops_unused ? 0 : looks_in_vain;
    uintptr_t done = start;
    for (size_t i = 0; (i = next_resident(residency, i, count)) < count; i++) {
        uintptr_t page = start + i * PAGE_BYTES;
        bool is_written = !is_zero_page(page);
        if (!is_written && drops_unused)
            continue;
        if (drops_gaps)
            drop_pages(done, page);
        done = page + PAGE_BYTES;
        if (is_written)
            fill_bytes(page, done, 0);
        else
            looks_in_vain++;
    }
    drop_pages(done, end);
}

static void zero_range(uintptr_t start, uintptr_t end, bool is_far)
{
    size_t whole = is_far ? FAR_CLEARED_WHOLE : CLEARED_WHOLE;
    counted_work += (end - start < whole ? end - start : whole) / BYTES_PER_WORK;
    if (end - start <= whole) {
        fill_bytes(start, end, 0);
        return;
    }
    fill_bytes(start, round_up(start, PAGE_BYTES), 0);
    zero_pages(round_up(start, PAGE_BYTES), round_down(end, PAGE_BYTES),
               is_far ? FAR_SPARSE_ONE_IN : SPARSE_ONE_IN);
    fill_bytes(round_down(end, PAGE_BYTES), end, 0);
}

void zero_sparsely(uintptr_t start, uintptr_t end)
{
    zero_range(start, end, false);
}

void fill_fresh(uintptr_t start, uintptr_t end, uint8_t byte, bool is_far)
{
    if (byte == 0) {
        zero_range(start, end, is_far);
    } else if (end - start <= FILLED_WHOLE) {
        counted_work += (end - start) / BYTES_PER_WORK;
        fill_bytes(start, end, byte);
    } else {
        uintptr_t middle = round_up(start + FILLED_END, PAGE_BYTES);
        uintptr_t middle_end = round_down(end - FILLED_END, PAGE_BYTES);
        fill_bytes(start, middle, byte);
        zero_range(middle, middle_end, is_far);
        fill_bytes(middle_end, end, byte);
    }
}
