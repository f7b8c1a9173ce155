/* AFL++ switches processes several times for each input, which takes as long as running it. So in a
   campaign each input brings a batch of its mutants, and AFL++ sees only those that do something new. */
#include "mutator/mutate.h"
#include "programs/engine/entry.h"
#include "programs/engine/exchange.h"
#include "programs/engine/feedback.h"
#include "programs/engine/pace.h"
#include "programs/engine/unconfirmed.h"

#include "base/array.h"
#include "base/random.h"

enum {
    BATCH_INPUTS = 15,
    LONE_INPUTS = 512, /* the first are AFL++'s trials of the seeds, which should not wait */
};

/* A bit for each range of counts that AFL++ tells apart. */
static uint8_t bucket_of(uint8_t count)
{
    return (uint8_t)(count <= 3     ? 1 << count >> 1
                     : count >= 128 ? 128
                     : count >= 32  ? 64
                                    : 1 << (32 - __builtin_clz(count)));
}

/* Also clears the map, for the next run. */
static bool has_new_counts(void)
{
    typedef uint64_t word __attribute__((aligned(1), may_alias));
    static uint8_t *seen;
    struct counters map = edge_counters();
    size_t size = map.size + feature_count();
    uint8_t news = 0;
    if (seen == NULL)
        seen = grow_array(NULL, 0, size, 1);
    for (size_t i = 0; i < size; i++) {
        while (i + sizeof(word) < size && *(const word *)&map.bytes[i] == 0)
            i += sizeof(word);
        uint8_t bucket = bucket_of(map.bytes[i]);
        news |= bucket & ~seen[i];
        seen[i] |= bucket;
        map.bytes[i] = 0;
    }
    return news != 0;
}

static void run_batch(const uint8_t *bytes, size_t size)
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
        run_engine_input(mutant.bytes, length);
        if (has_new_counts())
            send_message(exchange, &mutant, length);
        if (!is_worth_mutating((struct input){mutant.bytes, length}, random_next(&random)))
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!stands_alone() && raw_has_signature(bytes, size))
        run_batch(bytes, size);
    run_engine_input(bytes, size);
    return 0;
}
