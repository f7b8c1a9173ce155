/* A library that is initialised before the drop-in, so that its handler is the last before a fork. */
#include <pthread.h>
#include <stdlib.h>

void (*just_before_fork)(void);

static void prepare(void)
{
    just_before_fork();
}

__attribute__((constructor)) static void load(void)
{
    if (pthread_atfork(prepare, NULL, NULL) != 0)
        abort();
}
