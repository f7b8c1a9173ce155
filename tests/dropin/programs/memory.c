/* How much memory the process holds, and what happens when there is no more. */
#include "base/random.h"
#include "scenario.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* NOLINTBEGIN(clang-analyzer-*): blocks are kept on purpose */

#define VOLUME (64 * MIB)

static void *blocks[VOLUME / 64];
static size_t count;

static void fill_volume(void)
{
    for (count = 0; count < VOLUME / given_size; count++)
        blocks[count] = written(given_size);
}

static void *free_all(void *unused)
{
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
    return unused;
}

static void shuffle(void)
{
    struct random random = {1};
    for (uint32_t i = 1; i < count; i++) {
        void **other = &blocks[below(&random, i + 1)], *block = blocks[i];
        blocks[i] = *other;
        *other = block;
    }
}

/* Without malloc_trim, in any order, from any thread, and although the top is in use. */
static void goes_back(void)
{
    memset(blocks, 0, sizeof blocks);
    size_t before = bytes_now(RESIDENT);
    for (int round = 0; round < 3; round++) {
        fill_volume();
        CHECK(bytes_now(RESIDENT) > before + count * given_size - MIB);
        written(given_size < MIB ? given_size : 1);
        if (round > 0)
            shuffle();
        if (round == 2)
            in_thread(free_all, NULL);
        else
            free_all(NULL);
        CHECK(bytes_now(RESIDENT) < before + VOLUME / 4);
    }
}

static void trims(void)
{
    memset(blocks, 0, sizeof blocks);
    size_t before = bytes_now(RESIDENT), kept_each = 1 + 200 * KIB / given_size;
    fill_volume();
    for (size_t i = 0; i < count; i++)
        if (i % kept_each != 0)
            free(blocks[i]);
    malloc_trim(0);
    CHECK(bytes_now(RESIDENT) < before + 3 * MIB + (count / kept_each) * (given_size + 12 * KIB));
    for (size_t i = 0; i < count; i += kept_each) {
        CHECK(is_filled(blocks[i], given_size, 0xA5));
        free(blocks[i]);
    }
    CHECK(malloc_trim(0) == 1 && bytes_now(RESIDENT) < before + MIB);
}

static bool refuses_huge_pages(const void *address)
{
    char line[512], *rest;
    bool is_inside = false, refuses = false;
    FILE *file = fopen("/proc/self/smaps", "r");
    while (fgets(line, sizeof line, file) != NULL) {
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            is_inside = (uintptr_t)address - start < strtoul(rest + 1, NULL, 16) - start;
        refuses |= is_inside && strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " nh") != NULL;
    }
    CHECK(fclose(file) == 0);
    return refuses;
}

/* Many kernels make huge pages unasked, and for one they fill discarded pages again. */
static void discarded_stays_so(void)
{
    void *own = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool kernel_has_huge_pages = madvise(own, MIB, MADV_NOHUGEPAGE) == 0;
    for (count = 0; count < 4 * MIB / given_size; count++)
        blocks[count] = written(given_size);
    void *top = blocks[--count];
    free_all(NULL);
    CHECK(malloc_trim(0) == 1 && refuses_huge_pages(top) == kernel_has_huge_pages);
}

static void nothing_to_trim(void)
{
    free(written(100 * KIB));
    CHECK(malloc_trim(0) == 1);
    CHECK(malloc_trim(0) == 0);
}

/* What small blocks left free must not add to the peak of larger ones, nor the other way round. */
static void phases(void)
{
    memset(blocks, 0, sizeof blocks);
    size_t before = bytes_now(RESIDENT), volume = 12 * MIB;
    for (int round = 0; round < 12; round++) {
        size_t size = round % 2 == 0 ? 200 : 5000;
        for (count = 0; count < volume / size; count++)
            blocks[count] = written(size);
        CHECK(bytes_now(RESIDENT) < before + volume * 3 / 2);
        free_all(NULL);
    }
}

