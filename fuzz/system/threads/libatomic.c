/* The atomics that the compiler leaves to libatomic, which would order accesses unseen. */
#include "system/system.h"

static void before_wide_atomic(const void *object, uintptr_t site)
{
    scheduling_point_at(&current_system->scheduler, site, "before the wide atomic",
                        (uintptr_t)object);
}

static void after_wide_atomic(const void *object, size_t size, enum atomic_kind kind, int order,
                              uintptr_t site)
{
    if (has_threads())
        atomic_access((uintptr_t)object, size, kind, order, site);
}

void simulated_atomic_load(size_t size, const void *object, void *old, int order)
{
    before_wide_atomic(object, CALLER);
    memcpy(old, object, size);
    after_wide_atomic(object, size, ATOMIC_LOAD, order, CALLER);
}

void simulated_atomic_store(size_t size, void *object, const void *value, int order)
{
    before_wide_atomic(object, CALLER);
    memcpy(object, value, size);
    after_wide_atomic(object, size, ATOMIC_STORE, order, CALLER);
}

/* The last two may be one buffer. */
void simulated_atomic_exchange(size_t size, char *object, const char *value, char *old, int order)
{
    before_wide_atomic(object, CALLER);
    for (size_t i = 0; i < size; i++) {
        char byte = value[i];
        old[i] = object[i];
        object[i] = byte;
    }
    after_wide_atomic(object, size, ATOMIC_UPDATE, order, CALLER);
}

bool simulated_atomic_compare_exchange(size_t size, void *object, void *expected, const void *value,
                                       int order, int failure_order)
{
    before_wide_atomic(object, CALLER);
    bool is_equal = memcmp(object, expected, size) == 0;
    memcpy(is_equal ? object : expected, is_equal ? value : object, size);
    after_wide_atomic(object, size, is_equal ? ATOMIC_UPDATE : ATOMIC_LOAD,
                      is_equal ? order : failure_order, CALLER);
    return is_equal;
}

#ifdef __SIZEOF_INT128__
#define WIDE_ATOMIC(name, kind, result, parameters...)                                             \
    __uint128_t simulated_atomic_##name##_16(__uint128_t *object, parameters)                      \
    {                                                                                              \
        before_wide_atomic(object, CALLER);                                                        \
        __uint128_t old = *object;                                                                 \
        if ((kind) != ATOMIC_LOAD)                                                                 \
            *object = (result);                                                                    \
        after_wide_atomic(object, sizeof old, kind, order, CALLER);                                \
        return old;                                                                                \
    }

WIDE_ATOMIC(load, ATOMIC_LOAD, old, int order)
WIDE_ATOMIC(store, ATOMIC_STORE, value, __uint128_t value, int order)
WIDE_ATOMIC(exchange, ATOMIC_UPDATE, value, __uint128_t value, int order)
WIDE_ATOMIC(fetch_add, ATOMIC_UPDATE, old + value, __uint128_t value, int order)
WIDE_ATOMIC(fetch_sub, ATOMIC_UPDATE, old - value, __uint128_t value, int order)
WIDE_ATOMIC(fetch_and, ATOMIC_UPDATE, (old & value), __uint128_t value, int order)
WIDE_ATOMIC(fetch_or, ATOMIC_UPDATE, old | value, __uint128_t value, int order)
WIDE_ATOMIC(fetch_xor, ATOMIC_UPDATE, old ^ value, __uint128_t value, int order)

bool simulated_atomic_compare_exchange_16(void *object, void *expected, __uint128_t value,
                                          int order, int failure_order)
{
    return simulated_atomic_compare_exchange(sizeof value, object, expected, &value, order,
                                             failure_order);
}
#endif
