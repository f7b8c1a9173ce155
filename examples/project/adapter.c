/* Attaches the pool, with stubs in place of the rest of the server. */
#include "src/server.h"

#include <heapproof/target.h>
#include <setjmp.h>

static _Thread_local jmp_buf failure;

void log_debug(const char *text)
{
    (void)text;
}

void raise_error(enum error error)
{
    if (error == CORRUPT)
        heapproof_fail("the pool is corrupt");
    longjmp(failure, 1);
}

void *target_malloc(size_t size)
{
    if (setjmp(failure) != 0)
        return NULL;
    return pool_alloc(size);
}

void target_reset(void)
{
    pool_clear();
}
