#include "trace/unroll.h"

#include "base/array.h"

enum { IDLE_PASSES = 128 }; /* in a row end a loop, since its heap is full or its group is empty */

static uint32_t *member_at(const struct group *group, uint32_t place)
{
    return &group->members[(group->first + place) & (group->capacity - 1)];
}

static __attribute__((noinline)) void widen_group(struct group *group)
{
    uint32_t old = group->capacity;
    group->capacity = old == 0 ? 64 : 2 * old;
    group->members = grow_array(group->members, old, group->capacity, sizeof *group->members);
    memcpy(group->members + old, group->members, old * sizeof *group->members);
}

void add_to_group(struct group *group, uint32_t variable)
{
    if (group->count == group->capacity)
        widen_group(group);
    *member_at(group, group->count++) = variable;
}

/* The newest fills the gap, unless it is at the front. */
static inline uint32_t take_member(struct group *group, uint32_t place)
{
    uint32_t variable = *member_at(group, place);
    group->count--;
    if (place == 0)
        group->first = (group->first + 1) & (group->capacity - 1);
    else
        *member_at(group, place) = *member_at(group, group->count);
    return variable;
}

void unroller_reset(struct unroller *unroller, uint64_t seed)
{
    if (!unroller->is_used && seed == unroller->seed)
        return;
    unroller->has_members = unroller->is_used = false;
    unroller->seed = seed;
    for (unsigned i = 0; i <= MAX_GROUPS; i++) {
        unroller->groups[i].count = 0;
        unroller->groups[i].random.state = seed;
    }
    for (unsigned i = 0; i < SIZE_STREAMS; i++)
        unroller->sizes[i].state = seed;
    unroller->pass = unroller->outer_pass = 0;
}

void empty_groups(struct unroller *unroller)
{
    for (struct group *group = unroller->groups + 1; group <= unroller->groups + MAX_GROUPS;
         group++)
        while (group->count > 0)
            add_to_group(unroller->groups, take_member(group, 0));
}

static inline bool run_plain(struct unroller *unroller, const struct call *line, uint32_t variable,
                             const char *name)
{
    struct call call = {line->size,   line->extra, variable,   line->op,
                        line->thread, line->pause, line->third};
    if (line->size_spread != 0) {
        struct random *sizes =
            &unroller->sizes[(line->size + line->size_spread / 8) % SIZE_STREAMS];
        call.size += (random_next(sizes) >> 32) * (line->size_spread + UINT64_C(1)) >> 32;
    }
    if (line->thread_spread != 0)
        call.thread += unroller->pass % (line->thread_spread + 1U);
    call.group = line->op == OP_GATHER ? line->group : 0;
    bool is_achieved = unroller->run_line(unroller->subject, &call, name);
    unroller->lines_achieved += is_achieved;
    return is_achieved;
}

static void make_member(struct unroller *unroller, const struct call *line)
{
    struct group *spare = unroller->groups;
    /* The newest is likely to be in the cache. */
    uint32_t variable = spare->count > unroller->resting_variables
                            ? take_member(spare, unroller->resting_variables ? 0 : spare->count - 1)
                            : unroller->new_variable(unroller->subject);
    bool is_made = run_plain(unroller, line, variable, NULL);
    add_to_group(is_made ? &unroller->groups[line->group] : spare, variable);
}

static __attribute__((noinline)) void use_every_member(struct unroller *unroller,
                                                       const struct call *line)
{
    struct group *group = &unroller->groups[line->group];
    uint64_t pass = unroller->pass;
    for (uint32_t i = 1, count = group->count; i <= count && !unroller->has_stopped; i++) {
        uint32_t variable = take_member(group, 0);
        bool is_picked = i % line->stride == 0;
        unroller->pass = i / line->stride - 1;
        if (is_picked)
            run_plain(unroller, line, variable, NULL);
        add_to_group(is_picked && has_trait(line->op, ENDS_BLOCK) ? unroller->groups : group,
                     variable);
    }
    unroller->pass = pass;
}

static void use_one_member(struct unroller *unroller, const struct call *line)
{
    struct group *group = &unroller->groups[line->group];
    if (group->count == 0)
        return;
    uint32_t place = line->pick == PICK_OLDEST   ? 0
                     : line->pick == PICK_NEWEST ? group->count - 1
                                                 : below(&group->random, group->count);
    run_plain(unroller, line, *member_at(group, place), NULL);
    if (has_trait(line->op, ENDS_BLOCK))
        add_to_group(unroller->groups, take_member(group, place));
}

static inline __attribute__((always_inline)) void
unroll_line(struct unroller *unroller, const struct call *line, const char *name)
{
    if (line->group == 0 || line->op == OP_GATHER) {
        bool is_achieved = run_plain(unroller, line, line->block, name);
        if (is_achieved && (has_trait(line->op, ENDS_ALL) || line->op == OP_RESET))
            empty_groups(unroller);
    } else if (!uses_block(line)) {
        make_member(unroller, line);
    } else if (line->pick == PICK_EVERY) {
        use_every_member(unroller, line);
    } else {
        use_one_member(unroller, line);
    }
}

static size_t unroll_at_depth(struct unroller *unroller, const struct trace *trace, size_t index,
                              size_t depth)
{
    const struct call *line = &trace->calls[index];
    if (!has_trait(line->op, BRACKETS))
        unroll_line(unroller, line, name_at(trace, index));
    if (line->op != OP_LOOP)
        return index + 1;

    size_t end = end_of_statement(trace, index);
    uint64_t outer = unroller->pass;
    for (uint64_t pass = 0, idle = 0;
         pass < line->size && idle < IDLE_PASSES && !unroller->has_stopped; pass++) {
        uint64_t achieved = unroller->lines_achieved;
        unroller->pass = pass;
        unroller->outer_pass = depth == 0 ? pass : unroller->outer_pass;
        for (size_t i = index + 1; i < end && !unroller->has_stopped;) {
            const struct call *inner = &trace->calls[i];
            if (inner->op == OP_LOOP && depth + 1 < MAX_LOOP_DEPTH)
                i = unroll_at_depth(unroller, trace, i, depth + 1);
            else if (i++, !has_trait(inner->op, BRACKETS))
                unroll_line(unroller, inner, name_at(trace, i - 1));
        }
        idle = achieved == unroller->lines_achieved ? idle + 1 : 0;
        if (depth == 0 && unroller->ends_loop)
            break;
    }
    unroller->pass = outer;
    return end;
}

size_t unroll_statement(struct unroller *unroller, const struct trace *trace, size_t index)
{
    const struct call *line = &trace->calls[index];
    for (size_t i = index, end = line->op == OP_LOOP ? end_of_statement(trace, index) : i + 1;
         i < end; i++) {
        unroller->is_used |= !is_plain_line(&trace->calls[i]);
        unroller->has_members |= trace->calls[i].group != 0;
    }
    return unroll_at_depth(unroller, trace, index, 0);
}
