/* Writes this process's events into the spool. */
#include "programs/record/preload.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

struct spool *spool;
char spool_setting[sizeof SPOOL_VARIABLE + 16] = SPOOL_VARIABLE "=";

/* The kernel zeroes this in a child, so forks are seen even where no fork handler runs. */
static struct process {
    uint32_t number;
    _Atomic uint32_t threads;
} * self;

static _Thread_local struct {
    uint32_t process;
    uint8_t number;
} thread;

static struct event *_Atomic segments[SEGMENTS];

static void *attach(int id)
{
    int error = errno;
    void *memory = shmat(id, NULL, 0);
    errno = error;
    return memory == (void *)-1 ? NULL : memory;
}

static struct event *segment_for(uint32_t number)
{
    unsigned index = segment_of(number);
    struct event *segment = segments[index];
    if (segment != NULL)
        return segment;
    struct event *attached = attach(spool->segment_ids[index]);
    if (attached == NULL || atomic_compare_exchange_strong(&segments[index], &segment, attached))
        return attached;
    shmdt(attached); /* another thread was first */
    return segment;
}

/* NULL if there is no room. */
static struct event *claim_event(uint32_t *number)
{
    if (spool->events > MOST_EVENTS || (*number = ++spool->events) > MOST_EVENTS)
        return NULL;
    struct event *segment = segment_for(*number);
    if (segment != NULL)
        return &segment[place_in_segment(*number)];
    spool->lost++;
    return NULL;
}

static bool process_is_logged(void)
{
    uint32_t number;
    struct event *event = self->number == 0 ? claim_event(&number) : NULL;
    if (event != NULL) {
        event->op = EVENT_PROCESS;
        strncpy(event->program, program_invocation_short_name, sizeof event->program - 1);
        event->process = self->number = number;
    }
    return self->number != 0;
}

static void find_spool(void)
{
    const char *id = getenv(SPOOL_VARIABLE);
    struct spool *found = id == NULL ? NULL : attach((int)strtol(id, NULL, 10));
    if (found == NULL || found->signature != SPOOL_SIGNATURE)
        return;
    self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED || madvise(self, sizeof *self, MADV_WIPEONFORK) != 0) {
        found->lost++;
        return;
    }
    strncat(spool_setting, id, sizeof spool_setting - sizeof SPOOL_VARIABLE - 1);
    spool = found;
    process_is_logged();
}

/* Other libraries' constructors may allocate before this one runs. */
__attribute__((constructor)) static void join_recording(void)
{
    static bool tried;
    if (tried || environ == NULL)
        return;
    tried = true;
    int error = errno;
    find_spool();
    errno = error;
}

uint32_t log_event(unsigned op, const void *address, uint64_t size, uint64_t extra)
{
    join_recording();
    uint32_t number;
    struct event *event = spool != NULL && process_is_logged() ? claim_event(&number) : NULL;
    if (event == NULL)
        return 0;
    if (thread.process != self->number) {
        thread.process = self->number;
        thread.number = self->threads++ % MAX_THREADS;
    }
    event->address = (uintptr_t)address;
    event->size = size;
    event->extra = extra;
    event->op = (uint8_t)op;
    event->thread = thread.number;
    atomic_store_explicit(&event->process, self->number, memory_order_release);
    return number;
}
