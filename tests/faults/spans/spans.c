/* An allocator that leans on the system. A large block is a mapping behind a guard page. A freed one
   is lent back to the system and kept for ten seconds. Small blocks come from the break. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SMALL = 240, KEPT = 4, KEPT_SECONDS = 10, LARGEST_KEPT = 1 << 20, ALIGN = 16 };

struct header {
    size_t length; /* of the mapping, or 0 for a small block */
    uintptr_t next;
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static uintptr_t small_blocks;
static size_t page;
static struct span {
    char *start;
    size_t length;
    time_t freed_at;
} kept[KEPT];

static time_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

static void drop(struct span *span)
{
    if (span->length != 0)
        munmap(span->start, span->length);
    span->length = 0;
}

static unsigned random_byte(void)
{
    unsigned char byte = 0;
    int file = open("/dev/urandom", O_RDONLY);
    if (read(file, &byte, 1) != 1)
        byte = 0;
    close(file);
    return byte;
}

static struct header *take_small(void)
{
    struct header *header = (struct header *)small_blocks;
    if (header != NULL) {
        small_blocks = header->next;
        return header;
    }
    intptr_t start = (intptr_t)sbrk(sizeof *header + SMALL + ALIGN);
    if (start == -1)
        return NULL;
    header = (struct header *)((start + ALIGN - 1) / ALIGN * ALIGN);
    header->length = 0;
    return header;
}

static struct header *take_kept(size_t length)
{
    for (struct span *span = kept; span < kept + KEPT; span++) {
        if (now() - span->freed_at >= KEPT_SECONDS)
            drop(span);
        if (span->length == length &&
            mprotect(span->start + page, length - page, PROT_READ | PROT_WRITE) == 0) {
            struct header *reused = (struct header *)(span->start + page);
            reused->length = length;
            span->length = 0;
            return reused;
        }
    }
    return NULL;
}

static struct header *take_large(size_t size)
{
    page = (size_t)sysconf(_SC_PAGESIZE);
    size_t length = page + (size + sizeof(struct header) + page - 1) / page * page;
    struct header *header = take_kept(length);
    if (header != NULL)
        return header;
    char *start = (char *)syscall(SYS_mmap, NULL, length, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    mprotect(start, page, PROT_NONE);
    header = (struct header *)(start + page);
    header->length = length;
    return header;
}

void *spans_malloc(size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    pthread_rwlock_wrlock(&lock);
    struct header *header = size <= SMALL ? take_small() : take_large(size);
    pthread_rwlock_unlock(&lock);
    return header == NULL ? NULL : header + 1;
}

void *spans_calloc(size_t count, size_t size)
{
    size_t total;
    void *block = __builtin_mul_overflow(count, size, &total) ? NULL : spans_malloc(total);
    return block != NULL && total < LARGEST_KEPT ? memset(block, 0, total) : block;
}

static void free_large(struct header *header)
{
    struct span freed = {(char *)header - page, header->length, now()};
    if (freed.length > LARGEST_KEPT) {
        drop(&freed);
        return;
    }
    struct span *place = &kept[random_byte() % KEPT];
    madvise(header, freed.length - page, MADV_FREE);
    mprotect(header, freed.length - page, PROT_NONE);
    drop(place);
    *place = freed;
}

void spans_free(void *block)
{
    if (block == NULL)
        return;
    struct header *header = (struct header *)block - 1;
    pthread_rwlock_wrlock(&lock);
    if (header->length != 0) {
        free_large(header);
    } else {
        header->next = small_blocks;
        small_blocks = (uintptr_t)header;
    }
    pthread_rwlock_unlock(&lock);
}
