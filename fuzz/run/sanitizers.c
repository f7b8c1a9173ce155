/* The sanitizers' own hooks: their options, and their reports as findings. */
#include "run/run.h"

#include <string.h>

__attribute__((weak)) void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                           const char **file, unsigned *line,
                                                           unsigned *column, char **address);
__attribute__((weak)) const char *__asan_get_report_description(void);
__attribute__((weak)) void *__asan_get_report_pc(void);

/* To choose colours a report would call isatty, which changes the target's errno. */
#define PLAIN_REPORTS "symbolize=0:color=never"
#define OWN_SIGNALS ":handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0"

const char *__asan_default_options(void)
{
    return PLAIN_REPORTS OWN_SIGNALS
        ":halt_on_error=0:detect_leaks=0:quarantine_size_mb=1:thread_local_quarantine_size_kb=64:"
        "malloc_context_size=0:allocator_may_return_null=1:detect_odr_violation=0:"
        "detect_stack_use_after_return=0:clear_shadow_mmap_threshold=16777216";
}

const char *__ubsan_default_options(void)
{
    return PLAIN_REPORTS;
}

static bool is_running(void)
{
    return current_system != NULL && current_system->verdict->is_running;
}

/* The message reads "index 9 out of bounds for type 'chunk[8]'". */
static bool may_be_longer(const char *message)
{
    const char *bound = strchr(message, '[');
    for (const struct open_array *array = profile.open_arrays; array && array->element; array++)
        if (bound != NULL && strstr(message, array->element) != NULL &&
            strtoull(bound + 1, NULL, 10) == array->count && strstr(message, "ndex -") == NULL)
            return true;
    return false;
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
    if (bad_index && may_be_longer(message))
        return;
    note_at(current_system->verdict, (struct site){0, file, line},
            misaligned  ? RULE_MISALIGNED_ACCESS
            : bad_index ? RULE_BAD_INDEX
                        : RULE_UNDEFINED,
            NO_BYTES, "%s", message);
}

/* Only for faults inside libc, such as in strlen; the target's own go to system/memory/access.c. ASan holds
   its locks here, so the sequence must go on. */
void __asan_on_error(void)
{
    if (!is_running())
        return;
    note_at(current_system->verdict, AT((uintptr_t)__asan_get_report_pc()), RULE_UNDEFINED,
            NO_BYTES, "AddressSanitizer: %s", __asan_get_report_description());
}
