#include "run/edits.h"

#include "run/edit_switch.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void open_edits(struct edits *edits)
{
    const char *path = getenv("HEAPPROOF_REACHED"), *chosen = getenv("HEAPPROOF_EDIT");
    struct stat facts;
    int file = path != NULL && chosen != NULL ? open(path, O_RDWR) : -1;
    if (file < 0 || fstat(file, &facts) != 0)
        errx(2, "a build with edits is run by the heapproof command");
    edits->chosen = (unsigned)strtoul(chosen, NULL, 10);
    edits->count = (size_t)facts.st_size;
    edits->reached = mmap(NULL, edits->count, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (edits->reached == MAP_FAILED)
        err(2, "%s", path);
    close(file);
}

struct edits *edits_of_target(void)
{
    static struct edits edits;
    if (edits.reached == NULL)
        open_edits(&edits);
    return &edits;
}

int heapproof_edit_is_on(unsigned first, unsigned count)
{
    struct edits *edits = edits_of_target();
    for (unsigned number = first; number - first < count && !edits->reached[number]; number++)
        edits->reached[number] = 1;
    if (++edits->steps == edits->most_steps)
        __builtin_trap();
    return edits->chosen - first < count;
}

int heapproof_edit_drops(unsigned edit, unsigned statement)
{
    int is_dropped = heapproof_edit_is_on(edit, 1);
    uint64_t *word = &edits_of_target()->ran.words[statement / 64 % STATEMENT_WORDS];
    *word |= (uint64_t)!is_dropped << statement % 64;
    return is_dropped;
}
