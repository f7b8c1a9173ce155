/* patterns NAME [PERCENT]: one common way of using malloc, at a share of its full length. Each
   writes the memory that it gets, and prints a sum of what it reads back. */
#include "base/random.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t percent = 100;

static size_t scaled(size_t count)
{
    return count * percent / 100;
}

static void *checked(void *block)
{
    if (block == NULL)
        err(1, "malloc");
    return block;
}

/* Holds its size, and has each of its pages written. */
static size_t *new_block(size_t size)
{
    size_t *block = checked(malloc(size));
    for (size_t at = size - 1; at < size; at -= 4096)
        ((char *)block)[at] = 1;
    *block = size;
    return block;
}

static size_t drop_block(size_t *block)
{
    size_t size = block == NULL ? 0 : *block;
    free(block);
    return size;
}

static size_t replace_at_random(uint64_t seed, uint32_t live, size_t steps, unsigned bits)
{
    struct random random = {seed};
    size_t **blocks = checked(calloc(live, sizeof *blocks)), sum = 0;
    for (size_t step = 0; step < steps; step++) {
        size_t **place = &blocks[below(&random, live)];
        sum += drop_block(*place);
        *place = new_block(of_magnitude(&random, 4, bits));
    }
    for (size_t i = 0; i < live; i++)
        sum += drop_block(blocks[i]);
    free(blocks);
    return sum;
}

/* 20,000 live blocks of 16 to 511 bytes. */
static size_t churn(void)
{
    return replace_at_random(1, 20000, scaled(8000000), 9);
}

/* 10,000 live blocks of 16 bytes to 64 KiB. */
static size_t mixed(void)
{
    return replace_at_random(2, 10000, scaled(1000000), 16);
}

struct node {
    struct node *left, *right;
    size_t depth;
};

static struct node *new_tree(size_t depth)
{
    struct node *node = checked(malloc(sizeof *node + depth % 4 * 16));
    *node = (struct node){NULL, NULL, depth};
    if (depth > 0) {
        node->left = new_tree(depth - 1);
        node->right = new_tree(depth - 1);
    }
    return node;
}

static size_t drop_tree(struct node *node)
{
    if (node == NULL)
        return 0;
    size_t sum = node->depth + drop_tree(node->left) + drop_tree(node->right);
    free(node);
    return sum;
}

/* Trees of 31 nodes to half a million, each built and freed whole, beside one that stays. Every
   size gets as many nodes in all. */
static size_t trees(void)
{
    struct node *lasting = new_tree(16);
    size_t sum = 0;
    for (size_t depth = 4; depth <= 18; depth += 2)
        for (size_t i = 0; i < scaled((size_t)1 << (19 - depth)); i++)
            sum += drop_tree(new_tree(depth));
    return sum + drop_tree(lasting);
}

struct buffer {
    char *bytes;
    size_t size, capacity, final_size;
};

/* 200 buffers take turns to get a record. Half of them grow by just that record, up to a size of
   256 bytes to 64 KiB; the others double when they are full, up to 1 MiB. */
static size_t growing(void)
{
    enum { BUFFERS = 200 };
    struct buffer buffers[BUFFERS] = {0};
    struct random random = {3};
    size_t sum = 0;
    for (size_t step = 0; step < scaled(2000000); step++) {
        size_t which = below(&random, BUFFERS), record = of_magnitude(&random, 4, 8);
        struct buffer *buffer = &buffers[which];
        bool doubles = which % 2 == 1;
        if (buffer->size >= buffer->final_size) {
            sum += buffer->size == 0 ? 0 : (size_t)buffer->bytes[buffer->size / 2];
            free(buffer->bytes);
            *buffer = (struct buffer){.final_size = of_magnitude(&random, 8, doubles ? 20 : 16)};
        }
        if (buffer->size + record > buffer->capacity) {
            buffer->capacity = (doubles ? 2 : 1) * buffer->size + record;
            buffer->bytes = checked(realloc(buffer->bytes, buffer->capacity));
        }
        memset(buffer->bytes + buffer->size, (int)(step % 100), record);
        buffer->size += record;
    }
    for (size_t i = 0; i < BUFFERS; i++)
        free(buffers[i].bytes);
    return sum;
}

static size_t with_second_thread(void *(*first)(void *), void *(*second)(void *))
{
    pthread_t thread;
    void *result;
    if (pthread_create(&thread, NULL, second, (void *)2) != 0)
        errx(1, "no thread");
    size_t sum = (size_t)first((void *)1);
    pthread_join(thread, &result);
    return sum + (size_t)result;
}

static void *work_alone(void *seed)
{
    return (void *)replace_at_random((uintptr_t)seed, 10000, scaled(3000000), 11);
}

/* Each has 10,000 live blocks of 16 bytes to 2 KiB. */
static size_t independent(void)
{
    return with_second_thread(work_alone, work_alone);
}

enum { PARCEL = 1024, QUEUED = 16, PARCELS = 4000 };

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t moved;
    size_t made, used;
    size_t *parcels[QUEUED][PARCEL];
} queue = {.mutex = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER};

/* Says how far this side is, and waits until the other is far enough. */
static void meet(size_t *own, size_t done, const size_t *other, size_t needed)
{
    pthread_mutex_lock(&queue.mutex);
    *own = done;
    pthread_cond_signal(&queue.moved);
    while (*other < needed)
        pthread_cond_wait(&queue.moved, &queue.mutex);
    pthread_mutex_unlock(&queue.mutex);
}

static void *produce(void *seed)
{
    struct random random = {(uintptr_t)seed};
    for (size_t parcel = 0; parcel < scaled(PARCELS); parcel++) {
        meet(&queue.made, parcel, &queue.used, parcel < QUEUED ? 0 : parcel - QUEUED + 1);
        for (size_t i = 0; i < PARCEL; i++)
            queue.parcels[parcel % QUEUED][i] = new_block(of_magnitude(&random, 4, 9));
    }
    meet(&queue.made, scaled(PARCELS), &queue.used, 0);
    return NULL;
}

static void *consume(void *unused)
{
    size_t sum = 0;
    (void)unused;
    for (size_t parcel = 0; parcel < scaled(PARCELS); parcel++) {
        meet(&queue.used, parcel, &queue.made, parcel + 1);
        for (size_t i = 0; i < PARCEL; i++)
            sum += drop_block(queue.parcels[parcel % QUEUED][i]);
    }
    return (void *)sum;
}

/* One thread allocates blocks of 16 to 511 bytes, and the other frees them. */
static size_t pipeline(void)
{
    return with_second_thread(produce, consume);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        size_t (*run)(void);
    } patterns[] = {{"churn", churn},     {"mixed", mixed},       {"trees", trees},
                    {"growing", growing}, {"pipeline", pipeline}, {"independent", independent}};
    if (count > 2)
        percent = strtoul(arguments[2], NULL, 10);
    for (size_t i = 0; count > 1 && i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(arguments[1], patterns[i].name) == 0)
            return printf("%zu\n", patterns[i].run()) < 0;
    errx(2, "no such pattern");
}
