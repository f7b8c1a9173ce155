/* A program for a Cortex-M4 that uses newlib's or picolibc's malloc, through libc's own calls too. */
#define _DEFAULT_SOURCE 1
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int depth, locks;

#ifdef __PICOLIBC__
#define LOCK __wrap___retarget_lock_acquire_recursive(void *lock)
#define UNLOCK __wrap___retarget_lock_release_recursive(void *lock)
#else
#define LOCK __malloc_lock(struct _reent *lock)
#define UNLOCK __malloc_unlock(struct _reent *lock)
void _start(void);
__attribute__((section(".vectors"), used)) static void *const vectors[] = {(void *)0x20400000,
                                                                           (void *)_start};
#endif

void LOCK
{
    (void)lock, depth++, locks++;
}

void UNLOCK
{
    (void)lock, depth--;
}

int main(void)
{
    size_t before = mallinfo().uordblks;
    int locked = locks;
    char *copy = strdup("hello");
    /* Only the reference heap has the block's size and a live tag before the payload. */
    const uint32_t *header = (const uint32_t *)((uintptr_t)copy - 8);
    assert(header[0] == 16 && header[1] % 8 == 2 && locks == locked + 1);
    assert(malloc_usable_size(copy) == 8 && mallinfo().uordblks == before + 16);
    copy = realloc(copy, 20000);
    assert(strcmp(copy, "hello") == 0 && mallinfo().usmblks >= 20000);
    memset(copy, 1, 20000);
    free(copy);

    char *zeroes = calloc(100, 3);
    assert(zeroes[0] == 0 && memcmp(zeroes, zeroes + 1, 299) == 0);
    void *aligned[] = {memalign(256, 1), aligned_alloc(256, 256), valloc(1), NULL};
    assert(posix_memalign(&aligned[3], 256, 1) == 0);
    for (size_t i = 0; i < 4; i++) {
        assert(aligned[i] != NULL && (uintptr_t)aligned[i] % 256 == 0);
        free(aligned[i]);
    }
    free(zeroes);

    volatile size_t too_much = 0x70000000;
    errno = 0;
    assert(calloc(too_much, 16) == NULL && errno == ENOMEM);
    assert(malloc(too_much) == NULL && posix_memalign(aligned, 8, too_much) == ENOMEM);
    assert(posix_memalign(aligned, 24, 1) == EINVAL && posix_memalign(aligned, 2, 1) == EINVAL);
    assert(mallinfo().uordblks == before && malloc_trim(0) == 1 && mallinfo().fordblks == 0);
    mallopt(M_TOP_PAD, 0);
    malloc_stats();
    assert(depth == 0);
    puts("passed");
    return 0;
}
