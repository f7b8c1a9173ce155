/* What the adapters of our own allocators share. */
#ifndef ADAPTERS_ADAPTER_H
#define ADAPTERS_ADAPTER_H

#include <heapproof/lock.h>
#include <heapproof/target.h>

/* An adapter's own rules cost time and keep state, so timing and threads go without them. */
#if defined HEAPPROOF_UNCHECKED || __has_feature(thread_sanitizer)
#define RULES_APPLY 0
#else
#define RULES_APPLY 1
#endif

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
