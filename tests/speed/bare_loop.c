/* The yardstick for speed: random calls in phases on one heap, with hardly any checks and no engine.
   It runs for so many seconds of processor time, and prints its calls a second. */
#include "base/random.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void *target_malloc(size_t size);
void target_free(void *block);

enum { MOST_LIVE = 1 << 19, MOST_BYTES = 256 << 20 };

static struct block {
    unsigned char *start;
    uint32_t size;
    unsigned char mark;
} live[MOST_LIVE];

static struct random choices;
static uint64_t calls, bytes;
static uint32_t count;

static uint32_t up_to_bits(unsigned bits)
{
    return (uint32_t)of_magnitude(&choices, 0, bits + 1);
}

static void make_block(uint32_t size)
{
    struct block block = {target_malloc(size), size, (unsigned char)calls};
    if (block.start == NULL)
        return;
    block.start[0] = block.start[size - 1] = block.mark;
    live[count++] = block;
    bytes += size;
}

static void free_block(struct block *block)
{
    if (block->start[0] != block->mark || block->start[block->size - 1] != block->mark)
        errx(1, "a block is damaged");
    target_free(block->start);
    bytes -= block->size;
    *block = live[--count];
}

/* Moves towards a count of live blocks, and stays there for a while. */
static void run_phase(void)
{
    uint32_t size = up_to_bits(one_in(&choices, 8) ? 13 : 8);
    uint32_t spread = one_in(&choices, 2) ? 1 : size, order = below(&choices, 3);
    unsigned bits = size + spread > 1024 ? 13 : 17;
    uint32_t goal = one_in(&choices, 4) ? 0 : up_to_bits(bits);
    uint32_t distance = goal > count ? goal - count : count - goal;
    uint32_t length = distance + distance / 4 + up_to_bits(bits);
    for (uint32_t i = 0; i < length; i++, calls++) {
        bool has_room = count < MOST_LIVE && bytes < MOST_BYTES;
        if (count == 0 || (has_room && below(&choices, 16) < (count < goal ? 15 : 1)))
            make_block(size + below(&choices, spread));
        else
            free_block(&live[order == 0   ? count - 1
                             : order == 1 ? below(&choices, count)
                                          : i % count]);
    }
}

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 3)
        errx(2, "usage: bare_loop SECONDS SEED");
    choices.state = strtoull(arguments[2], NULL, 10);
    while (processor_seconds() < strtod(arguments[1], NULL))
        run_phase();
    printf("%.0f\n", (double)calls / processor_seconds());
    return 0;
}
