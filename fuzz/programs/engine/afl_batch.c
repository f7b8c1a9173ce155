/* AFL++ switches processes several times for each input, which takes as long as running it. So in a
   campaign each input brings a batch of its mutants, and AFL++ sees only those that do something new. */
#include "mutator/mutate.h"
#include "programs/engine/entry.h"
#include "programs/engine/exchange.h"
#include "programs/engine/feedback.h"

#include "base/array.h"
#include "base/random.h"

enum {
    BATCH_INPUTS = 15,
    LONE_INPUTS = 512, /* the first are AFL++'s trials of the seeds, which should not wait */
};

/* A bit for each range of counts that AFL++ tells apart. */
static uint8_t bucket_of(uint8_t count)
{
    static const uint8_t limits[] = {1, 2, 3, 7, 15, 31, 127};
    unsigned bucket = 0;
    for (size_t i = 0; i < sizeof limits; i++)
        bucket += count > limits[i];
    return (uint8_t)(1 << bucket);
}

/* Also clears the map, for the next run. */
static bool has_new_counts(void)
{
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    static uint8_t *seen;
    struct counters map = edge_counters();
    size_t size = map.size + FEATURES;
    uint8_t news = 0;
    if (seen == NULL)
        seen = grow_array(NULL, 0, size, 1);
    for (size_t i = 0; i < size; i++) {
        while (i + sizeof(word) < size && *(const word *)&map.bytes[i] == 0)
            i += sizeof(word);
        uint8_t bucket = map.bytes[i] == 0 ? 0 : bucket_of(map.bytes[i]);
        news |= bucket & ~seen[i];
        seen[i] |= bucket;
        map.bytes[i] = 0;
    }
    return news != 0;
}

void run_batch(const uint8_t *bytes, size_t size, void (*run)(const uint8_t *bytes, size_t size))
{
    static struct message mutant;
    static struct random random;
    static int exchange = -1;
    static uint64_t inputs;
    if (++inputs <= LONE_INPUTS || (exchange < 0 && (exchange = open_exchange()) < 0))
        return;
    random.state += size;
    for (int i = 0; i < BATCH_INPUTS; i++) {
        size_t length = mutate((struct input){bytes, size}, (struct input){0}, mutant.bytes,
                               sizeof mutant.bytes, random_next(&random));
        run(mutant.bytes, length);
        if (has_new_counts())
            send_message(exchange, &mutant, length);
    }
}
