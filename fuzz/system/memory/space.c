#include "system/memory/space.h"

#include "system/system.h"

#include <err.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void *__asan_region_is_poisoned(void *start, size_t size);

#define NEAR_BYTES (32 * MIB)
#define KEPT_FAR_BYTES (96 * MIB) /* where the next large heap will lie too */

/* Between a program that is not position-independent, and ASan's shadow. In 32 bits, above both. */
#define LOW_BREAK (LOW_MAPPINGS - BREAK_BYTES)
#define LOW_MAPPINGS (1792 * MIB)
#define LOW_END (2047 * MIB)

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
    counted_work += start < end ? 2 * WORK_PER_SYSTEM_CALL : 0; /* a page fault follows most */
    if (start >= end || mprotect((void *)start, end - start, access) == 0)
        return;
    if (errno == ENOMEM && context.in_target) /* the process has too many mappings */
        cut_short(current_system->verdict, CUT_MEMORY_LIMIT);
    err(2, "protecting simulated memory");
}

uintptr_t real_mmap(uintptr_t at, size_t size, int access, int flags, int file, int64_t offset)
{
    return (uintptr_t)syscall(MMAP_CALL, at, size, access, flags, file,
                              (long)(offset / MMAP_OFFSET_UNIT));
}

/* 0 if there is no room. */
static uintptr_t map_closed(uintptr_t at, size_t size, int flags)
{
    uintptr_t start =
        real_mmap(at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    if (start == (uintptr_t)MAP_FAILED)
        return 0;
    madvise((void *)start, size, MADV_NOHUGEPAGE);
    return start;
}

static int closed_near_access(const struct space *space)
{
    return space->protects_near ? PROT_NONE : PROT_READ | PROT_WRITE;
}

/* The first page of an area stays closed, for accesses below the heap. */
static struct area make_area(struct space *space, const char *name, uintptr_t start, size_t size,
                             size_t near)
{
    if (start == 0)
        return (struct area){name};
    /* Linux joins two pieces again only if it tracks their pages together. It does so for all
       pieces of a mapping that was written before it was split. */
    protect(start, start + PAGE_BYTES, PROT_READ | PROT_WRITE);
    *(volatile char *)start = 0;
    protect(start, start + PAGE_BYTES, PROT_NONE);
    protect(start, start + near, closed_near_access(space));
    poison(start, start + near);
    return (struct area){name, start + PAGE_BYTES, start + near, start + size};
}

static void make_first_areas(struct space *space)
{
    size_t size = 2 * BREAK_BYTES + MAPPING_BYTES;
    uintptr_t start = round_up(map_closed(USUAL_ADDRESS(0x6800), size, 0), BREAK_BYTES);
    if (start == 0)
        err(2, "reserving %zu MiB of address space for simulated memory", size / MIB);
    space->areas[AREA_BREAK] = make_area(space, "heap", start, BREAK_BYTES, NEAR_BYTES);
    space->areas[AREA_MAPPED] =
        make_area(space, "mapped", start + BREAK_BYTES, MAPPING_BYTES, NEAR_BYTES);
}

/* As large as this process can have. */
static struct area make_reserved_area(struct space *space)
{
    uintptr_t start = 0;
    size_t size = 2 * RESERVED_BYTES;
    while (start == 0 && (size /= 2) > MAPPING_BYTES)
        start = round_up(map_closed(USUAL_ADDRESS(0x2800), size + MAPPING_BYTES, 0), MAPPING_BYTES);
    return make_area(space, "reserved", start, size, 0);
}

static struct area make_low_area(struct space *space, const char *name, uintptr_t start,
                                 uintptr_t end)
{
    bool is_low = map_closed(start, end - start, MAP_FIXED_NOREPLACE) == start;
    return make_area(space, name, is_low ? start : 0, end - start, NEAR_BYTES);
}

struct area *area_named(struct space *space, enum area_name name)
{
    struct area *area = &space->areas[name];
    if (area->name == NULL)
        *area = name == AREA_RESERVED    ? make_reserved_area(space)
                : name == AREA_LOW_BREAK ? make_low_area(space, "heap", LOW_BREAK, LOW_MAPPINGS)
                                         : make_low_area(space, "low", LOW_MAPPINGS, LOW_END);
    return area;
}

void space_reset(struct space *space)
{
    if (space->areas[AREA_BREAK].start == 0)
        make_first_areas(space);
    bool drops = !may_keep_pages();
    const struct area *busiest =
        &space->areas[space->areas[AREA_BREAK].far_top != 0 ? AREA_BREAK : AREA_MAPPED];
    for (struct area *area = space->areas; area < space->areas + AREAS; area++) {
        /* The largest is mapped anew, since its page tables would otherwise pile up. */
        if (area == &space->areas[AREA_RESERVED] && area->far_top != 0)
            map_closed(area->far_bottom, area->far_top - area->far_bottom, MAP_FIXED);
        else
            protect(area->far_bottom, area->far_top, PROT_NONE);
        if (drops)
            drop_pages(area->near_end + (area == busiest ? KEPT_FAR_BYTES : 0), area->end);
        area->far_bottom = area->far_top = 0;
    }
    if (drops)
        note_pages_dropped();
    for (const struct range *r = range_after(&space->claimed, 0); r;
         r = range_after(&space->claimed, r->end))
        syscall(SYS_munmap, r->start, r->end - r->start);
    range_clear(&space->claimed);
}

void protect_near_parts(struct space *space, bool protects)
{
    if (protects == space->protects_near)
        return;
    space->protects_near = protects;
    for (const struct area *area = space->areas; area < space->areas + AREAS; area++)
        protect(area->start, area->near_end, closed_near_access(space));
}

int space_claim(struct space *space, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        const struct range *own = range_overlapping(&space->claimed, start, end);
        uintptr_t gap_end = own == NULL ? end : own->start, next = own == NULL ? end : own->end;
        if (start < gap_end && map_closed(start, gap_end - start, MAP_FIXED_NOREPLACE) != start)
            return errno;
        range_include(&space->claimed, start, next);
        start = next;
    }
    return 0;
}

