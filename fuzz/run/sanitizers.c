/* The sanitizers' own hooks: their options, and their reports as findings. */
#include "run/run.h"

#include <stdio.h>
#include <string.h>

__attribute__((weak)) void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                           const char **file, unsigned *line,
                                                           unsigned *column, char **address);
__attribute__((weak)) const char *__asan_get_report_description(void);
__attribute__((weak)) void *__asan_get_report_pc(void);
__attribute__((weak)) int __tsan_get_report_data(void *report, const char **description, int *count,
                                                 int *stacks, int *accesses, int *locations,
                                                 int *mutexes, int *threads, int *unique_threads,
                                                 void **sleep_trace, size_t sleep_trace_size);
__attribute__((weak)) int __tsan_get_report_mop(void *report, size_t index, int *thread,
                                                void **address, int *size, int *writes, int *atomic,
                                                void **trace, size_t trace_size);

#define OWN_SIGNALS                                                                                \
    "symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0"

const char *__asan_default_options(void)
{
    return OWN_SIGNALS
        ":halt_on_error=0:detect_leaks=0:quarantine_size_mb=1:thread_local_quarantine_size_kb=64:"
        "malloc_context_size=0:allocator_may_return_null=1:detect_odr_violation=0:"
        "detect_stack_use_after_return=0:clear_shadow_mmap_threshold=16777216";
}

const char *__ubsan_default_options(void)
{
    return "symbolize=0";
}

const char *__tsan_default_options(void)
{
    return OWN_SIGNALS ":report_signal_unsafe=0:report_thread_leaks=0:die_after_fork=0:"
                       "detect_deadlocks=0:atexit_sleep_ms=0";
}

static bool is_running(void)
{
    return current_system != NULL && current_system->verdict->is_running;
}

/* UBSan reports each place once in a process, and goes on. */
void __ubsan_on_report(void)
{
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    if (!is_running())
        return;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    /* From version 17 on clang reports a cast callback in C too. It harms no heap. */
    if (strcmp(kind, "function-type-mismatch") == 0)
        return;
    bool misaligned = strcmp(kind, "misaligned-pointer-use") == 0;
    if (misaligned && profile.machine.allows_misaligned_access)
        return;
    bool bad_index = strcmp(kind, "out-of-bounds-index") == 0;
    note_at(current_system->verdict, (struct site){0, file, line},
            misaligned  ? RULE_MISALIGNED_ACCESS
            : bad_index ? RULE_BAD_INDEX
                        : RULE_UNDEFINED,
            NO_BYTES, "%s", message);
}

/* Only for faults inside libc, such as in strlen; the target's own go to system/access.c. ASan holds
   its locks here, so the sequence must go on. */
void __asan_on_error(void)
{
    if (!is_running())
        return;
    note_at(current_system->verdict, AT((uintptr_t)__asan_get_report_pc()), RULE_UNDEFINED,
            NO_BYTES, "AddressSanitizer: %s", __asan_get_report_description());
}

void __tsan_on_report(void *tsan_report)
{
    enum { DEPTH = MAX_FRAMES / 2 - 1 };
    const char *description;
    int unused, accesses, size[2] = {0}, writes[2] = {0};
    void *address = NULL, *sleep_trace[1], *frames[MAX_FRAMES] = {0};
    if (!is_running())
        return;
    __tsan_get_report_data(tsan_report, &description, &unused, &unused, &accesses, &unused, &unused,
                           &unused, &unused, sleep_trace, 1);
    for (int i = 0; i < accesses && i < 2; i++)
        __tsan_get_report_mop(tsan_report, (size_t)i, &unused, &address, &size[i], &writes[i],
                              &unused, frames + i * MAX_FRAMES / 2, DEPTH);
    /* Either access may come second, so the site must not depend on their order. */
    uintptr_t site = (uintptr_t)frames[0] + (uintptr_t)frames[MAX_FRAMES / 2];
    struct verdict *verdict = current_system->verdict;
    verdict->keeps_stacks = false;
    struct finding *finding = open_finding(verdict, RULE_RACE, site);
    if (finding != NULL) {
        finding->bad = (struct bytes){(uintptr_t)address, (size_t)size[0]};
        finding->frame_count = MAX_FRAMES;
        for (size_t i = 0; i < MAX_FRAMES; i++)
            finding->frames[i] = frames[i];
        if (accesses < 2)
            snprintf(finding->remark, sizeof finding->remark, "ThreadSanitizer: %s", description);
        else
            snprintf(finding->remark, sizeof finding->remark,
                     "its %s is not ordered with another thread's %s", writes[0] ? "write" : "read",
                     writes[1] ? "write" : "read");
    }
    verdict->leave(verdict);
}
