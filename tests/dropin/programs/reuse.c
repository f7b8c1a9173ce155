/* Free memory is used again wherever it lies, and finding it takes few system calls. */
#include "base/random.h"
#include "scenario.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(clang-analyzer-*,readability-inconsistent-*): blocks are kept on purpose */

#define VOLUME (32 * MIB)

static void *blocks[VOLUME / 128];
static size_t count;
static volatile size_t system_calls, refusals; /* libc declares that malloc never calls back */

/* These two take the place of libc's for the drop-in. */
void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset)
{
    system_calls++;
    void *start = (void *)syscall(SYS_mmap, hint, size, protection, flags, file, offset);
    refusals += start == MAP_FAILED;
    return start;
}

int madvise(void *start, size_t size, int advice)
{
    system_calls++;
    return (int)syscall(SYS_madvise, start, size, advice);
}

static void fill(size_t volume, size_t size)
{
    for (count = 0; count < volume / size; count++)
        blocks[count] = written(size);
}

static void keep_one_in(size_t period)
{
    for (size_t i = 0; i + 1 < count; i++)
        if (i % period != 0)
            free(blocks[i]);
}

static void holes_behind_smaller_ones(void)
{
    void *smaller[40];
    for (size_t i = 0; i < 40; i++) {
        smaller[i] = written(given_size - given_size / 20);
        written(given_size);
    }
    fill(VOLUME, given_size);
    size_t before = bytes_now(RESIDENT);
    keep_one_in(2);
    for (size_t i = 0; i < 40; i++)
        free(smaller[i]);
    malloc_trim(0); /* which empties the cache */
    fill(VOLUME / 2, given_size);
    CHECK(bytes_now(RESIDENT) < before + VOLUME / 8);
}

/* The free blocks are too short to give their pages back. */
static void holes_of_the_other_kind(void)
{
    fill(VOLUME, given_size);
    size_t before = bytes_now(RESIDENT);
    keep_one_in(24 * KIB / given_size);
    fill(VOLUME / 2, given_size < KIB ? 3000 : 200);
    CHECK(bytes_now(RESIDENT) < before + VOLUME / 8);
}

/* A mapping in its way ends the first region, as 4 GiB would. */
static void holes_of_a_full_region(void)
{
    uintptr_t above = ((uintptr_t)written(given_size) + VOLUME) / MIB * MIB;
    CHECK(mmap((void *)above, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
               0) != MAP_FAILED);
    fill(VOLUME + MIB, given_size);
    size_t before = bytes_now(RESIDENT);
    keep_one_in(2);
    fill(VOLUME / 2, given_size);
    CHECK(bytes_now(RESIDENT) < before + VOLUME / 8);
}

/* Where in a page each region ends is a matter of chance, and must not change the count. */
static void small_blocks_under_a_limit(void)
{
    rlim_t most = bytes_now(MAPPED) + VOLUME;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    while ((blocks[count] = malloc(8000)) != NULL)
        count++;
    keep_one_in(64);
    size_t got = 0, before = refusals;
    while (malloc(24) != NULL) {
        got++;
        CHECK(refusals - before < 200);
    }
    CHECK(got > VOLUME / 32 * 9 / 10);
}

static void one_size_again_and_again(void)
{
    for (size_t alignment = 16; alignment <= MIB; alignment *= 16) {
        size_t before = system_calls;
        for (int i = 0; i < 200; i++)
            free(aligned_alloc(alignment, given_size));
        CHECK(system_calls - before < 20);
    }
}

static void widely_aligned_again_and_again(void)
{
    size_t before = bytes_now(MAPPED), most = before;
    for (int i = 0; i < 200; i++) {
        free(aligned_alloc(64 * KIB, given_size));
        size_t now = bytes_now(MAPPED);
        most = now > most ? now : most;
    }
    CHECK(most < before + MIB);
}

/* Holes come and go, but their sum stays about the same. */
static void steady_churn(void)
{
    struct random random = {1};
    size_t before = 0;
    for (int step = 0; step < 300000; step++) {
        void **place = &blocks[below(&random, 2000)];
        free(*place);
        *place = malloc(2000 + below(&random, 98000));
        before = step < 50000 ? system_calls : before;
    }
    CHECK(system_calls - before < 100);
}

static size_t count_mappings(void)
{
    size_t lines = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int byte; (byte = getc(file)) != EOF;)
        lines += byte == '\n';
    CHECK(fclose(file) == 0);
    return lines;
}

/* Each trim has a hole to discard. The region of small blocks grows large enough for huge pages. */
static void trims_leave_few_mappings(void)
{
    size_t before = count_mappings();
    for (int step = 0; step < 200; step++) {
        fill(400 * KIB, given_size);
        keep_one_in(count);
        fill(300 * KIB, given_size);
        malloc_trim(0);
    }
    CHECK(count_mappings() < before + 8);
}

/* NOLINTEND(clang-analyzer-*,readability-inconsistent-*) */

SCENARIOS(NAMED(holes_behind_smaller_ones), NAMED(holes_of_the_other_kind),
          NAMED(holes_of_a_full_region), NAMED(small_blocks_under_a_limit),
          NAMED(one_size_again_and_again), NAMED(widely_aligned_again_and_again),
          NAMED(steady_churn), NAMED(trims_leave_few_mappings))
