#include "run/libc.h"

#include "model/finding.h"
#include "run/last_words.h"
#include "run/signals.h"
#include "trace/random.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

static pthread_key_t keys[PTHREAD_KEYS_MAX];
static _Atomic size_t key_count;
static struct random generator;

void libc_reset(uint64_t seed)
{
    while (key_count > 0)
        pthread_key_delete(keys[--key_count]);
    generator.state = seed;
    signals_reset();
}

int simulated_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = pthread_key_create(key, destructor);
    if (error == 0)
        keys[key_count++ % PTHREAD_KEYS_MAX] = *key;
    return error;
}

uint32_t simulated_arc4random(void)
{
    lock_harness();
    uint32_t number = (uint32_t)random_next(&generator);
    unlock_harness();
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
    cut_short(CUT_OWN_THREAD);
}

/* Stands for seeding the generator, for handlers at exit and at fork, and for timers. */
int simulated_nothing(void)
{
    return 0;
}

void simulated_assert_fail(const char *condition, const char *file, unsigned line)
{
    char remark[REMARK_SIZE];
    snprintf(remark, sizeof remark, "assertion failed: %s", condition);
    report_line(file, line, RULE_ASSERTION, remark);
}

static void report_stop(uintptr_t caller, const char *call)
{
    const char *words = last_words();
    report_at(site_with_its_caller(caller), RULE_ASSERTION, NO_BYTES, "it called %s%s%s", call,
              *words == '\0' ? "" : " after printing: ", words);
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
