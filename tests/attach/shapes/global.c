/* An init, and then calls without a handle. Sizes have 16 bits. */
#include "lists.h"

static _Alignas(16) char memory[1 << 14];
static struct lists lists;

void HeapSetup(void)
{
    lists_start(&lists, memory, sizeof memory);
}

void *HeapGet(unsigned short length)
{
    return lists_take(&lists, length);
}

void HeapPut(void *buffer)
{
    lists_give(&lists, buffer);
}
