#include "search/prefix.h"

#include "trace/loops.h"
#include "trace/read.h"

#include <err.h>
#include <stdlib.h>

enum { OLD_BLOCKS = 1 /* their group */, OLD_FREED_ONE_IN = 3, POOL_PER_LIVE_BYTE = 4 };

static struct trace whole;
static size_t prefix_length;
static uint32_t prefix_blocks;
static uint64_t least_pool;

void read_prefix(void)
{
    const char *path = getenv("HEAPPROOF_FROM");
    char error[READ_ERROR_SIZE];
    if (path == NULL)
        return;
    if (!trace_read(&whole, path, error))
        errx(2, "%s", error);
    trace_forget_names(&whole);
    trace_append(&whole, (struct call){.op = OP_GATHER, .group = OLD_BLOCKS});
    prefix_length = whole.length;
    prefix_blocks = whole.blocks;
    least_pool = whole.environment.pool_size;
    if (least_pool == 0)
        least_pool =
            POOL_PER_LIVE_BYTE * (uint64_t)forecast_of(&whole, UINT32_MAX, NULL).most_bytes;
}

struct trace *with_prefix(struct trace *input)
{
    if (prefix_length == 0 || input->environment.repeat || input->environment.whole_pool)
        return input;
    whole.length = prefix_length;
    whole.environment = input->environment;
    whole.environment.pool_size += least_pool;
    whole.environment.limit = whole.environment.stop_after = 0;
    FOR_EACH_CALL(line, input) {
        struct call call = *line;
        if (has_variable(&call) && has_trait(call.op, TAKES_BLOCK) &&
            call.block % OLD_FREED_ONE_IN == 0)
            call.group = OLD_BLOCKS;
        call.block += prefix_blocks;
        trace_append(&whole, call);
    }
    return &whole;
}
