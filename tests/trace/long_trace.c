/* long_trace CALLS NAMES: prints a trace that picks each block at random, which is the hardest
   order for the caches. All names are live early on, and about half of them later. */
#include "base/random.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    size_t names = count == 3 ? strtoul(arguments[2], NULL, 10) : 0;
    bool *is_live = names == 0 ? NULL : calloc(names, sizeof *is_live);
    if (is_live == NULL)
        errx(2, "usage: long_trace CALLS NAMES");
    struct random random = {1};
    for (size_t i = 0, calls = strtoul(arguments[1], NULL, 10); i < calls; i++) {
        size_t name = i < names ? i : below(&random, names);
        size_t size = 8 + below(&random, one_in(&random, 16) ? 1000 : 120);
        bool frees = is_live[name] && !one_in(&random, 8);
        if (frees)
            printf("free p%zu\n", name);
        else if (is_live[name])
            printf("p%zu = realloc p%zu %zu\n", name, name, size);
        else
            printf("p%zu = malloc %zu\n", name, size);
        is_live[name] = !frees;
    }
    free(is_live);
    return 0;
}
