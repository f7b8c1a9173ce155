/* A status code and an output pointer. The caller owns the control block, and 1 is success. */
#include "lists.h"

int bank_create(struct lists *bank, const char *name, void *start, unsigned long size)
{
    lists_start(bank, start, size);
    return name != NULL;
}

int bank_allocate(struct lists *bank, void **result, unsigned long size, int wait_ticks)
{
    *result = lists_take(bank, size);
    return *result != NULL && wait_ticks == 0;
}

int bank_release(struct lists *bank, void *block)
{
    lists_give(bank, block);
    return 1;
}
