/* Frees one of LIVE blocks at random and allocates another, ROUNDS times, without libc.
 * steps.py counts the instructions outside _start, so all else in this file is inlined. */
#include <stddef.h>
#include <stdint.h>

#ifndef START /* another allocator's header defines these three */
#include <heapproof/heap.h>
static hp_heap heap;
#define START(memory, size) hp_init_buffer(&heap, memory, size)
#define TAKE(size) hp_malloc(&heap, size)
#define GIVE(block) hp_free(&heap, block)
#endif

#ifdef __arm__
static _Alignas(64) char memory[65536];
static void *live[LIVE];

static inline __attribute__((always_inline)) uint32_t next_random(void)
{
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return state >> 16;
}

void _start(void)
{
    START(memory, sizeof memory);
    int failed = 0;
    for (uint32_t round = 0; round < LIVE + ROUNDS; round++) {
        void **slot = &live[round < LIVE ? round : next_random() % LIVE];
        GIVE(*slot);
        *slot = TAKE(8 + next_random() % 120);
        failed |= *slot == NULL;
    }
    register int status __asm__("r0") = failed;
    __asm__ volatile("movs r7, #1\n svc 0" : : "r"(status)); /* Linux's exit */
}
#endif
