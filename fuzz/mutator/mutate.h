/* The one mutator of both engines. It works on calls, so its output is always a sound sequence. */
#ifndef MUTATOR_MUTATE_H
#define MUTATOR_MUTATE_H

#include <stddef.h>
#include <stdint.h>

struct input {
    const uint8_t *bytes;
    size_t size;
};

/* Writes a changed `input` to `out`, which may be the same memory, and returns its size. `other`
   is a second input to take calls from, or empty. */
size_t mutate(struct input input, struct input other, uint8_t *out, size_t capacity, uint64_t seed);

/* Tells it how much work the latest input has done. Without that, inputs stay small. */
void charge_work(uint64_t work);

#endif
