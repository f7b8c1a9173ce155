/* An arena, whose blocks all end at once. */
#include <stddef.h>

struct scratch {
    char *start;
    size_t size, used;
};

void scratch_init(struct scratch *scratch, void *memory, size_t size)
{
    *scratch = (struct scratch){memory, size / 8 * 8, 0};
}

void *scratch_alloc(struct scratch *scratch, size_t size)
{
    if (size > scratch->size - scratch->used)
        return NULL;
    char *block = scratch->start + scratch->used;
    scratch->used += (size + 7) / 8 * 8;
    return block;
}

void scratch_reset(struct scratch *scratch)
{
    scratch->used = 0;
}
