/* A thread-safe allocator on mmap: slabs of one page for small blocks, a mapping for each large
   one, and a cache of free slots in each thread.

   The page that holds the byte before a block starts with that block's header. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

typedef struct slot {
    struct slot *next;
} slot;

typedef struct page {
    struct page *next, *previous; /* among the slabs that have a free slot */
    slot *free_slots;
    size_t length; /* of the mapping */
    unsigned size_class, used;
#ifndef NDEBUG
    const struct page *self; /* catches a pointer that is not ours */
#endif
} page;

enum {
    PAGE = 4096,
    ALIGN = 16,
    HEADER = (sizeof(page) + ALIGN - 1) / ALIGN * ALIGN,
    CLASSES = 12,
    LARGE = CLASSES,
    MAX_SMALL = 1024,
    CACHE_SLOTS = 8,
};
#define MAX_REQUEST (SIZE_MAX / 4)

static const unsigned short slot_sizes[CLASSES] = {16,  32,  48,  64,  96,  128,
                                                   192, 256, 384, 512, 768, MAX_SMALL};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static page *open_slabs[CLASSES];

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static __thread struct {
    slot *slots[CLASSES];
    unsigned counts[CLASSES];
    bool usable;
} cache;

static size_t round_up(size_t n, size_t multiple)
{
    return (n + multiple - 1) & ~(multiple - 1);
}

static page *page_before(void *block)
{
    return (page *)(((uintptr_t)block - 1) & ~(uintptr_t)(PAGE - 1));
}

static page *header_of(void *block)
{
    page *header = page_before(block);
    assert(header->self == header);
    return header;
}

static void write_header(page *header, unsigned size_class, size_t length)
{
    *header = (page){.size_class = size_class, .length = length};
#ifndef NDEBUG
    header->self = header;
#endif
}

static void *map(size_t length)
{
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static unsigned class_for(size_t size)
{
    unsigned size_class = 0;
    while (slot_sizes[size_class] < size)
        size_class++;
    return size_class;
}

static void open_slab(page *slab)
{
    slab->previous = NULL;
    slab->next = open_slabs[slab->size_class];
    if (slab->next)
        slab->next->previous = slab;
    open_slabs[slab->size_class] = slab;
}

static void close_slab(page *slab)
{
    if (slab->previous)
        slab->previous->next = slab->next;
    else
        open_slabs[slab->size_class] = slab->next;
    if (slab->next)
        slab->next->previous = slab->previous;
}

static void push(slot **list, void *block)
{
    slot *first = block;
    first->next = *list;
    *list = first;
}

static void *pop(slot **list)
{
    slot *first = *list;
    *list = first->next;
    return first;
}

static page *new_slab(unsigned size_class)
{
    page *slab = map(PAGE);
    if (!slab)
        return NULL;
    write_header(slab, size_class, PAGE);
    size_t size = slot_sizes[size_class];
    for (size_t offset = HEADER; offset + size <= PAGE; offset += size)
        push(&slab->free_slots, (char *)slab + offset);
    open_slab(slab);
    return slab;
}

static void *take_slot(unsigned size_class)
{
    void *block = NULL;
    pthread_mutex_lock(&mutex);
    page *slab = open_slabs[size_class] ? open_slabs[size_class] : new_slab(size_class);
    if (slab) {
        block = pop(&slab->free_slots);
        slab->used++;
        if (!slab->free_slots)
            close_slab(slab);
    }
    pthread_mutex_unlock(&mutex);
    return block;
}

static void return_slot(void *block)
{
    page *slab = header_of(block);
    pthread_mutex_lock(&mutex);
    if (!slab->free_slots)
        open_slab(slab);
    push(&slab->free_slots, block);
    if (--slab->used == 0) {
        close_slab(slab);
        munmap(slab, PAGE);
    }
    pthread_mutex_unlock(&mutex);
}

static void flush_class(unsigned size_class)
{
    while (cache.slots[size_class])
        return_slot(pop(&cache.slots[size_class]));
    cache.counts[size_class] = 0;
}

static void flush_at_thread_exit(void *unused)
{
    (void)unused;
    for (unsigned size_class = 0; size_class < CLASSES; size_class++)
        flush_class(size_class);
    cache.usable = false;
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, flush_at_thread_exit) == 0;
}

