/* What the glibc manual and the man pages say of each function. */
#include "scenario.h"

/* NOLINTBEGIN(clang-*): odd sizes and alignments are the point */

static const size_t sizes[] = {0,    1,    8,     24,    25,     1032,    1033,
                               4096, 9000, 32776, 32777, 131000, 1 << 20, 40 << 20};
#define EACH_SIZE(size) for (const size_t *(size) = sizes; (size) < (&sizes)[1]; (size)++)
#define FAILS_WITH(error, call) CHECK((errno = 0, (call) == NULL && errno == (error)))

static void use_and_free(void *block, size_t size, size_t alignment)
{
    CHECK(block != NULL && (uintptr_t)block % alignment == 0 && (uintptr_t)block % 16 == 0);
    size_t usable = malloc_usable_size(block);
    CHECK(usable >= size);
    memset(block, 0xFF, usable < 2 * MIB ? usable : 0);
    ((char *)block)[usable - 1] = 1;
    errno = EDOM;
    free(block);
    CHECK(errno == EDOM);
}

static void plain(void)
{
    EACH_SIZE(size)
    {
        use_and_free(malloc(*size), *size, 16);
        use_and_free(realloc(NULL, *size), *size, 16);
        use_and_free(reallocarray(NULL, *size, 1), *size, 16);
        void *zeroes = calloc(*size, 1);
        CHECK(zeroes != NULL && is_filled(zeroes, *size, 0));
        use_and_free(zeroes, *size, 16);
    }
    free(NULL);
    CHECK(malloc_usable_size(NULL) == 0);
    CHECK(malloc(0) != malloc(0));
}

/* If padding makes the heap grow twice for its first block, it leaves a header inside. */
static void first_calloc(void)
{
    CHECK(is_filled(calloc(given_size, 1), given_size, 0));
}

static void resizing(void)
{
    EACH_SIZE(from)
    EACH_SIZE(to)
    {
        size_t common = *from < *to ? *from : *to;
        common = common < MIB ? common : MIB;
        char *block = realloc(memset(malloc(*from), 7, common), *to);
        CHECK(*to == 0 ? block == NULL : is_filled(block, common, 7));
        if (block != NULL)
            use_and_free(block, *to, 16);
    }
}

static void aligned(void)
{
    size_t page = (size_t)getpagesize();
    EACH_SIZE(size)
    {
        for (size_t alignment = 1; alignment <= 64 * MIB; alignment *= 2) {
            void *block = NULL;
            use_and_free(memalign(alignment, *size), *size, alignment);
            use_and_free(realloc(aligned_alloc(alignment, *size), *size + 5000), *size, 16);
            use_and_free(aligned_alloc(alignment, *size), *size, alignment);
            if (posix_memalign(&block, alignment, *size) != EINVAL || alignment >= sizeof block)
                use_and_free(block, *size, alignment);
        }
        use_and_free(memalign(48, *size), *size, 64);
        use_and_free(valloc(*size), *size, page);
        use_and_free(pvalloc(*size), (*size + page - 1) / page * page, page);
    }
}

static void too_large(void)
{
    const size_t huge[] = {SIZE_MAX,    SIZE_MAX - 8,       SIZE_MAX - 4095, SIZE_MAX - 5000,
                           PTRDIFF_MAX, PTRDIFF_MAX - 5000, SIZE_MAX / 2 + 1};
    for (const size_t *size = huge; size < (&huge)[1]; size++) {
        if (sizeof(size_t) == 4 && *size < PTRDIFF_MAX)
            continue;
        FAILS_WITH(ENOMEM, malloc(*size));
        FAILS_WITH(ENOMEM, calloc(*size, 1));
        FAILS_WITH(ENOMEM, calloc(*size, 2));
        FAILS_WITH(ENOMEM, memalign(64, *size));
        FAILS_WITH(ENOMEM, aligned_alloc(SIZE_MAX / 2 + 1, *size));
        FAILS_WITH(ENOMEM, valloc(*size));
        FAILS_WITH(ENOMEM, pvalloc(*size));
        void *output = &output;
        errno = EDOM;
        CHECK(posix_memalign(&output, 64, *size) == ENOMEM && output == &output && errno == EDOM);
        for (size_t had = 100; had < 2 * MIB; had *= 100) {
            void *block = written(had);
            FAILS_WITH(ENOMEM,
                       realloc(block, *size + (sizeof(size_t) == 4 && *size == PTRDIFF_MAX)));
            FAILS_WITH(ENOMEM, reallocarray(block, 2, *size));
            CHECK(is_filled(block, had, 0xA5));
            free(block);
        }
    }
}

