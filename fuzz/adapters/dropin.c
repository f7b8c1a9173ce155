/* The drop-in malloc. The input chooses between the settings that ship and tiny ones, with which a
 * few calls fill caches and regions, and how many threads to play. */
#include "dropin.h"

#include <errno.h>
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

RULES_BEGIN

const size_t target_alignment = HP_ALIGN;

/* Regions go where the simulated mmap can follow their hints. Close to its own choice of address,
 * whether that rises or falls, large blocks get in their way. */
static bool place_regions(size_t distance)
{
    uintptr_t first = map_pages(page_size()), second = map_pages(page_size());
    next_slot =
        round_up(second > first ? first + distance : first - 3 * distance / 2, slot_bytes());
    return first != 0 && second != 0 && unmap_pages(first, page_size()) &&
           unmap_pages(second, page_size());
}

#ifdef HEAPPROOF_UNCHECKED

bool target_start(void)
{
    return place_regions(slot_bytes());
}

#define play(number) (void)0
#define handed_out(block) (block)
#define note_freed(block) (void)0
#define checked_release free
#define role_exits() false

#else

struct tuning tuning;
struct cache waiting_roles[ROLES];
unsigned role;
static bool plays_roles;
static unsigned trims;

/* In place of libc's, so that the input decides whether locks are taken. */
char __libc_single_threaded;

static struct tuning tiny_tuning(bool is_roomier)
{
    size_t scale = is_roomier ? 4 : 1;
    return (struct tuning){
        .slot_bits = (unsigned)__builtin_ctzl(page_size()) + (is_roomier ? 8 : 5),
        .most_homes = 2,
        .least_step = 4 * KIB * scale,
        .huge_pages_from = 64 * KIB * scale,
        .least_large = 16 * KIB * scale,
        .most_large = 32 * KIB * scale,
        .least_hole = 8 * KIB,
        .least_idle = 4 * KIB * scale,
        .most_idle = 32 * KIB * scale,
        .first_allowance = 8 * KIB * scale,
        .review_period = 0, /* few inputs let time pass */
        .calls_per_clock = 4 * scale,
        .least_cache = 256 * scale,
        .most_cache = 16 * KIB * scale,
    };
}

bool target_start(void)
{
    unsigned choice = heapproof_choice(256);
    tuning = choice % 16 == 0 ? shipped_tuning : tiny_tuning(choice % 2 == 0);
    plays_roles = !HAS_REAL_THREADS && choice / 16 % 2 == 1;
    __libc_single_threaded = (char)(!HAS_REAL_THREADS && choice / 16 % 4 == 2);
    return place_regions(choice / 64 == 3 ? 0 : 8 * MIB);
}

/* The role follows from the call's own arguments, so shrinking a trace does not change it. */
static void play(size_t number)
{
    if (plays_roles && number % ROLES != role) {
        waiting_roles[role] = cache;
        role = number % ROLES;
        cache = waiting_roles[role];
    }
}

static void *handed_out(void *block)
{
    note_handed_out(block);
    return block;
}

static void checked_release(void *block)
{
    if (plays_roles)
        play(malloc_usable_size(block) / HP_ALIGN);
    errno = EDOM;
    free(block);
    expect(errno == EDOM, "free changed errno");
    note_freed(block); /* NOLINT(clang-analyzer-unix.Malloc): only its address is used */
}

/* An exited role goes on calling, as a late destructor would, until a new thread takes its place. */
static bool role_exits(void)
{
    if (!plays_roles || trims++ % 3 == 2)
        return false;
    if (cache.resident.has_left)
        memset(&cache, 0, sizeof cache);
    else
        cache_close(NULL);
    return true;
}

#endif

void *target_malloc(size_t size)
{
    play(size);
    return handed_out(malloc(size));
}

void *target_calloc(size_t count, size_t size)
{
    play(size);
    return handed_out(calloc(count, size));
}

void *target_realloc(void *block, size_t size)
{
    play(size);
    void *resized = size % 8 == 2 ? reallocarray(block, size / 2, 2) : realloc(block, size);
    if (resized != block && (resized != NULL || size == 0))
        note_freed(block); /* NOLINT(clang-analyzer-unix.Malloc): only its address is used */
    return handed_out(resized);
}

void *target_memalign(size_t alignment, size_t size)
{
    play(size);
    if (alignment == page_size())
        return handed_out(size % 2 == 0 ? valloc(size) : pvalloc(size));
    return handed_out(memalign(alignment, size));
}

void *target_aligned_alloc(size_t alignment, size_t size)
{
    play(size);
    return handed_out(aligned_alloc(alignment, size));
}

int target_posix_memalign(void **output, size_t alignment, size_t size)
{
    play(size);
    int error = posix_memalign(output, alignment, size);
    if (error == 0)
        (void)handed_out(*output);
    return error;
}

/* This takes no lock, so it must not read the half of the header that a neighbour's call rewrites.
 * Real threads would meet there too rarely to show it. */
size_t target_malloc_usable_size(void *block)
{
#if __has_feature(address_sanitizer)
    if (is_held_coarse(block)) {
        const uint32_t *tag = (uint32_t *)block - 1;
        __asan_poison_memory_region(tag, sizeof *tag);
        size_t usable = malloc_usable_size(block);
        __asan_unpoison_memory_region(tag, sizeof *tag);
        return usable;
    }
#endif
    return malloc_usable_size(block);
}

void target_free(void *block)
{
    checked_release(block);
}

void target_trim(void)
{
    if (!role_exits())
        malloc_trim(0);
}

RULES_END
