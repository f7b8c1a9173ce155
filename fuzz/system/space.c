#include "system/space.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void *__asan_region_is_poisoned(void *start, size_t size);

#define NEAR_BYTES (32 * MIB)
#define FILLED_WHOLE MIB
#define FILLED_END ((size_t)64 << 10)

/* The space is aligned to the break area's size, so that most alignments fall the same way in
   every process. */
#if UINTPTR_MAX > UINT32_MAX
#define BREAK_BYTES (1024 * MIB)
#define MAPPING_BYTES (32 * 1024 * MIB)
#define RESERVED_BYTES (1024 * MAPPING_BYTES)
#else
#define BREAK_BYTES (256 * MIB)
#define MAPPING_BYTES (512 * MIB)
#define RESERVED_BYTES 0
#endif

void poison(uintptr_t start, uintptr_t end)
{
    if (__asan_poison_memory_region != NULL && start < end)
        __asan_poison_memory_region((void *)start, end - start);
}

void unpoison(uintptr_t start, uintptr_t end)
{
    if (__asan_unpoison_memory_region != NULL && start < end)
        __asan_unpoison_memory_region((void *)start, end - start);
}

uintptr_t first_poisoned(uintptr_t start, size_t size)
{
    if (__asan_region_is_poisoned == NULL)
        return 0;
    return (uintptr_t)__asan_region_is_poisoned((void *)start, size);
}

static void protect(uintptr_t start, uintptr_t end, int access)
{
    if (start < end && mprotect((void *)start, end - start, access) != 0)
        err(2, "protecting simulated memory");
}

static void drop_pages(uintptr_t start, uintptr_t end)
{
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

static void close_far(uintptr_t start, uintptr_t end)
{
    drop_pages(start, end);
    protect(start, end, PROT_NONE);
}

/* The first page of an area stays closed, for accesses below the heap. */
static struct area make_area(uintptr_t start, size_t size)
{
    struct area area = {start + PAGE_BYTES, start + NEAR_BYTES, start + size, start, start};
    protect(start, area.near_end, PROT_READ | PROT_WRITE);
    poison(start, area.near_end);
    return area;
}

static void reserve(struct space *space)
{
    size_t size = 2 * BREAK_BYTES + MAPPING_BYTES;
    void *whole = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (whole == MAP_FAILED)
        err(2, "reserving %zu MiB of address space for simulated memory", size / MIB);
    madvise(whole, size, MADV_NOHUGEPAGE);
    uintptr_t start = round_up((uintptr_t)whole, BREAK_BYTES);
    space->brk = make_area(start, BREAK_BYTES);
    space->mapped = make_area(start + BREAK_BYTES, MAPPING_BYTES);
}

/* Past the sanitizers, which would go over the shadow of all of it. */
static uintptr_t map_reserved(uintptr_t at, size_t size, int flags)
{
    long start = syscall(SYS_mmap, at, size, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    if (start == -1)
        return 0;
    madvise((void *)start, size, MADV_NOHUGEPAGE);
    return (uintptr_t)start;
}

void make_reserved_area(struct space *space)
{
    for (size_t size = RESERVED_BYTES; space->reserved.start == 0 && size > MAPPING_BYTES;
         size /= 2) {
        uintptr_t start = round_up(map_reserved(0, size + MAPPING_BYTES, 0), MAPPING_BYTES);
        if (start != 0)
            space->reserved = (struct area){start + PAGE_BYTES, start, start + size, start, start};
    }
}

static void reset_area(struct area *area)
{
    poison(area->start, round_up(area->near_top, PAGE_BYTES));
    close_far(area->near_end, area->far_top);
    area->near_top = area->far_top = area->start;
}

void space_reset(struct space *space)
{
    if (space->brk.start == 0)
        reserve(space);
    reset_area(&space->brk);
    reset_area(&space->mapped);
    /* Mapped anew, since its page tables would otherwise pile up. */
    if (space->reserved.far_top > space->reserved.start)
        map_reserved(space->reserved.start, space->reserved.far_top - space->reserved.start,
                     MAP_FIXED);
    space->reserved.far_top = space->reserved.start;
}

static bool is_in_reserved_area(struct space *space, uintptr_t address)
{
    return address >= space->reserved.near_end && address < space->reserved.end;
}

bool space_contains(struct space *space, uintptr_t address)
{
    return (address >= space->brk.start - PAGE_BYTES && address < space->mapped.end) ||
           is_in_reserved_area(space, address);
}

struct area *area_of(struct space *space, uintptr_t address)
{
    return is_in_reserved_area(space, address) ? &space->reserved
           : address < space->brk.end          ? &space->brk
                                               : &space->mapped;
}

size_t near_bytes_from(struct space *space, uintptr_t address)
{
    uintptr_t near_end = area_of(space, address)->near_end;
    return address < near_end ? near_end - address : 0;
}

/* Where [start, end) passes from the near part to the far one. */
static uintptr_t border(const struct area *area, uintptr_t start, uintptr_t end)
{
    return area->near_end < start ? start : area->near_end < end ? area->near_end : end;
}

void space_open(struct space *space, uintptr_t start, uintptr_t end)
{
    struct area *area = area_of(space, start);
    uintptr_t far = border(area, start, end);
    if (start < far) {
        area->near_top = far > area->near_top ? far : area->near_top;
        unpoison(start, far);
    }
    if (far < end) {
        end = round_up(end, PAGE_BYTES);
        area->far_top = end > area->far_top ? end : area->far_top;
        protect(round_down(far, PAGE_BYTES), end, PROT_READ | PROT_WRITE);
    }
}

void space_close(struct space *space, uintptr_t start, uintptr_t end)
{
    uintptr_t far = border(area_of(space, start), start, end);
    poison(start, far);
    close_far(round_up(far, PAGE_BYTES), round_down(end, PAGE_BYTES));
}

static void fill_ends(uintptr_t start, uintptr_t end, uint8_t byte, size_t whole)
{
    if (end - start <= whole) {
        memset((void *)start, byte, end - start);
        return;
    }
    uintptr_t middle = round_up(start + FILLED_END, PAGE_BYTES);
    uintptr_t middle_end = round_down(end - FILLED_END, PAGE_BYTES);
    memset((void *)start, byte, middle - start);
    drop_pages(middle, middle_end);
    memset((void *)middle_end, byte, end - middle_end);
}

void zero_sparsely(uintptr_t start, uintptr_t end)
{
    fill_ends(start, end, 0, 2 * FILLED_WHOLE);
}

void space_fill(uintptr_t start, uintptr_t end, uint8_t byte)
{
    fill_ends(start, end, byte, FILLED_WHOLE);
}
