#include "programs/record/recording.h"

#include "base/range_set.h"
#include "trace/read.h"
#include "trace/write.h"

#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { GRACE_STEPS = 100, GRACE_STEP_MICROSECONDS = 10000, LINES_PER_PROCESS = 3 };

static void *new_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
    void *memory = *id < 0 ? (void *)-1 : shmat(*id, NULL, 0);
    if (memory == (void *)-1)
        warn("no shared memory for the recording");
    shmctl(*id, IPC_RMID, NULL); /* Linux still lets others attach it */
    if (memory == (void *)-1)
        exit(2);
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

void recording_open(struct recording *recording, const char *library)
{
    struct spool *spool = recording->spool = new_segment(sizeof *spool, &recording->id);
    spool->signature = SPOOL_SIGNATURE;
    snprintf(spool->library, sizeof spool->library, "%s", library);
    for (size_t i = 0; i < SEGMENTS; i++)
        recording->segments[i] =
            new_segment(sizeof(struct event) * FIRST_SEGMENT_EVENTS << i, &spool->segment_ids[i]);
}

static size_t others_attached(const struct recording *recording)
{
    struct shmid_ds status;
    return shmctl(recording->id, IPC_STAT, &status) == 0 ? status.shm_nattch - 1 : 0;
}

size_t recording_close(struct recording *recording)
{
    /* A child that its parent did not wait for is often about to end. */
    for (int i = 0; i < GRACE_STEPS && others_attached(recording) > 0; i++)
        usleep(GRACE_STEP_MICROSECONDS);
    uint32_t events = atomic_exchange(&recording->spool->events, MOST_EVENTS + 1);
    recording->is_cut = events > MOST_EVENTS;
    recording->events = recording->is_cut ? MOST_EVENTS : events;
    return others_attached(recording);
}

static struct event *event_numbered(const struct recording *recording, uint32_t number)
{
    return &recording->segments[segment_of(number)][place_in_segment(number)];
}

/* One process's heap, on its way into the text. */
struct transcript {
    struct recording *recording;
    FILE *out;
    size_t lines;
    const struct event *process; /* until its heading is written */
    struct range_set live;       /* the first byte of each block, tagged with its variable */
    uint32_t variables, *spare, spare_count;
};

static void write_heading(struct transcript *text)
{
    if (text->recording->processes++ > 0)
        fputs("free-all\n", text->out);
    fprintf(text->out, "\n# process %zu: ", text->recording->processes);
    const char *name = text->process->program;
    for (size_t i = 0; i < sizeof text->process->program && name[i] != '\0'; i++)
        putc(isprint((unsigned char)name[i]) ? name[i] : '?', text->out);
    putc('\n', text->out);
    text->lines += LINES_PER_PROCESS;
    text->process = NULL;
}

static void write_line(struct transcript *text, struct call call)
{
    char name[BLOCK_NAME_SIZE];
    text->recording->is_cut |= text->lines + LINES_PER_PROCESS >= MAX_LINES;
    if (text->lines + LINES_PER_PROCESS >= MAX_LINES)
        return;
    if (text->process != NULL)
        write_heading(text);
    write_call(text->out, &call, block_name(call.block, name));
    putc('\n', text->out);
    text->lines++;
    text->recording->calls++;
}

/* The variable plus 1. 0 for a block that a child inherited, or that came by a call not seen. */
static uint32_t take_block(struct transcript *text, uintptr_t address)
{
    const struct range *block = range_overlapping(&text->live, address, address + 1);
    if (block == NULL)
        return 0;
    uint32_t variable = block->tag;
    range_remove(&text->live, address);
    return variable + 1;
}

static void write_free(struct transcript *text, uint32_t taken, uint8_t thread)
{
    if (taken == 0)
        return;
    write_line(text, (struct call){.op = OP_FREE, .block = taken - 1, .thread = thread});
    text->spare[text->spare_count++] = taken - 1;
}

/* If the address is in use, its block was freed by a call not seen. */
static void put_block(struct transcript *text, uintptr_t address, const struct call *call)
{
    while (range_add(&text->live, (struct range){address, address + 1, call->block}) != NULL)
        write_free(text, take_block(text, address), call->thread);
}

static void write_allocation(struct transcript *text, uintptr_t address, struct call call)
{
    call.block = text->spare_count > 0 ? text->spare[--text->spare_count] : text->variables++;
    /* glibc takes any alignment, and rounds it up. */
    if (has_trait(call.op, ALIGNS) && __builtin_popcountll(call.extra) != 1)
        call.extra = call.extra == 0 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(call.extra));
    put_block(text, address, &call);
    write_line(text, call);
}

static void write_realloc(struct transcript *text, const struct event *event, struct call call)
{
    uint32_t number = event->extra <= text->recording->events ? (uint32_t)event->extra : 0;
    const struct event *old = number == 0 ? NULL : event_numbered(text->recording, number);
    uint32_t taken = old == NULL ? 0 : (uint32_t)old->extra;
    call.extra = taken == 0 ? FROM_NULL : 0;
    call.block = taken - 1;
    if (event->address == 0 && event->size == 0) {
        write_free(text, taken, call.thread);
    } else if (taken != 0) {
        put_block(text, event->address != 0 ? event->address : old->address, &call);
        if (event->address != 0)
            write_line(text, call);
    } else if (event->address != 0) {
        write_allocation(text, event->address, call);
    }
}

static void write_event(struct transcript *text, struct event *event)
{
    struct call call = {event->size, event->extra, .op = event->op, .thread = event->thread};
    if (event->op == EVENT_SURRENDER)
        event->extra = take_block(text, event->address);
    else if (event->op == OP_FREE)
        write_free(text, take_block(text, event->address), event->thread);
    else if (event->op == OP_REALLOC)
        write_realloc(text, event, call);
    else if (event->op < OP_COUNT)
        write_allocation(text, event->address, call);
}

/* For each event, the number of the next one in its process, or 0. */
static uint32_t *link_events(const struct recording *recording)
{
    uint32_t *following = calloc(recording->events + (size_t)1, sizeof *following);
    for (uint32_t number = recording->events; following != NULL && number > 0; number--) {
        uint32_t process = event_numbered(recording, number)->process;
        if (process != 0 && process < number) {
            following[number] = following[process];
            following[process] = number;
        }
    }
    return following;
}

void recording_write(struct recording *recording, FILE *out)
{
    uint32_t *following = link_events(recording);
    struct transcript text = {recording, out, .lines = 1};
    text.spare = calloc(recording->events + (size_t)1, sizeof *text.spare);
    if (following == NULL || text.spare == NULL)
        err(2, "writing the trace");
    fputs("# Recorded by heapproof.\n", out);
    for (uint32_t first = 1; first <= recording->events && !ferror(out); first++) {
        text.process = event_numbered(recording, first);
        if (text.process->process != first)
            continue;
        text.variables = text.spare_count = 0;
        range_clear(&text.live);
        for (uint32_t number = following[first]; number != 0; number = following[number])
            write_event(&text, event_numbered(recording, number));
    }
    free(text.spare);
    free(following);
}
