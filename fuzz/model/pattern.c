#include "model/pattern.h"

#include "base/random.h"

/* The period is prime, so that a copy that is off by a page or a power of two shows. */
enum { PERIOD = 4093, END_BYTES = 512, STRIPES = 8, STRIPE_BYTES = 64, STEP_LANES = 4 };
enum { STRIPED_FROM = 2 * END_BYTES };

typedef uint8_t lane __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t lane_words __attribute__((vector_size(16)));
typedef uint64_t word __attribute__((aligned(1), may_alias));

/* Two periods, so that a run of one period may start anywhere in the first. */
static uint8_t noise[2 * PERIOD];

__attribute__((constructor)) static void make_noise(void)
{
    for (size_t i = 0; i < PERIOD; i++)
        noise[i] = noise[PERIOD + i] = (uint8_t)mix(i);
}

struct pattern pattern_numbered(size_t number, size_t whole)
{
    return (struct pattern){(uint16_t)(number * 613 % PERIOD), 0xFF, (uint8_t)number,
                            (uint32_t)whole};
}

uint8_t pattern_byte(struct pattern pattern, size_t offset)
{
    return (noise[(pattern.shift + offset) % PERIOD] & pattern.mask) ^ pattern.key;
}

static uint64_t repeated(uint8_t byte)
{
    return byte * UINT64_C(0x0101010101010101);
}

/* A run is covered by steps of four lanes, or by two words, that may overlap. Where they fall is
   computed without a branch, since the processor cannot predict a block's size. */
static size_t at_most(size_t offset, size_t last)
{
    return offset < last ? offset : last;
}

#define FOR_EACH_LANE(at, size)                                                                    \
    for (size_t step = 0; step < (size); step += STEP_LANES * sizeof(lane))                        \
    _Pragma("GCC unroll 4") for (size_t n = 0, at;                                                 \
                                 (at) = at_most(step + n * sizeof(lane), (size) - sizeof(lane)),   \
                                 n < STEP_LANES;                                                   \
                                 n++)

static inline __attribute__((always_inline)) void write_run(struct pattern p, uint8_t *to,
                                                            const uint8_t *from, size_t size)
{
    if (size >= sizeof(lane)) {
        FOR_EACH_LANE(i, size)
            *(lane *)(to + i) = (*(const lane *)(from + i) & p.mask) ^ p.key;
    } else if (size >= sizeof(word)) {
        size_t last = size - sizeof(word);
        *(word *)to = (*(const word *)from & repeated(p.mask)) ^ repeated(p.key);
        *(word *)(to + last) = (*(const word *)(from + last) & repeated(p.mask)) ^ repeated(p.key);
    } else {
        for (size_t i = 0; i < size; i++)
            to[i] = (from[i] & p.mask) ^ p.key;
    }
}

static inline __attribute__((always_inline)) bool run_differs(struct pattern p, const uint8_t *at,
                                                              const uint8_t *from, size_t size)
{
    uint64_t difference = 0;
    if (size >= sizeof(lane)) {
        lane lanes = {0};
        FOR_EACH_LANE(i, size)
            lanes |= *(const lane *)(at + i) ^ (*(const lane *)(from + i) & p.mask) ^ p.key;
        difference = ((lane_words)lanes)[0] | ((lane_words)lanes)[1];
    } else if (size >= sizeof(word)) {
        size_t last = size - sizeof(word);
        uint64_t mask = repeated(p.mask), key = repeated(p.key);
        difference = (*(const word *)at ^ (*(const word *)from & mask) ^ key) |
                     (*(const word *)(at + last) ^ (*(const word *)(from + last) & mask) ^ key);
    } else {
        for (size_t i = 0; i < size; i++)
            difference |= at[i] ^ (from[i] & p.mask) ^ p.key;
    }
    return difference != 0;
}

struct stretch {
    size_t offset, size;
};

