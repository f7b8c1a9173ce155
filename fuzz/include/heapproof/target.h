/* What an adapter may define, and the hooks that it may call. Including this header is optional:
   it only lets the compiler check the signatures. Of the definitions, target_malloc alone is needed. */
#ifndef HEAPPROOF_TARGET_H
#define HEAPPROOF_TARGET_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Before each sequence, all static state is as at program start. Define one of these two, or
   neither. False declines this pool, or says that the start failed. */
bool target_init(void *memory, size_t size);
bool target_start(void);

/* A further pool, at any point in a sequence. False declines it. */
bool target_add_region(void *memory, size_t size);

void *target_malloc(size_t size);
void *target_calloc(size_t count, size_t size);
void *target_realloc(void *block, size_t size);
void *target_memalign(size_t alignment, size_t size);
int target_posix_memalign(void **output, size_t alignment, size_t size);
/* The size is always a multiple of the alignment. */
void *target_aligned_alloc(size_t alignment, size_t size);
size_t target_malloc_usable_size(void *block);
void target_free(void *block);

/* For a free and a realloc that take the size that the block was asked with. If there is a
   target_free too, both are called. */
void target_free_sized(void *block, size_t size);
void *target_realloc_sized(void *block, size_t old_size, size_t size);

/* Where aligned blocks have their own free. They then go to realloc_aligned, never to realloc. */
void target_free_aligned(void *block, size_t alignment, size_t size);

/* Keeps the alignment that the block was made with, as Rust's realloc does. The size is not 0. */
void *target_realloc_aligned(void *block, size_t old_size, size_t alignment, size_t size);

/* Resizes in place, or returns false and changes nothing. The size is not 0. */
bool target_resize(void *block, size_t old_size, size_t size);

/* The block's address plus `offset` is aligned. The offset is at most the size. */
void *target_memalign_at(size_t alignment, size_t offset, size_t size);

/* As in POSIX and C23. */
void *target_reallocarray(void *block, size_t count, size_t size);
void target_free_aligned_sized(void *block, size_t alignment, size_t size);

/* A rewind ends every block made since its mark, and every later mark. A reset ends them all. */
void *target_mark(void);
void target_rewind(void *mark);
void target_reset(void);

/* Ends the heap, live blocks and all. Afterwards it must hold nothing that the system granted. */
void target_destroy(void);

/* The allocator's own counts: of the bytes in live blocks, with or without their overhead, and the
   most that there have been; of the free bytes, and the fewest that there have been. */
size_t target_bytes_in_use(void);
size_t target_peak_bytes(void);
size_t target_bytes_free(void);
size_t target_least_free(void);

/* The pool grows by the `bytes` straight after its end. truncate returns its new end, and gives
   back the rest. */
void target_extend(size_t bytes);
void *target_truncate(void);

/* Statistics, walkers and the like: called at any point, and must change no block. */
void target_inspect(void);

/* Gives free memory back to the system. Called at any point in a sequence. */
void target_trim(void);

/* Around each thread's calls. The first thread, which ran init, starts too but never exits. */
void target_thread_start(void);
void target_thread_exit(void);

/* The allocator's own checker. True is healthy. */
bool target_check(void);

/* The alignment that malloc promises. --align overrides it. */
extern const size_t target_alignment;

/* The pools that target_init accepts: their least and largest size, and what their address and size
   are multiples of. --pool and --pool-align override them. */
extern const size_t target_pool_min, target_pool_max, target_pool_alignment;

/* For the allocator's lock hooks; they nest. The depth must be 0 after each call, and the heap may
   grow only while it is not. Under --threads they are a real lock. */
void heapproof_lock(void);
void heapproof_unlock(void);

/* For a grow callback: `size` more bytes, aligned to 16 and apart from all others, or NULL. */
void *heapproof_grow(size_t size);

/* For an assertion or error hook: ends the sequence with a `checker` finding. */
__attribute__((noreturn)) void heapproof_fail(const char *message);

/* A number below `count` (at most 256) that the input picks, fixed for the sequence. Use it to
   cover several configurations in one campaign. A typed trace gets 0 unless it says `choice N`. */
unsigned heapproof_choice(unsigned count);

/* The pool that target_init would get, for a target_start that needs one only sometimes. */
void *heapproof_pool(size_t *size);

#ifdef __cplusplus
}
#endif

#endif
