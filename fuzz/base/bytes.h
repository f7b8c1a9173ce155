/* Stretches of memory, and their sizes. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIB ((size_t)1 << 20)
#define NO_BYTES ((struct bytes){0, 0})
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

struct bytes {
    uintptr_t start;
    size_t size;
};

static inline uintptr_t round_up(uintptr_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uintptr_t round_down(uintptr_t value, size_t unit)
{
    return value / unit * unit;
}

static inline bool is_power_of_two(uint64_t number)
{
    return number != 0 && (number & (number - 1)) == 0;
}

#endif
