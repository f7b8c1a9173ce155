#include "trace/raw.h"

#include <endian.h>
#include <string.h>

/* The last byte is the version of the format. */
static const uint8_t signature[] = {0x89, 'H', 'P', 1};

enum { PLAIN_CONTENTS = 1, SPARE_SLACK = 2, REPEAT = 4, PAGE_OFFSETS = 4096 };

/* Numbers are little-endian. */
struct __attribute__((packed, may_alias)) raw_header {
    uint8_t signature[sizeof signature];
    uint8_t flags, dirt, contents, choice;
    uint64_t pool_size, limit;
    uint16_t pool_offset, break_offset;
    uint32_t reserved;
};

struct __attribute__((packed, may_alias)) raw_call {
    uint8_t op, thread;
    uint16_t block;
    uint64_t size, extra;
};

_Static_assert(sizeof(struct raw_header) == RAW_HEADER_SIZE, "the stored format");
_Static_assert(sizeof(struct raw_call) == RAW_CALL_SIZE, "the stored format");

static size_t calls_that_fit(size_t size, size_t most)
{
    size_t count = (size - RAW_HEADER_SIZE) / RAW_CALL_SIZE;
    count = count < most ? count : most;
    return count < RAW_MAX_CALLS ? count : RAW_MAX_CALLS;
}

bool raw_has_signature(const uint8_t *bytes, size_t size)
{
    return size >= sizeof signature && memcmp(bytes, signature, sizeof signature) == 0;
}

void raw_decode(struct trace *trace, const uint8_t *bytes, size_t size)
{
    trace->environment = (struct environment){0};
    trace->length = 0;
    trace->blocks = 0;
    if (size < RAW_HEADER_SIZE)
        return;

    const struct raw_header *header = (const struct raw_header *)bytes;
    trace->environment = (struct environment){
        .pool_size = le64toh(header->pool_size),
        .limit = le64toh(header->limit),
        .pool_offset = le16toh(header->pool_offset) % PAGE_OFFSETS,
        .break_offset = le16toh(header->break_offset),
        .dirt = header->dirt,
        .contents = header->contents,
        .choice = header->choice,
        .plain_contents = header->flags & PLAIN_CONTENTS,
        .spare_slack = header->flags & SPARE_SLACK,
        .repeat = header->flags & REPEAT,
    };

    const struct raw_call *stored = (const struct raw_call *)(header + 1);
    size_t length = calls_that_fit(size, RAW_MAX_CALLS);
    uint32_t blocks = 0;
    trace_reserve(trace, RAW_MAX_CALLS);
    for (size_t i = 0; i < length; i++) {
        uint32_t block = le16toh(stored[i].block) % RAW_MAX_BLOCKS;
        trace->calls[i] = (struct call){
            .op = stored[i].op < OP_COUNT ? stored[i].op : OP_MALLOC,
            .thread = stored[i].thread % MAX_THREADS,
            .block = block,
            .size = le64toh(stored[i].size),
            .extra = le64toh(stored[i].extra),
        };
        blocks = block < blocks ? blocks : block + 1;
    }
    trace->length = length;
    trace->blocks = blocks;
}

size_t raw_encode(const struct trace *trace, uint8_t *bytes, size_t capacity)
{
    if (capacity < RAW_HEADER_SIZE)
        return 0;

    const struct environment *environment = &trace->environment;
    struct raw_header *header = (struct raw_header *)bytes;
    *header = (struct raw_header){
        .flags = (environment->plain_contents ? PLAIN_CONTENTS : 0) |
                 (environment->spare_slack ? SPARE_SLACK : 0) | (environment->repeat ? REPEAT : 0),
        .dirt = environment->dirt,
        .contents = environment->contents,
        .choice = environment->choice,
        .pool_size = htole64(environment->pool_size),
        .limit = htole64(environment->limit),
        .pool_offset = htole16(environment->pool_offset),
        .break_offset = htole16(environment->break_offset),
    };
    memcpy(header->signature, signature, sizeof signature);

    struct raw_call *stored = (struct raw_call *)(header + 1);
    size_t length = calls_that_fit(capacity, trace->length);
    for (size_t i = 0; i < length; i++) {
        const struct call *call = &trace->calls[i];
        stored[i] = (struct raw_call){call->op, call->thread, htole16((uint16_t)call->block),
                                      htole64(call->size), htole64(call->extra)};
    }
    return RAW_HEADER_SIZE + length * RAW_CALL_SIZE;
}
