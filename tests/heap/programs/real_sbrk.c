/* The heap on the real break, which printf's malloc moves too. ASan's malloc would not. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <heapproof/heap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 20, OURS = 20000, THEIRS = 100000 };

int main(void)
{
    static hp_heap heap;
    char *ours[ROUNDS], *theirs[ROUNDS];
    hp_init_sbrk(&heap, sbrk);
    for (int i = 0; i < ROUNDS; i++) {
        ours[i] = memset(hp_malloc(&heap, OURS), 'a' + i, OURS);
        printf("%c", ours[i][0]);
        theirs[i] = memset(malloc(THEIRS), 'A' + i, THEIRS);
    }
    for (int i = 0; i < ROUNDS; i++) {
        assert(ours[i][0] == 'a' + i && memcmp(ours[i], ours[i] + 1, OURS - 1) == 0);
        hp_free(&heap, ours[i]);
    }
    assert(hp_statistics(&heap).gaps > 1 && hp_check(&heap));

    hp_free(&heap, hp_calloc(&heap, 10, OURS));
    char *top = sbrk(1);
    assert(hp_trim(&heap) == 0 && sbrk(-1) == top + 1);
    size_t returned = hp_trim(&heap);
    assert(returned >= 10 * OURS && sbrk(0) == top - returned);

    for (int i = 0; i < ROUNDS; i++) {
        assert(theirs[i][0] == 'A' + i && memcmp(theirs[i], theirs[i] + 1, THEIRS - 1) == 0);
        free(theirs[i]);
    }
    return 0;
}
