/* Makes each kind of line that glibc's mtrace writes. Built with -fno-builtin. */
#include <malloc.h>
#include <mcheck.h>
#include <stdint.h>
#include <stdlib.h>

static void *volatile blocks[7];
static volatile size_t huge = PTRDIFF_MAX, none = 0;

int main(void)
{
    blocks[0] = malloc(1);
    blocks[1] = malloc(2);
    mtrace();
    free(blocks[0]);
    blocks[1] = realloc(blocks[1], 3000);
    blocks[2] = calloc(3, 8);
    blocks[3] = memalign(64, 100);
    blocks[2] = realloc(blocks[2], 5000);
    blocks[4] = malloc(huge);
    blocks[5] = realloc(blocks[3], huge);
    blocks[6] = realloc(blocks[4], 7);
    blocks[6] = realloc(blocks[6], none);
    free(blocks[2]);
    blocks[0] = malloc(none);
    muntrace();
    return 0;
}
