#include "trace/loops.h"

#include <sys/param.h>

bool is_plain_trace(const struct trace *trace)
{
    FOR_EACH_CALL(call, trace)
        if (!is_plain_line(call))
            return false;
    return true;
}

unsigned threads_in(const struct trace *trace)
{
    unsigned last = 0;
    FOR_EACH_CALL(call, trace)
        last = MAX(last, (unsigned)call->thread + call->thread_spread);
    return last + 1;
}

size_t end_of_statement(const struct trace *trace, size_t index)
{
    ptrdiff_t depth = 0;
    do
        depth += (trace->calls[index].op == OP_LOOP) - (trace->calls[index].op == OP_END);
    while (++index < trace->length && depth > 0);
    return index;
}

void tidy_line(struct call *call)
{
    bool may_have_group = creates_block(call) || uses_block(call) || call->op == OP_GATHER;
    if (has_trait(call->op, BRACKETS))
        *call = (struct call){.op = call->op, .size = call->op == OP_LOOP ? call->size : 0};
    if (!has_trait(call->op, REQUESTS) || call->size + call->size_spread < call->size)
        call->size_spread = 0;
    if (call->thread + call->thread_spread >= MAX_THREADS)
        call->thread_spread = MAX_THREADS - 1 - call->thread;
    call->group = may_have_group ? call->group : 0;
    call->pick = call->group != 0 && uses_block(call) ? call->pick : PICK_ANY;
    call->stride = call->pick != PICK_EVERY ? 0 : call->stride + (call->stride == 0);
}

void repair_loops(struct trace *trace)
{
    uint8_t numbers[MAX_GROUPS + 1] = {0}, groups = 0;
    bool is_filled[MAX_GROUPS + 1] = {[0] = true};
    size_t length = 0, depth = 0;
    FOR_EACH_CALL(call, trace)
        is_filled[call->group] |= fills_group(call);
    FOR_EACH_CALL(call, trace) {
        depth += call->op == OP_LOOP;
        bool is_stray = has_trait(call->op, BRACKETS) && (depth == 0 || depth > MAX_LOOP_DEPTH);
        depth -= call->op == OP_END && depth > 0;
        if (is_stray || !is_filled[call->group])
            continue;
        if (call->op == OP_END && trace->calls[length - 1].op == OP_LOOP) {
            length--;
            continue;
        }
        if (call->group != 0 && numbers[call->group] == 0)
            numbers[call->group] = ++groups;
        call->group = numbers[call->group];
        trace->calls[length++] = *call;
    }
    depth = depth < MAX_LOOP_DEPTH ? depth : MAX_LOOP_DEPTH;
    for (; depth > 0 && trace->calls[length - 1].op == OP_LOOP; depth--)
        length--;
    for (trace->length = length; depth > 0; depth--)
        trace_append(trace, (struct call){.op = OP_END});
}

/* Group 0 stands for the blocks that have variables. */
struct population {
    double blocks[MAX_GROUPS + 1], bytes[MAX_GROUPS + 1];
    double all_blocks, all_bytes;
};

struct forecaster {
    const struct trace *trace;
    uint64_t largest;
    double (*cost_of)(const struct call *call, double bytes);
    struct population live;
    struct forecast forecast;
};

static void change_group(struct forecaster *f, unsigned group, double blocks, double bytes)
{
    struct population *live = &f->live;
    if (live->blocks[group] + blocks <= 0) {
        blocks = -live->blocks[group];
        bytes = -live->bytes[group];
    }
    live->blocks[group] += blocks;
    live->bytes[group] += bytes;
    live->all_blocks += blocks;
    live->all_bytes += bytes;
    if (live->all_blocks > f->forecast.most_live)
        f->forecast.most_live = live->all_blocks;
    if (live->all_bytes > f->forecast.most_bytes)
        f->forecast.most_bytes = live->all_bytes;
}

static void forecast_line(struct forecaster *f, const struct call *call)
{
    double members = f->live.blocks[call->group];
    double old = uses_block(call) && members > 0 ? f->live.bytes[call->group] / members : 0;
    double size = ((double)call->size + call->size_spread / 2.0) * (double)count_of(call);
    double count = call->pick == PICK_EVERY ? members / call->stride : 1;
    bool fails = size > (double)f->largest;
    if (has_trait(call->op, ENDS_ALL) || call->op == OP_RESET) {
        count = 1 + f->live.all_blocks;
        f->live = (struct population){0};
    } else if (!fails && (creates_block(call) || uses_block(call))) {
        change_group(f, call->group,
                     count * (creates_block(call) - has_trait(call->op, ENDS_BLOCK)),
                     count * (size - old));
    }
    f->forecast.calls += count;
    if (f->cost_of != NULL)
        f->forecast.cost += count * f->cost_of(call, fails ? 0 : size);
}

static void forecast_lines(struct forecaster *f, size_t index, size_t end, size_t depth);

/* The later passes are taken to be like the second. */
static void forecast_loop(struct forecaster *f, size_t index, size_t end, size_t depth)
{
    double later = (double)f->trace->calls[index].size - 2;
    if (later >= -1)
        forecast_lines(f, index + 1, end, depth + 1);
    if (later < 0)
        return;
    struct forecaster before = *f;
    forecast_lines(f, index + 1, end, depth + 1);
    f->forecast.calls += later * (f->forecast.calls - before.forecast.calls);
    f->forecast.cost += later * (f->forecast.cost - before.forecast.cost);
    for (unsigned group = 0; group <= MAX_GROUPS; group++) {
        double blocks = later * (f->live.blocks[group] - before.live.blocks[group]);
        double mean = f->live.bytes[group] / (f->live.blocks[group] + (f->live.blocks[group] == 0));
        change_group(f, group, blocks, blocks * mean);
    }
}

static void forecast_lines(struct forecaster *f, size_t index, size_t end, size_t depth)
{
    while (index < end) {
        const struct call *call = &f->trace->calls[index];
        bool is_loop = call->op == OP_LOOP && depth < MAX_LOOP_DEPTH;
        size_t next = is_loop ? end_of_statement(f->trace, index) : index + 1;
        if (is_loop)
            forecast_loop(f, index, next, depth);
        else if (!has_trait(call->op, BRACKETS))
            forecast_line(f, call);
        index = next;
    }
}

struct forecast forecast_of(const struct trace *trace, uint64_t largest,
                            double (*cost_of)(const struct call *call, double bytes))
{
    struct forecaster f = {trace, largest, cost_of};
    forecast_lines(&f, 0, trace->length, 0);
    f.forecast.live = f.live.all_blocks;
    return f.forecast;
}
