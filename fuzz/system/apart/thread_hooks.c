/* The build for threads is compiled with -fsanitize=thread, but linked with these functions in the
   place of that sanitizer's runtime. So the harness sees every access, and can pause at any. */
#include "base/work.h"
#include "system/system.h"

enum { ORDER_MASK = 0xFF }; /* gcc adds flags above it */

static void before_atomic(const volatile void *word, const char *where, uintptr_t site)
{
    scheduling_point_at(&current_system->scheduler, site, where, (uintptr_t)word);
}

static void after_atomic(const volatile void *word, size_t size, enum atomic_kind kind, int order,
                         const char *where, uintptr_t site)
{
    atomic_access((uintptr_t)word, size, kind, order & ORDER_MASK, site);
    if (kind != ATOMIC_LOAD)
        scheduling_point_at(&current_system->scheduler, site, where, (uintptr_t)word);
}

/* The value that a compare-exchange expects was read before, perhaps at no scheduling point. */
static void note_expected(const volatile void *word)
{
    if (current_system->environment.pct != 0)
        note_use(&current_system->picker, 0, (uintptr_t)word);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define UPDATE(bits, type, name, words, expression)                                                \
    type __tsan_atomic##bits##_##name(volatile type *word, type value, int order)                  \
    {                                                                                              \
        before_atomic(word, "before the " words, CALLER);                                          \
        type old = *word;                                                                          \
        *word = (type)(expression);                                                                \
        after_atomic(word, sizeof old, ATOMIC_UPDATE, order, "after the " words, CALLER);          \
        return old;                                                                                \
    }

#define ATOMICS(bits, type)                                                                        \
    type __tsan_atomic##bits##_load(const volatile type *word, int order)                          \
    {                                                                                              \
        before_atomic(word, "before the atomic load", CALLER);                                     \
        after_atomic(word, sizeof *word, ATOMIC_LOAD, order, NULL, CALLER);                        \
        return *word;                                                                              \
    }                                                                                              \
    void __tsan_atomic##bits##_store(volatile type *word, type value, int order)                   \
    {                                                                                              \
        before_atomic(word, "before the atomic store", CALLER);                                    \
        *word = value;                                                                             \
        after_atomic(word, sizeof value, ATOMIC_STORE, order, "after the atomic store", CALLER);   \
    }                                                                                              \
    UPDATE(bits, type, exchange, "exchange", value)                                                \
    UPDATE(bits, type, fetch_add, "atomic add", old + value)                                       \
    UPDATE(bits, type, fetch_sub, "atomic subtract", old - value)                                  \
    UPDATE(bits, type, fetch_and, "atomic and", old &value)                                        \
    UPDATE(bits, type, fetch_or, "atomic or", old | value)                                         \
    UPDATE(bits, type, fetch_xor, "atomic xor", old ^ value)                                       \
    UPDATE(bits, type, fetch_nand, "atomic nand", ~(old & value))                                  \
    static type compare_exchange_##bits(volatile type *word, type expected, type value, int order, \
                                        int failure_order, uintptr_t site)                         \
    {                                                                                              \
        note_expected(word);                                                                       \
        before_atomic(word, "before the compare-exchange", site);                                  \
        type old = *word;                                                                          \
        if (old == expected)                                                                       \
            *word = value;                                                                         \
        after_atomic(word, sizeof old, old == expected ? ATOMIC_UPDATE : ATOMIC_LOAD,              \
                     old == expected ? order : failure_order, "after the compare-exchange", site); \
        return old;                                                                                \
    }                                                                                              \
    type __tsan_atomic##bits##_compare_exchange_val(volatile type *word, type expected,            \
                                                    type value, int order, int failure_order)      \
    {                                                                                              \
        return compare_exchange_##bits(word, expected, value, order, failure_order, CALLER);       \
    }                                                                                              \
    int __tsan_atomic##bits##_compare_exchange_strong(volatile type *word, type *expected,         \
                                                      type value, int order, int failure_order)    \
    {                                                                                              \
        type wanted = *expected;                                                                   \
        return (*expected = compare_exchange_##bits(word, wanted, value, order, failure_order,     \
                                                    CALLER)) == wanted;                            \
    }                                                                                              \
    __typeof__(__tsan_atomic##bits##_compare_exchange_strong)                                      \
        __tsan_atomic##bits##_compare_exchange_weak                                                \
        __attribute__((alias("__tsan_atomic" #bits "_compare_exchange_strong")));
// NOLINTEND(bugprone-macro-parentheses)

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, __uint128_t)

void __tsan_atomic_thread_fence(int order)
{
    atomic_fence(order & ORDER_MASK);
}

/* threads/compile.sh puts this before what the sanitizer leaves out, such as inline assembly. */
void __tsan_unseen_access(bool may_order)
{
    scheduling_point(&current_system->scheduler, CALLER, "before the assembly or atomic");
    if (may_order)
        order_everything(&current_system->races);
}

/* Old code makes its atomics of volatile words. On x86 such a load acquires, and a store releases. */
static void volatile_access(uintptr_t address, size_t size, bool writes, uintptr_t site)
{
    before_atomic((void *)address,
                  writes ? "before the volatile write" : "before the volatile read", site);
    atomic_access(address, size, writes ? VOLATILE_STORE : ATOMIC_LOAD, __ATOMIC_ACQ_REL, site);
}

#define ACCESS(name, function, size, writes)                                                       \
    void __tsan_##name(uintptr_t address)                                                          \
    {                                                                                              \
        function(address, size, writes, CALLER);                                                   \
    }
#define ACCESSES(prefix, size)                                                                     \
    ACCESS(prefix##read##size, plain_access, size, false)                                          \
    ACCESS(prefix##write##size, plain_access, size, true)                                          \
    ACCESS(prefix##volatile_read##size, volatile_access, size, false)                              \
    ACCESS(prefix##volatile_write##size, volatile_access, size, true)
#define ANY_ALIGNMENT(size) ACCESSES(, size) ACCESSES(unaligned_, size)

ACCESSES(, 1)
ANY_ALIGNMENT(2)
ANY_ALIGNMENT(4)
ANY_ALIGNMENT(8)
ANY_ALIGNMENT(16)

void __tsan_read_range(uintptr_t address, size_t size)
{
    plain_access(address, size, false, CALLER);
}

void __tsan_write_range(uintptr_t address, size_t size)
{
    plain_access(address, size, true, CALLER);
}

/* An allocator's own annotations for the sanitizer. */
void __tsan_acquire(const void *channel)
{
    sync_acquire(current_system, channel);
}

void __tsan_release(const void *channel)
{
    sync_release(current_system, channel);
}

/* An engine's own counters would look like the target's accesses, and shift its scheduling points.
   Each edge is also a step, since a loop on an atomic in assembly has no other hook. */
void simulated_edge(void)
{
    struct scheduler *scheduler = &current_system->scheduler;
    hooked_steps++;
    if (scheduler->edges != NULL) {
        uint8_t *count = &scheduler->edges[((uint32_t)CALLER * 0x9E3779B1U >> 16) % HASHED_EDGES];
        *count += *count < UINT8_MAX;
    }
    if (scheduler->running != NULL && --scheduler->steps_left == 0)
        yield_thread(current_system, CALLER, "spins");
}
