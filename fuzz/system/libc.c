#include "system/system.h"

#include "system/last_words.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

void libc_reset(struct libc *libc, uint64_t seed)
{
    while (libc->key_count > 0)
        pthread_key_delete(libc->keys[--libc->key_count]);
    libc->generator.state = seed;
}

int simulated_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = pthread_key_create(key, destructor);
    struct libc *libc = &current_system->libc;
    if (error == 0)
        libc->keys[libc->key_count++ % PTHREAD_KEYS_MAX] = *key;
    return error;
}

uint32_t simulated_arc4random(void)
{
    struct system *system = enter_system();
    uint32_t number = (uint32_t)random_next(&system->libc.generator);
    leave_system(system);
    return number;
}

uint32_t simulated_arc4random_uniform(uint32_t bound)
{
    return bound == 0 ? 0 : simulated_arc4random() % bound;
}

long simulated_random(void)
{
    return (long)(simulated_arc4random() % ((uint32_t)RAND_MAX + 1));
}

/* Also stands for arc4random_buf. */
int simulated_getentropy(uint8_t *buffer, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer[i] = (uint8_t)simulated_arc4random();
    return 0;
}

ssize_t simulated_getrandom(uint8_t *buffer, size_t size)
{
    simulated_getentropy(buffer, size);
    return (ssize_t)size;
}

void simulated_pthread_create(void)
{
    cut_short(current_system->verdict, CUT_OWN_THREAD);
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
