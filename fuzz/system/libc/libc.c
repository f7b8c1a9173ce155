/* The parts of libc that would end the process, or that tell of the machine. */
#include "system/system.h"

#include "system/libc/last_words.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

/* As if glibc had not registered restartable sequences. */
const unsigned simulated_rseq_size = 0;

int simulated_getpagesize(void)
{
    return (int)page_size(current_system, true);
}

long simulated_sysconf(int name)
{
    if (name == _SC_PHYS_PAGES || name == _SC_AVPHYS_PAGES)
        return sysconf(name) / (long)(page_size(current_system, true) / PAGE_BYTES);
    return name == _SC_PAGESIZE                                           ? simulated_getpagesize()
           : name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN ? PROCESSORS
                                                                          : sysconf(name);
}

unsigned long simulated_getauxval(unsigned long type)
{
    return type == AT_PAGESZ   ? (unsigned long)simulated_getpagesize()
           : type == AT_RANDOM ? (uintptr_t)start_bytes(&current_system->entropy)
                               : getauxval(type);
}

/* A real setting would outlast the sequence. */
int simulated_prctl(int option)
{
    if (option == PR_SET_VMA || option == PR_SET_NAME || option == PR_SET_THP_DISABLE ||
        option == PR_GET_THP_DISABLE)
        return 0;
    name_unsimulated("prctl option %d", option);
    return or_errno(EINVAL);
}

/* Replaces a function whose effect the simulation lacks, such as a timer. The verdict names it. */
int simulated_ignored(void)
{
    return 0;
}

/* Replaces a function whose effect no sequence can see, such as adding a handler for exit. */
int simulated_nothing(void)
{
    return 0;
}

void simulated_assert_fail(const char *condition, const char *file, unsigned line)
{
    fail_at(current_system->verdict, (struct site){0, file, line}, RULE_ASSERTION, NO_BYTES,
            "assertion failed: %s", condition);
}

/* Called by Rust's panic handler. */
void simulated_panic(const char *message, const char *file, unsigned line)
{
    fail_at(current_system->verdict, (struct site){0, file, line}, RULE_ASSERTION, NO_BYTES,
            "it panicked: %s", message);
}

static void report_stop(uintptr_t caller, const char *call)
{
    const char *words = last_words();
    fail_at(current_system->verdict, site_with_its_caller(caller), RULE_ASSERTION, NO_BYTES,
            "it called %s%s%s", call, *words == '\0' ? "" : " after printing: ", words);
}

void simulated_abort(void)
{
    report_stop(CALLER, "abort");
}

void simulated_pthread_exit(void *result)
{
    if (context.phase == IN_OWN_THREAD)
        exit_own_thread(current_system, result);
    report_stop(CALLER, "pthread_exit");
}

void simulated_exit(int status)
{
    char call[32];
    snprintf(call, sizeof call, "exit(%d)", status);
    report_stop(CALLER, call);
}
