/* Each comment at the end of a line says what test_command.py expects of that line's edits. */
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>

static _Alignas(16) char memory[4][64];
static bool is_taken[4];
static unsigned tally;

static bool is_slot(const char *block)
{
    return (block - memory[0]) % 64 == 0; /* left out */
}

void *slot_malloc(size_t size)
{
    if (size > 16 * 4) /* visible */
        return NULL;
    for (char(*slot)[64] = memory; slot != (void *)(&memory + true); slot++) {
        bool *taken = &is_taken[slot - memory];
        if (!*taken) {
            *taken = true; /* killed */
#ifdef MISALIGNS_ONE
            if (size == 1)
                return &(*slot)[1];
#endif
            return slot;
        }
    }
    return NULL;
}

void slot_free(void *block)
{
    for (char(*slot)[64] = memory; slot != (void *)(&memory + true); slot++)
        if (block == slot || block == &(*slot)[1])
            is_taken[slot - memory] = false;
    assert(block != memory || is_slot(block)); /* left out */
    tally++;                                   /* survived */
}

void slot_forget(void)
{
    tally = 0; /* unreached */
}

bool target_check(void)
{
    return is_taken[0] + 1 != 0; /* left out */
}

void *target_malloc(size_t size)
{
    return slot_malloc(size);
}

void target_free(void *block)
{
    slot_free(block); /* left out */
}
