/* A heap in one caller's pool, at any address. Blocks are aligned to 8. */
#ifndef POOL_H
#define POOL_H

#include <stddef.h>

typedef struct pool pool;

/* NULL if the memory is too small. At most 2^33 bytes of it are used. */
pool *pool_create(void *memory, size_t size);
void *pool_take(pool *p, size_t size);
void *pool_take_aligned(pool *p, size_t size, size_t alignment);
void *pool_resize(pool *p, void *payload, size_t size);
void pool_give(pool *p, void *payload);
size_t pool_room(const void *payload);
/* 0 is healthy. */
int pool_errors(pool *p);

/* The application defines these. They must nest. */
void pool_lock_hook(void);
void pool_unlock_hook(void);

#endif
