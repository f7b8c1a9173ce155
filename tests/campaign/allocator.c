/* A small allocator with libc's names. It is correct until one of the BUG_ macros is defined. */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { ALIGN = 16, CLASSES = 24 };

struct header {
    size_t size_class;
    struct header *next;
};

static struct header *lists[CLASSES];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct header *grow(size_t size)
{
#ifdef BUG_JUMP
    static char *top;
    char *start = sbrk((intptr_t)size + 2 * ALIGN);
    if (start == (void *)-1)
        return NULL;
    start = top == NULL ? start : top;
    top = start + size + 2 * ALIGN;
#else
    char *start = sbrk((intptr_t)size + 2 * ALIGN);
    if (start == (void *)-1)
        return NULL;
#endif
    return (struct header *)(start + (0 - (uintptr_t)start) % ALIGN);
}

static void misbehave(size_t size)
{
    (void)size;
#ifdef BUG_ASSERT
    assert(size != 777 && "<b>777</b>");
#endif
#ifdef BUG_HANG
    for (volatile size_t turns = 0; size == 0;)
        turns++;
#endif
}

void *malloc(size_t size)
{
    size_t size_class = 0;
    misbehave(size);
    while (size_class < CLASSES && (size_t)ALIGN << size_class < size)
        size_class++;
#if defined(BUG_RELEASE) && defined(NDEBUG)
    size_class -= size_class == 3;
#endif
    errno = ENOMEM;
    if (size_class == CLASSES)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct header *header = lists[size_class];
    if (header == NULL)
        header = grow((size_t)ALIGN << size_class);
#ifndef BUG_OVERLAP
    else
        lists[size_class] = header->next;
#endif
    pthread_mutex_unlock(&mutex);
    if (header == NULL)
        return NULL;
    header->size_class = size_class;
    return (char *)header + ALIGN;
}

void free(void *block)
{
    if (block == NULL)
        return;
    struct header *header = (struct header *)((char *)block - ALIGN);
#ifdef BUG_LEAK
    if (header->size_class == 2)
        return;
#endif
#ifndef BUG_RACE
    pthread_mutex_lock(&mutex);
#endif
    header->next = lists[header->size_class];
    lists[header->size_class] = header;
#ifndef BUG_RACE
    pthread_mutex_unlock(&mutex);
#endif
}

void *calloc(size_t count, size_t size)
{
    size_t product;
#ifdef BUG_PRODUCT
    product = count * size;
#else
    if (__builtin_mul_overflow(count, size, &product))
        product = SIZE_MAX;
#endif
    void *block = malloc(product);
#ifndef BUG_DIRTY
    if (block != NULL)
        memset(block, 0, product);
#endif
    return block;
}
