/* The functions that glibc asks of a replacement. None calls another by its public name, which
 * the program may have taken over. */
#include "cache.h"
#include "large.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void *fail(int error)
{
    errno = error;
    return NULL;
}

static bool trim(void)
{
    cache_empty();
    return homes_trim();
}

/* Fresh pages stay untouched. They are discarded because the heap may have written a header. */
static void *zero(char *payload, size_t size, uintptr_t fresh)
{
    uintptr_t start = (uintptr_t)payload, from = round_up(larger(start, fresh), page_size());
    size_t rest = (start + size) % page_size();
    if (fresh == 0 || !discard_pages(from, start + size))
        return memset(payload, 0, size);
    memset(payload + size - rest, 0, rest);
    return memset(payload, 0, from - start);
}

static void *from_region(enum kind kind, size_t size, size_t alignment, bool zeroed)
{
    struct order order = {.kind = kind, .size = size, .alignment = alignment};
    if (size + alignment > slot_bytes() / 2)
        return NULL;
    cache_order(&order);
    if (order.payload == NULL)
        return NULL;
    if (order.growth > 0)
        cache_yield(other_kind(kind), order.growth);
    return zeroed ? zero(order.payload, size, order.fresh) : order.payload;
}

static void *from_mapping(size_t size, size_t alignment)
{
    void *payload = large_take(size, alignment);
    for (enum kind kind = FINE; payload != NULL && kind < KINDS; kind++)
        cache_yield(kind, size);
    return payload;
}

static void *from_best_place(size_t size, size_t alignment, bool zeroed)
{
    if (size + alignment >= least_large())
        return from_mapping(size, alignment);
    bool is_fine = size <= LARGEST_SMALL && alignment <= COARSE_GRAIN;
    return from_region(is_fine ? FINE : COARSE, size, alignment, zeroed);
}

/* False if the system would refuse even after it had got every region back. */
static bool trimming_may_help(size_t size)
{
    size_t most_gained = atomic_load_explicit(&space_total, memory_order_relaxed);
    return size <= most_gained || can_map(size - most_gained);
}

/* Near a limit, any place may have room when the others have none. */
OUT_OF_LINE static void *from_any_place(size_t size, size_t alignment, bool zeroed)
{
    trim();
    void *payload = from_best_place(size, alignment, zeroed);
    if (payload == NULL && size + alignment >= least_large())
        payload = from_region(COARSE, size, alignment, zeroed);
    return payload != NULL ? payload : from_mapping(size, alignment);
}

OUT_OF_LINE static void *allocate_slowly(size_t size, size_t alignment, bool zeroed)
{
    if (alignment > PTRDIFF_MAX || size > PTRDIFF_MAX - alignment)
        return fail(ENOMEM);
    void *payload = from_best_place(size, alignment, zeroed);
    if (payload == NULL && trimming_may_help(size))
        payload = from_any_place(size, alignment, zeroed);
    homes_limit_idle(&cache.resident);
    return payload != NULL ? payload : fail(ENOMEM);
}

static inline bool is_cached(size_t size)
{
    return LIKELY(size <= LARGEST_SMALL) && LIKELY(cache.lists[class_for(size)] != NULL);
}

/* NULL unless the thread or its home has a free block. */
static inline void *from_free_memory(size_t size)
{
    return size <= LARGEST_SMALL ? cache_take_elsewhere(class_for(size)) : cache_take_medium(size);
}

OUT_OF_LINE static void *allocate_uncached(size_t size)
{
    void *payload = from_free_memory(size);
    return payload != NULL ? payload : allocate_slowly(size, HP_ALIGN, false);
}

static inline void *allocate(size_t size)
{
    return is_cached(size) ? cache_take(class_for(size)) : allocate_uncached(size);
}

static void *allocate_aligned(size_t alignment, size_t size)
{
    if (alignment <= HP_ALIGN)
        return allocate(size);
    if (is_cached(size) && ((uintptr_t)cache.lists[class_for(size)] & (alignment - 1)) == 0)
        return cache_take(class_for(size));
    return allocate_slowly(size, alignment, false);
}

static _Noreturn void reject(const char *call, const void *pointer)
{
    stop_program(call, pointer,
                 (uintptr_t)pointer % HP_ALIGN != 0
                     ? "misaligned pointer"
                     : "double free, or a pointer that malloc did not return");
}

OUT_OF_LINE static void release_slowly(void *pointer)
{
    bool is_medium = is_held_coarse(pointer);
    if (pointer == NULL || (is_medium && cache_put_medium(pointer)))
        return;
    if (is_medium)
        region_give(pointer);
    else if (!large_give(pointer))
        reject("free", pointer);
    homes_limit_idle(&cache.resident);
}

static inline void release(void *pointer)
{
    size_t size_class = fine_class(pointer);
    if (LIKELY(is_small(size_class)))
        cache_put(pointer, size_class);
    else
        release_slowly(pointer);
}

