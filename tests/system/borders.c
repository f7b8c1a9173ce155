/* Each size goes to another border of the simulation. With -DLIBRARY this is a library that it uses. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

char *from_a_library(void);

#ifdef LIBRARY
char *from_a_library(void)
{
    static _Alignas(16) char block[64];
    return block;
}
#else

enum { OUTSIDE = 1, FORKS, WAITS, LINKED, NEXT, FRESH, TOUCHES, LONGER, TOO_FAR, COUNTS };
enum { PAGE = 4096 };

struct growing {
    long count;
    struct item {
        long value;
    } items[4];
};

static struct repeated {
    long count;
    short items[4];
} repeated[2];

static void *wait_for_real(void *unused)
{
    while (select(0, NULL, NULL, NULL, NULL) < 0)
        continue;
    return unused;
}

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int count_processors(void)
{
    int count = 0, number;
    DIR *folder = opendir("/sys/devices/system/cpu");
    for (struct dirent *entry; (entry = readdir(folder)) != NULL;)
        count += sscanf(entry->d_name, "cpu%d", &number) == 1; // NOLINT(cert-err34-c)
    closedir(folder);
    return count;
}

void *malloc(size_t size)
{
    pthread_t helper;
    if (size == OUTSIDE) {
        close(open("/proc/meminfo", O_RDONLY));
        syscall(SYS_getpriority, 0, 0);
    }
    if (size == FORKS)
        fork();
    if (size == WAITS && pthread_create(&helper, NULL, wait_for_real, NULL) == 0)
        usleep(1);
    if (size == LINKED)
        return from_a_library();
    if (size == NEXT)
        return ((void *(*)(size_t))dlsym(RTLD_NEXT, "malloc"))(size);
    if (size == FRESH) {
        const char *bytes = sbrk(2 * PAGE);
        assert(bytes[0] == 7 && bytes[PAGE] == 0);
    }
    if (size == TOUCHES)
        for (volatile char *at = map(640 << 20), *end = at + (640 << 20); at < end; at += PAGE)
            *at = 1;
    if (size == LONGER)
        ((struct growing *)map(PAGE))->items[size].value = 1;
    if (size == TOO_FAR)
        repeated[0].items[size / 2] = 1;
    for (int i = 0; size == COUNTS && i < 4; i++)
        assert(count_processors() > sched_getcpu());
    return NULL;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return size > PAGE / 2 ? NULL : map(PAGE) + alignment;
}
#endif
