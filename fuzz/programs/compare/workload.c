#include "programs/compare/workload.h"

#include "base/array.h"
#include "trace/unroll.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define IMPOSSIBLE (UINT64_C(1) << 40) /* no target has this much */

enum { NO_SLOT }; /* it always holds NULL */

struct held_block {
    uint64_t size;
    size_t alignment; /* if an aligned call of the target's made it */
    uint32_t slot;
};

struct lowering {
    FILE *out;
    struct held_block *blocks; /* by variable, and from `variables` on those that lost theirs */
    size_t variables, count, capacity;
    size_t in_use; /* above every variable that was assigned since the last free-all */
    uint64_t payload;
    size_t live;
    struct workload summary;
};

static void add_step(struct lowering *state, struct step step)
{
    struct workload *summary = &state->summary;
    if (state->payload > summary->peak_payload) {
        summary->peak_payload = state->payload;
        summary->peak_step = summary->length;
    }
    summary->most_blocks = state->live > summary->most_blocks ? state->live : summary->most_blocks;
    summary->slots = step.slot >= summary->slots ? step.slot + 1 : summary->slots;
    summary->length++;
    fwrite_unlocked(&step, sizeof step, 1, state->out);
}

static enum way fall_back(struct lowering *state, enum op lacking, enum way way)
{
    state->summary.fallbacks |= UINT64_C(1) << lacking;
    return way;
}

static void add_free(struct lowering *state, struct held_block *block)
{
    enum way way = block->alignment != 0 && target.free_aligned != NULL ? BY_FREE_ALIGNED
                   : target.free != NULL                                ? BY_FREE
                                         : fall_back(state, OP_FREE, BY_FORGETTING);
    state->payload -= block->size;
    state->live -= block->slot != NO_SLOT;
    add_step(state, (struct step){0, (size_t)block->size, block->alignment, block->slot, way});
    *block = (struct held_block){0};
}

/* In an order that does not depend on the target. */
static void add_free_all(struct lowering *state)
{
    for (size_t i = 0; i < state->in_use; i++)
        if (state->blocks[i].slot != NO_SLOT)
            add_free(state, &state->blocks[i]);
    for (; state->count > state->variables; state->count--)
        add_free(state, &state->blocks[state->count - 1]);
    state->in_use = 0;
}

/* A raw input may assign to a variable whose block is live. That block keeps its slot. */
static uint32_t slot_for(struct lowering *state, uint32_t variable)
{
    bool is_taken = state->blocks[variable].slot != NO_SLOT;
    if (is_taken && state->count == state->capacity)
        state->blocks =
            grow_array(state->blocks, state->count, state->capacity *= 2, sizeof *state->blocks);
    if (is_taken)
        state->blocks[state->count++] = state->blocks[variable];
    state->in_use = variable >= state->in_use ? variable + 1 : state->in_use;
    if (state->count == state->variables)
        return variable + 1;
    return (uint32_t)(state->summary.slots > state->variables ? state->summary.slots
                                                              : state->variables + 1);
}

static enum way aligned_way(struct lowering *state, const struct call *call)
{
    bool posix_fits = target.posix_memalign != NULL && call->extra >= sizeof(void *);
    if (call->op == OP_POSIX_MEMALIGN && posix_fits)
        return BY_POSIX_MEMALIGN;
    if (target.memalign != NULL)
        return BY_MEMALIGN;
    if (posix_fits || target.aligned_alloc != NULL)
        return posix_fits ? BY_POSIX_MEMALIGN : BY_ALIGNED_ALLOC;
    size_t given = profile.alignment != 0 ? profile.alignment : sizeof(void *);
    return call->extra <= given ? BY_MALLOC : fall_back(state, OP_MEMALIGN, BY_PADDING);
}

static uint64_t size_of(const struct call *call)
{
    uint64_t count = count_of(call);
    if (count != 0 && call->size > IMPOSSIBLE / count)
        return IMPOSSIBLE;
    return call->size * count == 0 && !may_use(STIMULUS_ZERO) ? 1 : call->size * count;
}

static void add_block(struct lowering *state, const struct call *call, struct step step)
{
    uint64_t size = size_of(call), alignment = has_trait(call->op, ALIGNS) ? call->extra : 0;
    if (size + alignment > profile.largest_argument)
        step.way = BY_FAILING;
    bool is_aligned = step.way >= BY_MEMALIGN && step.way <= BY_ALIGNED_ALLOC;
    state->blocks[call->block] = (struct held_block){size, is_aligned ? step.extra : 0, step.slot};
    state->payload += size;
    step.size = size > SIZE_MAX ? SIZE_MAX : (size_t)size;
    add_step(state, step);
}

static void add_allocation(struct lowering *state, const struct call *call)
{
    struct step step = {.extra = (size_t)call->extra, .slot = slot_for(state, call->block)};
    if (has_trait(call->op, ALIGNS))
        step.way = aligned_way(state, call);
    else if (call->op == OP_CALLOC && call->extra != 0 && call->size != 0)
        step.way = target.calloc != NULL ? BY_CALLOC : fall_back(state, OP_CALLOC, BY_CLEARING);
    state->live++;
    add_block(state, call, step);
}

