/* Each scenario must be stopped at its last call, and says when it has come that far. */
#include "scenario.h"

/* NOLINTBEGIN(clang-analyzer-*): these faults are the point */

static void *last(void *pointer)
{
    CHECK(dprintf(STDOUT_FILENO, "%p\n", pointer) > 0);
    return pointer;
}

static void *free_it(void *block)
{
    free(block);
    return NULL;
}

static void at_once(void)
{
    void *block = last(written(given_size));
    free(block);
    free(block);
}

static void overwritten(void)
{
    void *block = last(written(given_size));
    free(block);
    memset(block, 0, 24);
    free(block);
}

static void from_another_thread(void)
{
    void *block = last(written(given_size));
    free(block);
    in_thread(free_it, block);
}

static void after_thread_exit(void)
{
    void *block = last(written(given_size));
    in_thread(free_it, block);
    free(block);
}

static void *free_many(bool keeps_top)
{
    size_t count = 3 + 4 * MIB / (given_size + 32);
    void **blocks = written(count * sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = written(given_size);
    void *middle = last(blocks[count / 2]);
    for (size_t i = 0; i < count - keeps_top; i++)
        free(blocks[i]);
    return middle;
}

static void merged(void)
{
    free(free_many(true));
}

static void discarded(void)
{
    void *block = free_many(true);
    malloc_trim(0);
    free(block);
}

static void unmapped(void)
{
    void *block = free_many(false);
    malloc_trim(0);
    free(block);
}

static void moved_by_realloc(void)
{
    void *block = last(written(given_size)), *neighbour = written(given_size);
    CHECK(realloc(block, 8 * given_size + 64 * MIB) != block && neighbour != NULL);
    free(block);
}

static void freed_by_realloc(void)
{
    void *block = last(written(given_size));
    CHECK(realloc(block, 0) == NULL);
    free(block);
}

static void realloc_after_free(void)
{
    void *block = last(written(given_size));
    free(block);
    CHECK(realloc(block, given_size) != NULL);
}

static void inside(void)
{
    free(last((char *)written(given_size) + 16));
}

static void foreign(void)
{
    _Alignas(16) char local[32] = {0};
    free(last(local));
}

static void misaligned(void)
{
    free(last((char *)written(given_size) + 8));
}

static void misaligned_realloc(void)
{
    CHECK(realloc(last((char *)written(given_size) + 1), 5) != NULL);
}

/* NOLINTEND(clang-analyzer-*) */

SCENARIOS(NAMED(at_once), NAMED(overwritten), NAMED(from_another_thread), NAMED(after_thread_exit),
          NAMED(merged), NAMED(discarded), NAMED(unmapped), NAMED(moved_by_realloc),
          NAMED(freed_by_realloc), NAMED(realloc_after_free), NAMED(inside), NAMED(foreign),
          NAMED(misaligned), NAMED(misaligned_realloc))
