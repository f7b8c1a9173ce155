/* Replaces C++'s new and delete in the whole program, so that what the standard library allocates
   for the target is simulated too. Linked only with a target in C++. */
#include "system/system.h"

#include <err.h>
#include <malloc.h>
#include <stdlib.h>

#if SIZE_MAX > UINT32_MAX
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* If the target replaces them itself, it expects the library to use its own. */
__attribute__((weak)) void *own_new(size_t size) __asm__("subject__Znw" SIZE);
__attribute__((weak)) void own_delete(void *block) __asm__("subject__ZdlPv");

static bool is_for_target(void)
{
    return context.in_target && context.harness_depth == 0 && current_system->verdict->is_running;
}

static void *real_new(size_t size, size_t alignment)
{
    void *block = memalign(alignment, size);
    if (block == NULL)
        err(2, "%zu bytes", size);
    return block;
}

static void *any_new(size_t size, size_t alignment, bool throws)
{
    if (!is_for_target())
        return real_new(size, alignment != 0 ? alignment : _Alignof(max_align_t));
    if (alignment == 0 && own_new != NULL)
        return own_new(size);
    return (throws ? simulated_aligned_new : simulated_nothrow_aligned_new)(size, alignment);
}

static void any_delete(void *block, bool is_aligned)
{
    if (!is_for_target())
        free(current_system != NULL && space_contains(&current_system->space, (uintptr_t)block)
                 ? NULL
                 : block);
    else if (!is_aligned && own_delete != NULL)
        own_delete(block);
    else
        simulated_free(block);
}

#define NEW(name, symbol, is_aligned, throws)                                                      \
    void *name(size_t size, size_t alignment) __asm__(symbol);                                     \
    void *name(size_t size, size_t alignment)                                                      \
    {                                                                                              \
        return any_new(size, (is_aligned) ? alignment : 0, throws);                                \
    }
#define DELETE(name, symbol, is_aligned)                                                           \
    void name(void *block) __asm__(symbol);                                                        \
    void name(void *block)                                                                         \
    {                                                                                              \
        any_delete(block, is_aligned);                                                             \
    }
#define ALL_FORMS(name, new, delete)                                                               \
    NEW(name##_new, new SIZE, false, true)                                                         \
    NEW(name##_nothrow_new, new SIZE NOTHROW, false, false)                                        \
    NEW(name##_aligned_new, new SIZE ALIGNED, true, true)                                          \
    NEW(name##_nothrow_aligned_new, new SIZE ALIGNED NOTHROW, true, false)                         \
    DELETE(name##_delete, delete, false)                                                           \
    DELETE(name##_sized_delete, delete SIZE, false)                                                \
    DELETE(name##_nothrow_delete, delete NOTHROW, false)                                           \
    DELETE(name##_aligned_delete, delete ALIGNED, true)                                            \
    DELETE(name##_sized_aligned_delete, delete SIZE ALIGNED, true)                                 \
    DELETE(name##_nothrow_aligned_delete, delete ALIGNED NOTHROW, true)

ALL_FORMS(object, "_Znw", "_ZdlPv")
ALL_FORMS(array, "_Zna", "_ZdaPv")
