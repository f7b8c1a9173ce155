/* glibc's reports on the heap, in its formats. A region is what glibc calls an arena. */
#include "cache.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>

/* mallinfo is deprecated, but programs still call it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Blocks in other threads' caches count as in use, as they do in glibc. */
static struct mallinfo2 describe_all(void)
{
    struct large_usage large = large_usage();
    struct mallinfo2 all = {.hblks = large.blocks, .hblkhd = large.bytes};
    all.fsmblks = cached_bytes(&cache.budgets[FINE]) + cached_bytes(&cache.budgets[COARSE]);
    for (struct region *region = homes.first; region != NULL; region = region->next) {
        struct usage usage = region_usage(region);
        all.arena += usage.mapped;
        all.ordblks += usage.free_blocks;
        all.uordblks += usage.live;
        all.fsmblks += usage.in_inbox;
        all.keepcost += usage.free_at_top;
    }
    all.uordblks -= all.fsmblks;
    all.fordblks = all.arena - all.uordblks;
    return all;
}

static void print_bytes(size_t system, size_t in_use)
{
    fprintf(stderr, "system bytes     = %10zu\nin use bytes     = %10zu\n", system, in_use);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

PUBLIC struct mallinfo2 mallinfo2(void)
{
    return describe_all();
}

/* The numbers wrap, as glibc's do. */
PUBLIC struct mallinfo mallinfo(void)
{
    struct mallinfo2 all = describe_all();
    return (struct mallinfo){
        .arena = (int)all.arena,
        .ordblks = (int)all.ordblks,
        .hblks = (int)all.hblks,
        .hblkhd = (int)all.hblkhd,
        .fsmblks = (int)all.fsmblks,
        .uordblks = (int)all.uordblks,
        .fordblks = (int)all.fordblks,
        .keepcost = (int)all.keepcost,
    };
}

/* No lock is held while it prints, since printing may allocate. */
PUBLIC void malloc_stats(void)
{
    struct large_usage large = large_usage();
    size_t system = large.bytes, in_use = large.bytes;
    unsigned number = 0;
    cache_empty();
    for (struct region *region = homes.first; region != NULL; region = region->next) {
        struct usage usage = region_usage(region);
        fprintf(stderr, "Arena %u:\n", number++);
        print_bytes(usage.mapped, usage.live - usage.in_inbox);
        system += usage.mapped;
        in_use += usage.live - usage.in_inbox;
    }
    fputs("Total (incl. mmap):\n", stderr);
    print_bytes(system, in_use);
    fprintf(stderr, "max mmap regions = %10zu\nmax mmap bytes   = %10zu\n", large.most_blocks,
            large.most_bytes);
}

PUBLIC int malloc_info(int options, FILE *stream)
{
    if (options != 0)
        return EINVAL;
    struct mallinfo2 all = describe_all();
    fprintf(stream,
            "<malloc version=\"1\">\n"
            "<total type=\"rest\" count=\"%zu\" size=\"%zu\"/>\n"
            "<total type=\"mmap\" count=\"%zu\" size=\"%zu\"/>\n"
            "<system type=\"current\" size=\"%zu\"/>\n"
            "</malloc>\n",
            all.ordblks, all.fordblks, all.hblks, all.hblkhd, all.arena);
    return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

ALIAS(__libc_mallinfo, mallinfo);
