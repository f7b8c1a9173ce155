/* The parts of libc that would end the process, or that tell of the machine. */
#include "system/system.h"

#include "system/last_words.h"

#include <sys/auxv.h>
#include <unistd.h>

enum { PROCESSORS = 4 };

int simulated_getpagesize(void)
{
    return (int)page_size(current_system, true);
}

int simulated_get_nprocs(void)
{
    return PROCESSORS;
}

int simulated_sched_getcpu(void)
{
    const struct environment *environment = &current_system->environment;
    unsigned number = running_thread(&current_system->scheduler);
    unsigned queries = current_system->scheduler.threads[number].processor_queries++;
    uint64_t moves = environment->migrate == 0 ? 0 : queries / environment->migrate;
    return (int)(((environment->same_cpu ? 0 : number) + moves) % PROCESSORS);
}

long simulated_sysconf(int name)
{
    return name == _SC_PAGESIZE                                           ? simulated_getpagesize()
           : name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN ? PROCESSORS
                                                                          : sysconf(name);
}

unsigned long simulated_getauxval(unsigned long type)
{
    static uint8_t random_bytes[16];
    if (type == AT_RANDOM)
        simulated_getrandom(random_bytes, sizeof random_bytes);
    return type == AT_PAGESZ   ? (unsigned long)simulated_getpagesize()
           : type == AT_RANDOM ? (uintptr_t)random_bytes
                               : getauxval(type);
}

/* Stands for seeding the generator, for handlers at exit and at fork, and for timers. */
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

void simulated_exit(int status)
{
    char call[32];
    snprintf(call, sizeof call, "exit(%d)", status);
    report_stop(CALLER, call);
}
