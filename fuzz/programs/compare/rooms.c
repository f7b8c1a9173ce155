/* No target says how large its headers are. But blocks of one size, made one after another in an
   empty heap, lie exactly their room apart. */
#include "programs/compare/rooms.h"

#include "base/process.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SMALL_SIZE = 24, SMALL_PROBES = 64, PROBES = 8, LARGE_SIZE = 1 << 20 };

struct stride {
    size_t size;
    size_t bytes; /* 0 if no two such blocks fit */
    size_t usable;
};

static const struct observation *probed;
static struct stride *strides; /* by size, and shared with the child */
static size_t stride_count;

/* For structs that start with an address or a size. */
static int by_first_member(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static void measure_stride(struct stride *stride)
{
    uintptr_t blocks[SMALL_PROBES];
    size_t wanted = stride->size == SMALL_SIZE ? SMALL_PROBES : PROBES, count = 0;
    wanted = stride->size > LARGE_SIZE ? 3 : wanted;
    start_as_observed(probed);
    enter_target(current_system);
    while (count < wanted && (blocks[count] = (uintptr_t)target.malloc(stride->size)) != 0)
        count++;
    if (count > 0 && target.usable_size != NULL)
        stride->usable = target.usable_size((void *)blocks[0]);
    /* If each block is a grant of its own, their distance is the source's doing, not a header. */
    size_t bytes = count < 2 || counts_as_used(probed, blocks[0])
                       ? SIZE_MAX
                       : current_system->grants.counts.held / count;
    for (size_t i = 0; has_memory(MEMORY_REAL) && i < count; i++)
        release_through(&target, &(struct step){.old_size = stride->size}, (void *)blocks[i]);
    leave_target();
    qsort(blocks, count, sizeof *blocks, by_first_member);
    for (size_t i = 1; i < count; i++)
        bytes = MIN(bytes, blocks[i] - blocks[i - 1]);
    stride->bytes = count < 2 ? 0 : bytes;
}

static void measure_strides(struct run *run, const struct trace *unused)
{
    (void)run, (void)unused;
    for (size_t i = 0; i < stride_count; i++)
        measure_stride(&strides[i]);
}

/* Some allocators give the size asked for as the usable one, whatever they rounded it to. */
static bool usable_size_tells(const struct placed_block *block)
{
    return block->usable > block->asked || (has_memory(MEMORY_REAL) && target.usable_size != NULL);
}

static void list_sizes(const struct placed_block *blocks, size_t count)
{
    size_t listed = 1;
    strides = shared_memory((count + 1) * sizeof *strides);
    strides[0].size = SMALL_SIZE;
    for (size_t i = 0; i < count; i++)
        if (!usable_size_tells(&blocks[i]))
            strides[listed++].size = MAX(blocks[i].asked, 1);
    qsort(strides, listed, sizeof *strides, by_first_member);
    stride_count = 1;
    for (size_t i = 1; i < listed; i++)
        if (strides[i].size != strides[stride_count - 1].size)
            strides[stride_count++] = strides[i];
}

static const struct stride *stride_for(size_t size)
{
    return bsearch(&size, strides, stride_count, sizeof *strides, by_first_member);
}

bool measure_rooms(const struct observation *seen, struct placed_block *blocks, size_t count)
{
    probed = seen;
    list_sizes(blocks, count);
    measure_in_child(measure_strides);
    const struct stride *small = stride_for(SMALL_SIZE);
    size_t header = small->bytes > small->usable ? small->bytes - small->usable : 0;
    bool all_known = true;
    qsort(blocks, count, sizeof *blocks, by_first_member);
    for (struct placed_block *block = blocks; block < blocks + count; block++) {
        bool tells = usable_size_tells(block);
        const struct stride *stride = tells ? small : stride_for(MAX(block->asked, 1));
        all_known &= stride->bytes != 0;
        block->room = tells ? block->usable + header : stride->bytes;
        if (block + 1 < blocks + count)
            block->room = MIN(block->room, block[1].address - block->address);
        block->room = MAX(block->room, block->size);
    }
    return all_known;
}
