#include "engine/status.h"

#include "engine/feedback.h"
#include "run/usage.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INPUTS_BETWEEN_COUNTS = 64, PAUSE_MICROSECONDS = 5000 };

static uint8_t *ever_taken;

struct status *open_status(void)
{
    static struct status unwatched;
    ever_taken = calloc(edge_counters().size + 1, 1);
    if (ever_taken == NULL)
        err(2, "a map of edges");
    const char *path = getenv("HEAPPROOF_STATUS");
    if (path == NULL)
        return &unwatched;
    int file = open(path, O_RDWR);
    void *status = mmap(NULL, sizeof(struct status), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file < 0 || status == MAP_FAILED)
        err(2, "%s", path);
    close(file);
    return status;
}

void count_edges(struct status *status)
{
    struct counters edges = edge_counters();
    uint8_t *restrict taken = ever_taken;
    for (size_t i = 0; i < edges.size; i++)
        taken[i] |= edges.bytes[i];
    if (status->inputs % INPUTS_BETWEEN_COUNTS != 0)
        return;
    uint64_t count = 0;
    for (size_t i = 0; i < edges.size; i++)
        count += taken[i] != 0;
    status->edges = count > status->edges ? count : status->edges;
}

double wait_for_turn(const struct status *status)
{
    double start = seconds_now();
    while (status->is_paused)
        usleep(PAUSE_MICROSECONDS);
    return seconds_now() - start;
}