struct area *area_of(struct space *space, uintptr_t address)
{
    for (struct area *area = space->areas; area < space->areas + AREAS; area++)
        if (address < area->end && address + PAGE_BYTES >= area->start)
            return area;
    bool is_claimed = space->claimed.count > 0 &&
                      range_overlapping(&space->claimed, address, address + 1) != NULL;
    return is_claimed ? &space->elsewhere : NULL;
}

size_t near_bytes_from(struct space *space, uintptr_t address)
{
    const struct area *area = area_of(space, address);
    return area != NULL && address < area->near_end ? area->near_end - address : 0;
}

/* Where [start, end) passes from the near part to the far one. */
static uintptr_t border(struct space *space, uintptr_t start, uintptr_t end)
{
    size_t near = near_bytes_from(space, start);
    return near < end - start ? start + near : end;
}

void space_lend(struct space *space, uintptr_t start, uintptr_t end)
{
    struct area *area = area_of(space, start);
    uintptr_t far = border(space, start, end);
    unpoison(start, far);
    if (area == NULL || far == end)
        return;
    if (area->far_top == 0 || far < area->far_bottom)
        area->far_bottom = round_down(far, PAGE_BYTES);
    if (end > area->far_top)
        area->far_top = round_up(end, PAGE_BYTES);
}

void space_open(struct space *space, uintptr_t start, uintptr_t end)
{
    uintptr_t protected = space->protects_near ? start : border(space, start, end);
    space_lend(space, start, end);
    if (protected < end)
        protect(round_down(protected, PAGE_BYTES), round_up(end, PAGE_BYTES),
                PROT_READ | PROT_WRITE);
}

void space_close(struct space *space, uintptr_t start, uintptr_t end)
{
    uintptr_t far = border(space, start, end);
    poison(start, far);
    if (space->protects_near)
        protect(round_up(start, PAGE_BYTES), round_down(far, PAGE_BYTES), PROT_NONE);
    protect(round_up(far, PAGE_BYTES), round_down(end, PAGE_BYTES), PROT_NONE);
    if (end - far > KEPT_BYTES || (far < end && !may_keep_pages()))
        drop_pages(round_up(far, PAGE_BYTES), round_down(end, PAGE_BYTES));
}

void space_reclaim(struct space *space, uintptr_t start, uintptr_t end)
{
    if (!space->protects_near)
        protect(start, border(space, start, end), PROT_READ | PROT_WRITE);
    space_close(space, start, end);
}

void space_replace(struct space *space, uintptr_t start, uintptr_t end)
{
    counted_work += 4 * WORK_PER_SYSTEM_CALL;
    if (map_closed(start, end - start, MAP_FIXED) == 0)
        err(2, "taking back simulated memory");
    space_reclaim(space, start, end);
}
