/* The defects that campaigns find in Debian 12's allocators, without heapproof. Run it with the
   library in LD_PRELOAD and its name, "refusal" or "addresses" as the argument. It exits with 0
   if all is well. */
#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int misaligns(size_t alignment, size_t size)
{
    static void *volatile blocks[16];
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[i] = memalign(alignment, size);
        if ((uintptr_t)blocks[i] % alignment != 0) {
            printf("memalign(%zu, %zu) returned %p\n", alignment, size, blocks[i]);
            return 1;
        }
    }
    return 0;
}

static int loses_contents(void)
{
    void *(*aligned_at)(size_t, size_t, size_t) = dlsym(NULL, "mi_malloc_aligned_at");
    if (aligned_at == NULL)
        return 0;
    char *block = realloc(memset(aligned_at(20, 8, 20), 'x', 20), 8);
    int is_lost = block[0] != 'x';
    if (is_lost)
        puts("realloc did not copy a block of mi_malloc_aligned_at(20, 8, 20)");
    free(block);
    return is_lost;
}

/* With nothing live, jemalloc takes new addresses for each of these rounds. */
static int loses_addresses(void)
{
    static void *volatile blocks[3];
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
    for (int round = 0; round < 4096; round++) {
        blocks[0] = memalign(1 << 19, 46);
        blocks[1] = memalign(1 << 19, 7);
        blocks[2] = memalign(1 << 17, 35);
        if (blocks[0] == NULL || blocks[1] == NULL) {
            printf("round %d found no room in 1 GiB\n", round);
            return 1;
        }
        for (size_t i = 0; i < 3; i++)
            free(blocks[(i + 2) % 3]);
    }
    return 0;
}

/* After someone else's sbrk, glibc grows the heap with two calls. If the limit refuses only the
   second, its next growth fails an assertion. */
static void grow_after_a_jump(void)
{
    static void *volatile block;
    block = malloc(1);
    sbrk(16);
    for (int i = 0; i < 8 && block != NULL; i++)
        block = malloc(100000);
}

/* Runs this program again under one limit after another. Some are too low for it to load. */
static int dies_under_a_limit(char *program, rlim_t step)
{
    for (rlim_t limit = step; limit <= 64 * step; limit += step) {
        int status;
        if (fork() == 0) {
            alarm(5); /* a library may also hang, which is another defect */
            setrlimit(RLIMIT_DATA, &(struct rlimit){limit, limit});
            _exit(execl(program, program, "grow", NULL) == 0);
        }
        if (wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM &&
            limit > 256 << 10) {
            printf("%s under a data limit of %zu bytes\n", strsignal(WTERMSIG(status)),
                   (size_t)limit);
            return 1;
        }
    }
    return 0;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    if (strcmp(arguments[1], "grow") == 0) {
        grow_after_a_jump();
        return 0;
    }
    if (strcmp(arguments[1], "refusal") == 0)
        return dies_under_a_limit(arguments[0], 16 << 10) ||
               dies_under_a_limit(arguments[0], 256 << 10);
    if (strcmp(arguments[1], "addresses") == 0)
        return loses_addresses();
    if (strcmp(arguments[1], "mimalloc") == 0)
        return misaligns(256, 256) + loses_contents();
    return strcmp(arguments[1], "jemalloc") == 0 ? misaligns(16, 0) : 2;
}
