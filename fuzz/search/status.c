#include "search/status.h"

#include "search/feedback.h"
#include "trace/raw.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INPUTS_BETWEEN_COUNTS = 64, PAUSE_MICROSECONDS = 5000 };

static uint8_t *ever_taken;
static uint64_t most_inputs = UINT64_MAX;
static struct {
    uint32_t size;
    uint8_t bytes[RAW_MAX_SIZE];
} * announced;

static void *map_file(const char *path, size_t size)
{
    int file = open(path, O_RDWR | O_CREAT, 0666);
    if (file < 0 || (errno = posix_fallocate(file, 0, (off_t)size)) != 0)
        err(2, "%s", path);
    void *content = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (content == MAP_FAILED)
        err(2, "%s", path);
    close(file);
    return content;
}

struct status *open_status(void)
{
    static struct status unwatched;
    ever_taken = calloc(edge_counters().size + 1, 1);
    if (ever_taken == NULL)
        err(2, "a map of edges");
    const char *path = getenv("HEAPPROOF_STATUS");
    if (path == NULL)
        return &unwatched;
    const char *inputs = getenv("HEAPPROOF_INPUTS");
    if (inputs != NULL)
        most_inputs = strtoull(inputs, NULL, 10);
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%s.input", path);
    announced = map_file(beside, sizeof *announced);
    return map_file(path, sizeof(struct status));
}

void announce_input(const uint8_t *bytes, size_t size)
{
    if (announced == NULL)
        return;
    announced->size = size < RAW_MAX_SIZE ? size : RAW_MAX_SIZE;
    memcpy(announced->bytes, bytes, announced->size);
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

void wait_for_turn(const struct status *status)
{
    while (status->is_paused || status->finished_inputs >= most_inputs)
        usleep(PAUSE_MICROSECONDS);
}