/* The written parts of a block, in order. The size is 0 after the last. */
static inline struct stretch nth_stretch(struct pattern pattern, size_t size, size_t n)
{
    if (size <= pattern.whole) {
        size_t offset = n * PERIOD;
        size_t rest = offset < size ? size - offset : 0;
        return (struct stretch){offset, rest < PERIOD ? rest : PERIOD};
    }
    if (pattern.whole < STRIPED_FROM)
        return (struct stretch){n == 0 ? 0 : size - pattern.whole / 2,
                                n < 2 ? pattern.whole / 2 : 0};
    if (n == 0)
        return (struct stretch){0, END_BYTES};
    if (n <= STRIPES)
        return (struct stretch){size / (STRIPES + 1) * n, STRIPE_BYTES};
    return (struct stretch){size - END_BYTES, n == STRIPES + 1 ? END_BYTES : 0};
}

static const uint8_t *noise_at(struct pattern pattern, size_t offset)
{
    return noise + (offset == 0 ? pattern.shift : (pattern.shift + offset) % PERIOD);
}

/* As most blocks are, which spares them the loop. */
static bool is_one_run(struct pattern pattern, size_t size)
{
    return size <= pattern.whole && size <= PERIOD;
}

static __attribute__((noinline)) void write_stretches(struct pattern pattern, uintptr_t block,
                                                      size_t size)
{
    struct stretch run;
    if (is_one_run(pattern, size)) {
        write_run(pattern, (uint8_t *)block, noise_at(pattern, 0), size);
        return;
    }
    for (size_t n = 0; (run = nth_stretch(pattern, size, n)).size != 0; n++)
        write_run(pattern, (uint8_t *)block + run.offset, noise_at(pattern, run.offset), run.size);
}

static __attribute__((noinline)) size_t first_mismatch(struct pattern pattern, uintptr_t block,
                                                       size_t size, size_t limit)
{
    const uint8_t *bytes = (const uint8_t *)block;
    struct stretch run;
    if (is_one_run(pattern, size) &&
        !run_differs(pattern, bytes, noise_at(pattern, 0), size < limit ? size : limit))
        return limit;
    for (size_t n = 0; (run = nth_stretch(pattern, size, n)).size != 0 && run.offset < limit; n++) {
        size_t length = run.size < limit - run.offset ? run.size : limit - run.offset;
        if (!run_differs(pattern, bytes + run.offset, noise_at(pattern, run.offset), length))
            continue;
        for (size_t i = run.offset; i < run.offset + length; i++)
            if (bytes[i] != pattern_byte(pattern, i))
                return i;
    }
    return limit;
}

/* A sampled block has two lanes at each end, which overlap if it is small. */
struct ends {
    size_t offsets[4];
    lane lanes[4];
};

static bool has_ends(struct pattern pattern, size_t size)
{
    return pattern.whole == SAMPLED_PATTERN && size >= sizeof(lane);
}

static inline __attribute__((always_inline)) struct ends ends_of(struct pattern p, size_t size)
{
    size_t step = at_most(sizeof(lane), size - sizeof(lane)), tail = size - sizeof(lane) - step;
    const uint8_t *first = noise + p.shift, *last = noise + (p.shift + tail) % PERIOD;
    return (struct ends){
        {0, step, tail, tail + step},
        {(*(const lane *)first & p.mask) ^ p.key, (*(const lane *)(first + step) & p.mask) ^ p.key,
         (*(const lane *)last & p.mask) ^ p.key, (*(const lane *)(last + step) & p.mask) ^ p.key}};
}

void pattern_write(struct pattern pattern, uintptr_t block, size_t size)
{
    if (!has_ends(pattern, size)) {
        write_stretches(pattern, block, size);
        return;
    }
    struct ends ends = ends_of(pattern, size);
    for (size_t i = 0; i < STEP_LANES; i++)
        *(lane *)(block + ends.offsets[i]) = ends.lanes[i];
}

size_t pattern_mismatch(struct pattern pattern, uintptr_t block, size_t size, size_t limit)
{
    if (has_ends(pattern, size) && limit >= size) {
        struct ends ends = ends_of(pattern, size);
        lane difference = {0};
        for (size_t i = 0; i < STEP_LANES; i++)
            difference |= *(const lane *)(block + ends.offsets[i]) ^ ends.lanes[i];
        if ((((lane_words)difference)[0] | ((lane_words)difference)[1]) == 0)
            return limit;
    }
    return first_mismatch(pattern, block, size, limit);
}
