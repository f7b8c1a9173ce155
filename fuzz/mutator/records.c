#include "mutator/records.h"

#include "mutator/schedule.h"
#include "trace/raw.h"

static struct record {
    uint64_t value;
    struct trace trace;
} records[TIERS][MOST_RECORDS];

void offer_as_record(struct input input, size_t cost, uint64_t value)
{
    static struct trace offered;
    raw_decode(&offered, input.bytes, input.size);
    struct record *record = &records[tier_of(&offered.environment)][cost];
    if (value > record->value ||
        (value == record->value && offered.length <= record->trace.length)) {
        record->value = value;
        trace_copy(&record->trace, &offered);
    }
}

bool take_record(struct random *random, size_t tier, struct trace *trace)
{
    const struct record *record = &records[tier][below(random, MOST_RECORDS)];
    if (record->value != 0)
        trace_copy(trace, &record->trace);
    return record->value != 0;
}
