/* What heapproof/target.h lets a target call. The lock hooks are in threads/locks.c. */
#include "heapproof/target.h"

#include "system/system.h"

void *heapproof_grow(size_t size)
{
    check_growth_is_locked(current_system);
    void *piece = request_piece(16, size, false);
    current_system->pieces.lent += piece_size((uintptr_t)piece);
    return piece;
}

void heapproof_fail(const char *message)
{
    fail_at(current_system->verdict, site_with_its_caller(CALLER), RULE_OWN_FAILURE, NO_BYTES, "%s",
            message);
}

unsigned heapproof_choice(unsigned count)
{
    return count == 0 ? 0 : current_system->environment.choice % count;
}

void *heapproof_pool(size_t *size)
{
    struct system *system = enter_system();
    struct bytes pool = sequence_pool(system);
    leave_system();
    *size = pool.size;
    return (void *)pool.start;
}
