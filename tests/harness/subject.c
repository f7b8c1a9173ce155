#include "subject.h"

#include "run/guard.h"
#include "trace/read.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGN = 16, SLOT = 64 };

/* In a real build these lie round the target's thread-local objects. */
_Thread_local char thread_data_before, thread_zeroes_before;
extern _Thread_local char thread_data_after __attribute__((alias("thread_data_before")));
extern _Thread_local char thread_zeroes_after __attribute__((alias("thread_zeroes_before")));

/* With a counter of steps, work is counted and not timed. */
__attribute__((used, section("__llvm_prf_cnts"))) static uint64_t steps;

enum subject_fault subject_fault;
struct profile subject_profile;

static char *latest, *spare; /* only blocks of up to a slot are used again */

static bool start(void)
{
    latest = spare = NULL;
    return true;
}

static void *take(size_t size)
{
    while (subject_fault == SPINS)
        simulated_sbrk(0);
    if (subject_fault == CRASHES)
        __builtin_trap();
    if (subject_fault == SCRIBBLES && latest != NULL)
        ++*latest;
    if (subject_fault == REPEATS_ADDRESS && latest != NULL)
        return latest;
    char *block = size <= SLOT ? spare : NULL;
    if (block != NULL) {
        memcpy(&spare, block, sizeof spare);
        if (subject_fault == SWELLS)
            note_resident(SIZE_MAX / 2);
        return block;
    }
    block = size > INTPTR_MAX / 2 ? (void *)-1
                                  : simulated_sbrk((intptr_t)(size < SLOT ? SLOT : size) + ALIGN);
    if (block == (void *)-1)
        return NULL;
    return latest = (char *)round_up((uintptr_t)block, ALIGN) + (subject_fault == MISALIGNS);
}

static void give_back(void *block, size_t size)
{
    if (block == NULL || size > SLOT || subject_fault == LEAKS)
        return;
    memcpy(block, &spare, sizeof spare);
    spare = block;
}

static void *take_cleared(size_t count, size_t size)
{
    void *block = __builtin_mul_overflow(count, size, &size) ? NULL : take(size);
    return block == NULL || subject_fault == SKIPS_CLEARING ? block : memset(block, 0, size);
}

static void *move(void *old, size_t old_size, size_t size)
{
    void *block = take(size);
    if (block != NULL && old != NULL && subject_fault != SKIPS_COPYING)
        memcpy(block, old, old_size < size ? old_size : size);
    if (block != NULL)
        give_back(old, old_size);
    return block;
}

const struct target target = {
    .start = start, .malloc = take, .calloc = take_cleared, .realloc = move, .free = give_back};

struct run *fresh_run(void)
{
    static struct run *run;
    subject_fault = NO_FAULT;
    subject_profile = (struct profile){
        .operations = 1 << OP_MALLOC | 1 << OP_CALLOC | 1 << OP_REALLOC | 1 << OP_FREE |
                      1 << OP_REFUSE | 1 << OP_JUMP | 1 << OP_EXHAUST | 1 << OP_LARGEST |
                      1 << OP_FREE_ALL | UINT64_C(1) << OP_GATHER,
        .memory = MEMORY_SOURCE | MEMORY_BREAK,
        .machine.threads = 1,
        .alignment = ALIGN,
        .largest_argument = SIZE_MAX,
        .largest_count = SIZE_MAX,
        .pool_min = 16,
        .pool_max = 1 << 30,
        .pool_alignment = 1,
        .frees_null = true,
    };
    run = run != NULL ? run : run_create();
    struct run_options options = full_options();
    run_prepare(run, &options);
    run_begin(run, &(struct environment){0}, 1);
    return run;
}

struct trace *parsed(const char *text)
{
    static struct trace trace;
    char path[32], error[READ_ERROR_SIZE];
    int file = memfd_create("trace", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    trace_destroy(&trace);
    if (write(file, text, strlen(text)) < 0 || !trace_read(&trace, path, error))
        errx(2, "%s: %s", text, error);
    close(file);
    return &trace;
}

enum rule first_broken(struct run *run, const char *text)
{
    struct run_options options = full_options();
    options.timeout = 0.05;
    guard_process(); /* again, since cmocka sets its own handlers for each test */
    run_guarded(run, &options, drive_trace, parsed(text));
    return run->outcome->finding_count > 0 ? run->outcome->findings[0].rule : RULE_COUNT;
}
