/* What heapproof/target.h lets a target call. The lock hooks are in model/locks.c. */
#include "heapproof/target.h"

#include "memory/sources.h"
#include "model/locks.h"
#include "run/run.h"

#include <stdlib.h>

void *heapproof_grow(size_t size)
{
    check_growth_is_locked();
    return request_piece(16, size, memory_environment()->dirt);
}

void heapproof_fail(const char *message)
{
    report_at(site_with_its_caller(CALLER), RULE_OWN_FAILURE, NO_BYTES, "%s", message);
    abort();
}

unsigned heapproof_choice(unsigned count)
{
    return count == 0 ? 0 : memory_environment()->choice % count;
}

void *heapproof_pool(size_t *size)
{
    struct bytes pool = sequence_pool();
    *size = pool.size;
    return (void *)pool.start;
}
