/* Promises 4-byte alignment on any host, and packs blocks with no byte between them.

   heapproof fuzz tests/targets/silent/aligned_4.c */
#include <heapproof/target.h>
#include <stdint.h>
#include <string.h>

enum { WORDS = 512 };

const size_t target_alignment = 4;

static uint32_t words[WORDS];
static bool taken[WORDS];

static size_t words_for(size_t size)
{
    return size / 4 + (size % 4 != 0);
}

void *target_malloc(size_t size)
{
    size_t wanted = words_for(size), run = 0;
    for (size_t end = 1; wanted && end <= WORDS; end++) {
        run = taken[end - 1] ? 0 : run + 1;
        if (run == wanted) {
            memset(&taken[end - run], true, run);
            return &words[end - run];
        }
    }
    return NULL;
}

void target_free_sized(void *block, size_t size)
{
    if (block)
        memset(&taken[(uint32_t *)block - words], false, words_for(size));
}