/* A thread may cache slots only if it is sure to give them back when it ends. */
static bool cache_is_usable(void)
{
    if (!cache.usable) {
        pthread_once(&once, make_exit_key);
        cache.usable = has_exit_key && pthread_setspecific(exit_key, &cache) == 0;
    }
    return cache.usable;
}

static void *take_small(size_t size)
{
    unsigned size_class = class_for(size);
    if (!cache.slots[size_class])
        return take_slot(size_class);
    cache.counts[size_class]--;
    return pop(&cache.slots[size_class]);
}

static void give_small(void *block, unsigned size_class)
{
    if (!cache_is_usable()) {
        return_slot(block);
        return;
    }
    if (cache.counts[size_class] == CACHE_SLOTS)
        flush_class(size_class);
    push(&cache.slots[size_class], block);
    cache.counts[size_class]++;
}

/* Maps enough for any placement, then unmaps what lies before the header and after the block. */
static void *take_large(size_t size, size_t alignment)
{
    if (size > MAX_REQUEST || alignment > MAX_REQUEST)
        return NULL;
    size_t length = round_up(round_up(HEADER, alignment) + size, PAGE);
    char *start = map(length);
    if (!start)
        return NULL;
    char *block = (char *)round_up((uintptr_t)start + HEADER, alignment);
    char *first = (char *)page_before(block);
    char *end = (char *)round_up((uintptr_t)block + size, PAGE);
    if (first > start)
        munmap(start, (size_t)(first - start));
    if (end < start + length)
        munmap(end, (size_t)(start + length - end));
    write_header((page *)first, LARGE, (size_t)(end - first));
    return block;
}

static void *remap_large(void *block, size_t size)
{
    page *header = header_of(block);
    size_t offset = (size_t)((char *)block - (char *)header);
    size_t length = round_up(offset + size, PAGE);
    page *moved = mremap(header, header->length, length, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED)
        return NULL;
    write_header(moved, LARGE, length);
    return (char *)moved + offset;
}

static void *or_no_memory(void *block)
{
    if (!block)
        errno = ENOMEM;
    return block;
}

void *slab_malloc(size_t size)
{
    return or_no_memory(size <= MAX_SMALL ? take_small(size) : take_large(size, ALIGN));
}

void slab_free(void *block)
{
    if (!block)
        return;
    page *header = header_of(block);
    if (header->size_class == LARGE)
        munmap(header, header->length);
    else
        give_small(block, header->size_class);
}

size_t slab_malloc_usable_size(void *block)
{
    if (!block)
        return 0;
    page *header = header_of(block);
    if (header->size_class == LARGE)
        return (size_t)((char *)header + header->length - (char *)block);
    return slot_sizes[header->size_class];
}

void *slab_calloc(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return or_no_memory(NULL);
    void *block = slab_malloc(total);
    /* A fresh mapping is zero already. */
    if (block && total <= MAX_SMALL)
        memset(block, 0, total);
    return block;
}

void *slab_realloc(void *block, size_t size)
{
    if (!block)
        return slab_malloc(size);
    if (size > MAX_REQUEST)
        return or_no_memory(NULL);
    unsigned size_class = size <= MAX_SMALL ? class_for(size) : LARGE;
    if (size_class == header_of(block)->size_class)
        return size_class == LARGE ? or_no_memory(remap_large(block, size)) : block;
    void *moved = slab_malloc(size);
    if (!moved)
        return NULL;
    size_t room = slab_malloc_usable_size(block);
    memcpy(moved, block, size < room ? size : room);
    slab_free(block);
    return moved;
}

int slab_posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = alignment <= ALIGN ? slab_malloc(size) : take_large(size ? size : 1, alignment);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}
