/* Two shards of free lists, each under a mutex. A shard that has nothing takes from the other, and
   then from a chunk of the break. One thread at a time gets a new chunk, while the rest wait. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum { CLASSES = 6, NARROWEST = 32, CHUNK = 2048, ALIGN = 16 };

struct header {
    struct header *next;
    size_t size_class;
};

static struct shard {
    pthread_mutex_t mutex;
    struct header *lists[CLASSES];
} shards[2] = {{.mutex = PTHREAD_MUTEX_INITIALIZER}, {.mutex = PTHREAD_MUTEX_INITIALIZER}};

static pthread_mutex_t chunk_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_grown = PTHREAD_COND_INITIALIZER;
static uintptr_t next, end;
static bool is_growing;

static _Atomic unsigned threads;
static _Thread_local struct shard *home;

static struct shard *home_shard(void)
{
    if (home == NULL)
        home = &shards[atomic_fetch_add(&threads, 1) % 2];
    return home;
}

static struct header *unlink_first(struct shard *shard, size_t size_class)
{
    struct header *header = shard->lists[size_class];
    if (header != NULL)
        shard->lists[size_class] = header->next;
    return header;
}

static struct header *take_from_home(size_t size_class)
{
    pthread_mutex_lock(&home->mutex);
    struct header *taken = unlink_first(home, size_class);
    pthread_mutex_unlock(&home->mutex);
    return taken;
}

/* Moves the other shard's whole list. */
static struct header *steal(size_t size_class)
{
    struct shard *other = &shards[home == shards];
    pthread_mutex_lock(&shards[0].mutex);
    pthread_mutex_lock(&shards[1].mutex);
    if (home->lists[size_class] == NULL) {
        home->lists[size_class] = other->lists[size_class];
        other->lists[size_class] = NULL;
    }
    struct header *stolen = unlink_first(home, size_class);
    pthread_mutex_unlock(&shards[1].mutex);
    pthread_mutex_unlock(&shards[0].mutex);
    return stolen;
}

/* Takes and returns with chunk_mutex held, but does not hold it over the system call. */
static bool grow(void)
{
    is_growing = true;
    pthread_mutex_unlock(&chunk_mutex);
    intptr_t chunk = (intptr_t)sbrk(CHUNK);
    pthread_mutex_lock(&chunk_mutex);
    is_growing = false;
    pthread_cond_broadcast(&has_grown);
    if (chunk == -1)
        return false;
    next = ((uintptr_t)chunk + ALIGN - 1) / ALIGN * ALIGN;
    end = (uintptr_t)chunk + CHUNK;
    return true;
}

static struct header *carve(size_t size)
{
    bool has_room = true;
    pthread_mutex_lock(&chunk_mutex);
    while (has_room && end - next < size) {
        if (is_growing)
            pthread_cond_wait(&has_grown, &chunk_mutex);
        else
            has_room = grow();
    }
    struct header *header = has_room ? (struct header *)next : NULL;
    next += has_room ? size : 0;
    pthread_mutex_unlock(&chunk_mutex);
    return header;
}

void *shards_malloc(size_t size)
{
    size_t size_class = 0;
    while (size_class < CLASSES && ((size_t)NARROWEST << size_class) - sizeof(struct header) < size)
        size_class++;
    if (size_class == CLASSES)
        return NULL;
    home_shard();
    struct header *header = take_from_home(size_class);
    if (header == NULL)
        header = steal(size_class);
    if (header == NULL && (header = carve((size_t)NARROWEST << size_class)) != NULL)
        header->size_class = size_class;
    return header == NULL ? NULL : header + 1;
}

void shards_free(void *block)
{
    if (block == NULL)
        return;
    struct header *header = (struct header *)block - 1;
    pthread_mutex_lock(&home_shard()->mutex);
    header->next = home->lists[header->size_class];
    home->lists[header->size_class] = header;
    pthread_mutex_unlock(&home->mutex);
}
