/* What the adapters of our own allocators share. */
#ifndef TARGET_BUILTIN_ADAPTER_H
#define TARGET_BUILTIN_ADAPTER_H

#include <heapproof/lock.h>
#include <heapproof/target.h>

static inline void expect(bool holds, const char *broken_promise)
{
    if (!holds)
        heapproof_fail(broken_promise);
}

static char lock_context;

static inline void acquire_harness_lock(void *context)
{
    expect(context == &lock_context, "the lock got another context than its own");
    heapproof_lock();
}

static inline void release_harness_lock(void *context)
{
    expect(context == &lock_context, "the lock got another context than its own");
    heapproof_unlock();
}

static inline hp_lock harness_lock(void)
{
    return (hp_lock){acquire_harness_lock, release_harness_lock, &lock_context};
}

#endif
