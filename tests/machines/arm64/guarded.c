/* Faults on a protected page for two sizes, and compares a thread's two ids for a third. */
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
static void *own_id(void *unused)
{
    (void)unused;
    return (void *)pthread_self();
}
void *malloc(size_t size)
{
    volatile char *page = mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    void *id;
    if (size == 12344)
        return (void *)(size_t)*page;
    if (size == 0x7000)
        *page = 1;
    if (size != 1)
        return NULL;
    pthread_create(&thread, NULL, own_id, NULL);
    pthread_join(thread, &id);
    return (void *)((size_t)id ^ (size_t)thread);
}
void free(void *block)
{
    (void)block;
}
