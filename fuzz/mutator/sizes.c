#include "mutator/sizes.h"

#include "target/target.h"

#include <limits.h>

enum { WIDTH = sizeof(size_t) * CHAR_BIT };

/* As far as a few headers, most often by whole words. */
static uint64_t header_sized(struct random *random)
{
    static const uint8_t common[] = {0, 0, 1, 1, 4, 7, 8, 8, 12, 15, 16, 16, 24, 32, 48, 64};
    return one_in(random, 3) ? below(random, 130) : ONE_OF(random, common);
}

uint64_t nudged(struct random *random, uint64_t size)
{
    uint64_t step = header_sized(random);
    return (size_t)(step < size && one_in(random, 2) ? size - step : size + step);
}

static uint64_t near_power(struct random *random, unsigned low, unsigned high)
{
    uint64_t power = UINT64_C(1) << (low + below(random, high - low));
    switch (below(random, 6)) {
    case 0: /* a class table may end a few percent short of the power */
        return power - random_next(random) % (power / 16 + 1);
    case 1:
        return nudged(random, power + power / 8 * below(random, 8));
    default:
        return nudged(random, power);
    }
}

static uint64_t near_constant(struct random *random)
{
    static const uint8_t units[] = {1, 1, 1, 1, 1, 1, 8, 16};
    if (profile.constant_count == 0)
        return 1 + below(random, 256);
    uint64_t constant = profile.constants[below(random, (uint32_t)profile.constant_count)];
    constant *= ONE_OF(random, units);
    return one_in(random, 3) ? (size_t)constant : nudged(random, constant);
}

static uint64_t near_capacity(struct random *random, const struct environment *environment)
{
    uint64_t capacity = has_memory(MEMORY_POOL) ? environment->pool_size : environment->limit;
    if (capacity == 0)
        capacity = UINT64_C(1) << 16;
    return nudged(random, capacity / (1 + below(random, 8)));
}

uint64_t ordinary_size(struct random *random, enum size_family family,
                       const struct environment *environment)
{
    switch (family) {
    case SIZES_TINY:
        return 1 + below(random, 64);
    case SIZES_SMALL:
        return of_magnitude(random, 3, 9);
    case SIZES_MEDIUM:
        return of_magnitude(random, 7, 13);
    case SIZES_LARGE:
        return of_magnitude(random, 11, one_in(random, 4) ? 22 : 18);
    case SIZES_NEAR_POWER:
        return near_power(random, 3, one_in(random, 4) ? 21 : 13);
    case SIZES_NEAR_PAGES:
        return (uint64_t)4096 * (1 + below(random, one_in(random, 4) ? 64 : 4)) -
               header_sized(random);
    case SIZES_NEAR_CONSTANT:
        return near_constant(random);
    case SIZES_ANY:
        return of_magnitude(random, 3, 20);
    default:
        return near_capacity(random, environment);
    }
}

uint64_t extreme_size(struct random *random)
{
    static const uint8_t field_widths[] = {15, 16, 31, 32, 32, WIDTH - 1};
    switch (below(random, 8)) {
    case 0:
        return 0;
    case 1:
    case 2:
        return SIZE_MAX - header_sized(random);
    case 3:
        return (size_t)(0 - near_power(random, 4, 23));
    case 4:
        return (size_t)nudged(random, UINT64_C(1) << ONE_OF(random, field_widths));
    default:
        return (size_t)near_power(random, 13, one_in(random, 2) ? WIDTH : WIDTH / 2 + 8);
    }
}

uint64_t any_alignment(struct random *random, bool extreme)
{
    if (extreme)
        return UINT64_C(1) << below(random, WIDTH);
    return UINT64_C(1) << (one_in(random, 4) ? below(random, 21) : 3 + below(random, 6));
}

static void wrap_product(struct random *random, struct call *call)
{
    unsigned width = one_in(random, 6) ? WIDTH / 2 : WIDTH;
    uint64_t all_ones = UINT64_MAX >> (64 - width);
    uint64_t count = one_in(random, 2) ? UINT64_C(1) << (1 + below(random, width - 1))
                                       : of_magnitude(random, 1, width / 2 + 1);
    /* Only near the square root can the wrapped product exceed both factors. */
    if (one_in(random, 4))
        count = (UINT64_C(1) << width / 2) + below(random, 3);
    /* The least factor whose product passes 2^width, or a little more. */
    call->extra = count;
    call->size = (size_t)(all_ones / count + 1 + below(random, 3));
}

void split_into_factors(struct random *random, struct call *call, bool extreme)
{
    if (extreme && !one_in(random, 4)) {
        wrap_product(random, call);
    } else {
        call->extra = one_in(random, 2) ? 1 : 1 + below(random, 16);
        call->size = call->size < call->extra ? call->size : call->size / call->extra;
    }
    if (one_in(random, 2)) {
        uint64_t count = call->extra;
        call->extra = call->size;
        call->size = count;
    }
}
