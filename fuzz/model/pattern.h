/* The bytes that the harness writes into a block, and expects to find there later. */
#ifndef MODEL_PATTERN_H
#define MODEL_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Byte i is (noise[shift + i] & mask) ^ key, so it differs by block and by position. */
struct pattern {
    uint16_t shift;
    uint8_t mask, key;
    /* A block up to this size is written whole. A larger one is written at both ends, and also in
       stripes if this is 1 KiB or more. */
    uint32_t whole;
};

/* As `whole`, for the blocks of a long loop. Their two ends are quick to write and to check. */
enum { SAMPLED_PATTERN = 64 };
/* The same for a campaign's other blocks. */
enum { QUICK_PATTERN = 2048 };

struct pattern pattern_numbered(size_t number, size_t whole);

static inline struct pattern pattern_plain(uint8_t byte, size_t whole)
{
    return (struct pattern){0, 0, byte, (uint32_t)whole};
}

void pattern_write(struct pattern pattern, uintptr_t block, size_t size);

/* The first offset below `limit` that differs from what was written for `size`, else `limit`. */
size_t pattern_mismatch(struct pattern pattern, uintptr_t block, size_t size, size_t limit);

uint8_t pattern_byte(struct pattern pattern, size_t offset);

#endif
