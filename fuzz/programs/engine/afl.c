/* AFL++'s side of the feedback. Its mutator is a library of its own: afl_mutator.c. */
#include "search/entry.h"
#include "search/feedback.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>

extern uint8_t *__afl_area_ptr;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop);

/* AFL++ numbers these like edges, which gives each feature a byte of the map to itself. */
static uint32_t places[FEATURES];

/* After the target's guards are numbered, and before the fork server announces the map's size. */
__attribute__((constructor(101))) static void claim_places(void)
{
    __sanitizer_cov_trace_pc_guard_init(places, places + feature_count());
}

/* A killed afl-fuzz would leave its shared memory behind until the next boot. Linux keeps a segment
   that is marked for removal, and lets others attach it, for as long as afl-fuzz has it. */
__attribute__((constructor)) static void tie_to_the_fuzzer(void)
{
    /* The fork server has a session of its own, and would wait for ever for a child that hangs. */
    if (getenv("__AFL_SHM_ID") != NULL)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    static const char *const variables[] = {"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *text = getenv(variables[i]);
        char *end;
        long id = text == NULL ? -1 : strtol(text, &end, 10);
        if (id >= 0 && end != text) /* a build that uses POSIX shared memory gives a path */
            shmctl((int)id, IPC_RMID, NULL);
    }
}

struct counters edge_counters(void)
{
    return (struct counters){__afl_area_ptr + 1, places[0] - 1};
}

void publish_features(const uint8_t *features)
{
    memcpy(&__afl_area_ptr[places[0]], features, feature_count());
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    run_engine_input(bytes, size);
    return 0;
}