static void untouched_stays_so(void)
{
    size_t before = bytes_now(RESIDENT);
    char *block = calloc(100, MIB);
    block[50 * MIB] = 1;
    block = realloc(block, 400 * MIB);
    CHECK(block != NULL && block[50 * MIB] == 1);
    free(malloc(20 * MIB)); /* from now on, a region serves this size */
    CHECK(calloc(16, MIB) != NULL && bytes_now(RESIDENT) < before + 8 * MIB);
}

static void beyond_one_heap(void)
{
    free(malloc(30 * MIB));
    size_t size = 20 * MIB, before = bytes_now(MAPPED);
    for (count = 0; count < 600; count++) {
        size_t *block = blocks[count] = malloc(size);
        CHECK(block != NULL);
        block[0] = block[size / sizeof *block - 1] = count;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t *block = blocks[i];
        CHECK(block[0] == i && block[size / sizeof *block - 1] == i);
    }
    free_all(NULL);
    malloc_trim(0);
    CHECK(bytes_now(MAPPED) < before + count * size / 30); /* the marks stay */
}

static void blocked_growth(void)
{
    uintptr_t above = ((uintptr_t)written(given_size) + MIB) / (64 * KIB) * (64 * KIB);
    char *wall = mmap((void *)above, 64 * KIB, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(wall != MAP_FAILED);
    memset(wall, 3, 64 * KIB);
    size_t before = bytes_now(MAPPED);
    fill_volume();
    CHECK(bytes_now(MAPPED) < before + VOLUME * 5 / 4);
    free_all(NULL);
    malloc_trim(0);
    CHECK(is_filled(wall, 64 * KIB, 3));
}

static void *exhaust(void *size)
{
    errno = 0;
    for (count = 0; (blocks[count] = malloc((size_t)size)) != NULL; count++)
        *(char *)blocks[count] = 1;
    CHECK(errno == ENOMEM && count * (size_t)size > 20 * MIB);
    CHECK(realloc(blocks[0], 2 * (size_t)size + MIB) == NULL && *(char *)blocks[0] == 1);
    errno = EDOM;
    free_all(NULL);
    CHECK(errno == EDOM);
    return NULL;
}

/* The limit is set after the first malloc, and each size gets what the one before gave back. */
static void address_space_limit(void)
{
    const size_t sizes[] = {100, 3000, 70000, MIB, 100, 4 * MIB, 500};
    rlim_t most = bytes_now(MAPPED) + 28 * MIB;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        exhaust((void *)sizes[i]);
}

/* The only free memory lies below a small block. */
static void limit_with_pinned_top(void)
{
    rlim_t most = bytes_now(MAPPED) + 28 * MIB;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    for (count = 0; count < 24 * MIB / 500; count++)
        blocks[count] = written(500);
    count--;
    free_all(NULL);
    exhaust((void *)MIB);
    exhaust((void *)5000);
}

/* There is no room for a copy, nor to grow while the freed blocks keep their addresses. */
static void limit_with_realloc(void)
{
    rlim_t most = bytes_now(MAPPED) + 28 * MIB;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    void *block = written(10 * MIB);
    for (count = 0; count < 10 * MIB / 500; count++)
        blocks[count] = written(500);
    for (size_t i = count; i-- > 0;)
        free(blocks[(i + count - 1) % count]); /* the top one last, so that it stays cached */
    block = realloc(block, 25 * MIB);
    CHECK(block != NULL && is_filled(block, 10 * MIB, 0xA5));
}

/* NOLINTEND(clang-analyzer-*) */

SCENARIOS(NAMED(goes_back), NAMED(trims), NAMED(discarded_stays_so), NAMED(nothing_to_trim),
          NAMED(phases), NAMED(untouched_stays_so), NAMED(beyond_one_heap), NAMED(blocked_growth),
          NAMED(address_space_limit), NAMED(limit_with_pinned_top), NAMED(limit_with_realloc))