static void add_realloc(struct lowering *state, const struct call *call)
{
    const struct held_block *old = &state->blocks[call->block];
    bool has_realloc = target.realloc != NULL && (old->alignment == 0 || !target.free_aligned);
    enum way way = has_realloc ? BY_REALLOC : fall_back(state, OP_REALLOC, BY_MOVING);
    state->payload -= old->size;
    add_block(state, call, (struct step){0, (size_t)old->size, old->alignment, old->slot, way});
}

static bool is_possible(const struct call *call)
{
    if (has_trait(call->op, ALIGNS) &&
        (__builtin_popcountll(call->extra) != 1 || call->extra >= IMPOSSIBLE))
        return false;
    return size_of(call) < IMPOSSIBLE;
}

/* Allocators differ on realloc to size 0, so it is a free for all of them. */
static void lower_call(struct lowering *state, const struct call *call)
{
    struct held_block none = {0}, *old = uses_block(call) ? &state->blocks[call->block] : &none;
    bool resizes = has_trait(call->op, REQUESTS) && old->slot != NO_SLOT;
    if (has_trait(call->op, ENDS_BLOCK) || (resizes && (call->size == 0 || count_of(call) == 0)))
        add_free(state, old);
    else if (resizes && is_possible(call))
        add_realloc(state, call);
    else if (has_trait(call->op, REQUESTS) && is_possible(call))
        add_allocation(state, call);
    else if (call->op == OP_TRIM)
        add_step(state, (struct step){.way = target.trim != NULL ? BY_TRIM : BY_FORGETTING});
    else if (call->op == OP_FREE_ALL || call->op == OP_RESET)
        add_free_all(state);
    else
        state->summary.left_out++;
}

static struct unroller unroller;

static bool append_plain_line(void *subject, struct call *call, const char *name)
{
    (void)name;
    struct trace *plain = subject;
    trace_append(plain, *call);
    unroller.has_stopped =
        plain->length == plain->environment.stop_after || plain->length == MAX_LINES;
    return true;
}

static uint32_t next_variable(void *plain)
{
    return ((struct trace *)plain)->blocks++;
}

/* Every request is taken to succeed, so that all targets get the same calls. */
static bool read_unrolled(struct trace *plain, const char *path, char error[READ_ERROR_SIZE])
{
    if (!trace_read(plain, path, error))
        return false;
    if (is_plain_trace(plain) && plain->environment.stop_after == 0)
        return true;
    struct trace trace = *plain;
    *plain = (struct trace){trace.environment, .blocks = trace.blocks};
    unroller = (struct unroller){append_plain_line, next_variable, plain};
    unroller_reset(&unroller, trace.environment.choice);
    for (size_t i = 0; i < trace.length && !unroller.has_stopped;)
        i = unroll_statement(&unroller, &trace, i);
    if (plain->length == MAX_LINES)
        snprintf(error, READ_ERROR_SIZE, "%.4096s: its loops make more than %d calls", path,
                 MAX_LINES);
    return plain->length < MAX_LINES;
}

static void write_workload(const char *path, FILE *out)
{
    static struct lowering state;
    struct trace trace = {0};
    state.out = out;
    fseek(out, offsetof(struct workload, steps), SEEK_SET);
    if (read_unrolled(&trace, path, state.summary.error)) {
        state.variables = state.count = trace.blocks;
        state.capacity = state.count + 1;
        state.blocks = grow_array(NULL, 0, state.capacity, sizeof *state.blocks);
        for (size_t i = 0; i < trace.length; i++)
            lower_call(&state, &trace.calls[i]);
        if (state.summary.peak_payload == 0)
            snprintf(state.summary.error, READ_ERROR_SIZE,
                     "%.4096s: it allocates nothing, so there is nothing to compare", path);
    }
    state.summary.environment = trace.environment;
    state.summary.environment.repeat = false;
    rewind(out);
    fwrite(&state.summary, offsetof(struct workload, steps), 1, out);
    if (ferror(out) || fclose(out) != 0)
        err(2, "storing the calls of %s", path);
}

const struct workload *load_workload(const char *path)
{
    int file = memfd_create("workload", MFD_CLOEXEC), status = 0;
    pid_t reader = file < 0 ? -1 : fork();
    if (reader == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        write_workload(path, fdopen(file, "w"));
        _exit(0);
    }
    struct stat64 written;
    if (reader < 0 || waitpid(reader, &status, 0) < 0 || status != 0 || fstat64(file, &written) < 0)
        errx(2, "%s could not be read into memory", path);
    void *workload = mmap(NULL, (size_t)written.st_size, PROT_READ, MAP_SHARED, file, 0);
    if (workload == MAP_FAILED)
        err(2, "%s", path);
    return workload;
}