/* 0 unless the program holds this block. */
static inline size_t usable_size(const void *pointer)
{
    size_t size_class = fine_class(pointer);
    if (is_small(size_class))
        return usable_in(size_class);
    return is_held_coarse(pointer) ? region_usable_size(pointer) : large_usable_size(pointer);
}

/* NULL if the block had better be copied. A small one is copied faster than a lock is taken. */
static void *resize_without_copy(void *payload, size_t usable, size_t size)
{
    if (usable <= LARGEST_SMALL || size <= LARGEST_SMALL)
        return NULL;
    /* Moving to a mapping needs the memory twice over, so a block may outgrow the limit a little. */
    if (is_held_coarse(payload))
        return size < larger(least_large() / 4 * 5, usable) ? region_resize(payload, size) : NULL;
    return size >= tuning.least_large / 2 ? large_resize(payload, size) : NULL;
}

static void *resize(void *payload, size_t usable, size_t size)
{
    void *resized = resize_without_copy(payload, usable, size);
    if (resized != NULL) {
        homes_limit_idle(&cache.resident);
        return resized;
    }
    resized = allocate(size);
    if (resized == NULL) { /* growing in place needs less than a copy */
        if (size > usable && trimming_may_help(size - usable))
            trim();
        return resize_without_copy(payload, usable, size);
    }
    memcpy(resized, payload, smaller(usable, size));
    release(payload);
    return resized;
}

/* A block grows by at least this, or one that creeps up would be copied for every few bytes. */
static size_t least_growth(size_t usable)
{
    return smaller(usable / 16, 2 * MIB);
}

static void *reallocate(void *pointer, size_t size)
{
    if (pointer == NULL)
        return allocate(size);
    size_t usable = usable_size(pointer);
    if (usable == 0)
        reject("realloc", pointer);
    if (size == 0) {
        release(pointer);
        return NULL;
    }
    if (size <= usable) {
        bool fits_well = usable - size < 2 * least_growth(usable) + FINE_GRAIN;
        void *shrunk = fits_well ? NULL : resize(pointer, usable, size);
        return shrunk != NULL ? shrunk : pointer;
    }
    if (size > PTRDIFF_MAX)
        return fail(ENOMEM);
    size_t ample = smaller(usable + least_growth(usable), PTRDIFF_MAX);
    void *grown = size > LARGEST_SMALL && size < ample ? resize(pointer, usable, ample) : NULL;
    return grown != NULL ? grown : resize(pointer, usable, size);
}

static size_t product_or_too_much(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

static bool is_power_of_two(size_t number)
{
    return number != 0 && (number & (number - 1)) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

PUBLIC void *malloc(size_t size)
{
    return allocate(size);
}

PUBLIC void free(void *pointer)
{
    release(pointer);
}

PUBLIC void *calloc(size_t count, size_t size)
{
    size_t bytes = product_or_too_much(count, size);
    void *payload = is_cached(bytes) ? cache_take(class_for(bytes)) : from_free_memory(bytes);
    return payload != NULL ? memset(payload, 0, bytes) : allocate_slowly(bytes, HP_ALIGN, true);
}

PUBLIC void *realloc(void *pointer, size_t size)
{
    return reallocate(pointer, size);
}

PUBLIC void *reallocarray(void *pointer, size_t count, size_t size)
{
    return reallocate(pointer, product_or_too_much(count, size));
}

PUBLIC void *aligned_alloc(size_t alignment, size_t size)
{
    return is_power_of_two(alignment) ? allocate_aligned(alignment, size) : fail(EINVAL);
}

/* Programs rely on glibc's rounding up to a power of two, although its manual promises none. */
PUBLIC void *memalign(size_t alignment, size_t size)
{
    size_t power = HP_ALIGN;
    while (power != 0 && power < alignment)
        power *= 2;
    return power != 0 ? allocate_aligned(power, size) : fail(EINVAL);
}

PUBLIC int posix_memalign(void **output, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    int saved = errno;
    void *payload = allocate_aligned(alignment, size);
    errno = saved;
    if (payload == NULL)
        return ENOMEM;
    *output = payload;
    return 0;
}

PUBLIC void *valloc(size_t size)
{
    return allocate_aligned(page_size(), size);
}

PUBLIC void *pvalloc(size_t size)
{
    return allocate_aligned(page_size(), larger(size, round_up(size, page_size())));
}

PUBLIC size_t malloc_usable_size(void *pointer)
{
    return pointer == NULL ? 0 : usable_size(pointer);
}

/* Like the heaps of glibc's threads, regions keep no padding. */
PUBLIC int malloc_trim(size_t padding)
{
    (void)padding;
    return trim();
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* A program that wraps malloc reaches the real one by these names, and old ones call cfree. */
ALIAS(__libc_malloc, malloc);
ALIAS(__libc_free, free);
ALIAS(__libc_calloc, calloc);
ALIAS(__libc_realloc, realloc);
ALIAS(__libc_reallocarray, reallocarray);
ALIAS(__libc_memalign, memalign);
ALIAS(__libc_valloc, valloc);
ALIAS(__libc_pvalloc, pvalloc);
ALIAS(cfree, free);
