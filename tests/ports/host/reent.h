/* As much of newlib as its port uses, for a campaign on this machine. */
#include <stddef.h>

struct _reent {
    int _errno;
};

extern struct _reent only_thread;
#define _REENT (&only_thread)
#define fiprintf fprintf

void *_sbrk_r(struct _reent *thread, ptrdiff_t increment);
void __malloc_lock(struct _reent *thread);
void __malloc_unlock(struct _reent *thread);

void *_malloc_r(struct _reent *thread, size_t size);
void *_calloc_r(struct _reent *thread, size_t count, size_t size);
void *_realloc_r(struct _reent *thread, void *block, size_t size);
void _free_r(struct _reent *thread, void *block);
int _malloc_trim_r(struct _reent *thread, size_t padding);