static void bad_alignment(void)
{
    const size_t bad[] = {0, 3, 24, 4097, SIZE_MAX};
    void *output = &output;
    for (const size_t *alignment = bad; alignment < (&bad)[1]; alignment++) {
        FAILS_WITH(EINVAL, aligned_alloc(*alignment, 48));
        CHECK(posix_memalign(&output, *alignment, 48) == EINVAL && output == &output);
    }
    CHECK(posix_memalign(&output, sizeof(void *) / 2, 48) == EINVAL);
    FAILS_WITH(EINVAL, memalign(SIZE_MAX, 48));
}

/* A block that holds what it, and the bytes before it, held while it was free. */
static void looks_freed(void)
{
    size_t size = given_size;
    char *before = written(size), *block = written(size), *after = written(size);
    char *stale = written(size);
    free(block);
    memcpy(stale, block, size);
    for (int i = 0; i < 100; i++) {
        void *again = written(size);
        free(memcpy(again, stale, size));
    }
    free(before);
    free(after);
}

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
void __libc_free(void *block);

/* A block may come from either family of names and go back through the other. */
static void glibc_names(void)
{
    size_t page = (size_t)getpagesize();
    EACH_SIZE(size)
    {
        use_and_free(__libc_malloc(*size), *size, 16);
        use_and_free(__libc_calloc(*size, 1), *size, 16);
        use_and_free(__libc_realloc(malloc(*size), *size + 1), *size + 1, 16);
        use_and_free(__libc_memalign(256, *size), *size, 256);
        use_and_free(__libc_valloc(*size), *size, page);
        use_and_free(__libc_pvalloc(*size), *size, page);
        void *block = malloc(*size);
        __libc_free(block);
        CHECK(malloc_usable_size(block) == 0);
    }
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    CHECK(info.arena == info.uordblks + info.fordblks && info.fordblks <= info.arena);
    CHECK(info.fsmblks + info.keepcost <= info.fordblks);
    CHECK(mallinfo().uordblks == (int)info.uordblks && mallinfo().hblks == (int)info.hblks);
    return info.uordblks + info.hblkhd;
}

static void statistics(void)
{
    void *blocks[20];
    size_t before = bytes_in_use(), usable = 0;
    for (size_t i = 0; i < 20; i++)
        usable += malloc_usable_size(blocks[i] = malloc(given_size));
    CHECK(bytes_in_use() - before - usable <= 20 * (given_size > MIB ? 32 : 16));
    CHECK(mallinfo2().hblks == (given_size > MIB ? 20 : 0));
    for (size_t i = 0; i < 20; i++)
        free(blocks[i]);
    CHECK(bytes_in_use() == before);
}

static void reports(void)
{
    setbuf(stdout, NULL);
    for (size_t i = 0; i < 1000; i++)
        written(100 + 2 * i);
    void *large = written(3 * MIB);
    free(written(40 * MIB));
    struct mallinfo2 info = mallinfo2();
    printf("%zu %zu\n", info.arena + info.hblkhd, info.uordblks + info.hblkhd);
    CHECK(malloc_info(0, stdout) == 0 && malloc_info(1, stdout) == EINVAL);
    malloc_stats();
    free(large);
}

/* NOLINTEND(clang-*) */

SCENARIOS(NAMED(plain), NAMED(first_calloc), NAMED(resizing), NAMED(aligned), NAMED(too_large),
          NAMED(bad_alignment), NAMED(looks_freed), NAMED(glibc_names), NAMED(statistics),
          NAMED(reports))
