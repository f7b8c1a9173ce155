#include "trace/raw.h"

#include <endian.h>
#include <string.h>

/* The last byte is the version of the format. */
static const uint8_t signature[] = {0x89, 'H', 'P', 1};

/* Numbers are little-endian. */
struct __attribute__((packed, may_alias)) raw_call {
    uint8_t op, thread;
    uint16_t block;
    uint64_t size, extra;
};

_Static_assert(sizeof(struct raw_call) == RAW_CALL_SIZE, "the stored format");

/* Room to take eight bytes at any offset. */
typedef uint8_t raw_header[RAW_HEADER_SIZE + sizeof(uint64_t)];
typedef uint64_t raw_word __attribute__((aligned(1), may_alias));

static uint64_t get_bits(const uint8_t *at, uint64_t bits)
{
    return (le64toh(*(const raw_word *)at) & bits) >> __builtin_ctzll(bits);
}

static void set_bits(uint8_t *at, uint64_t bits, uint64_t value)
{
    *(raw_word *)at |= htole64(value << __builtin_ctzll(bits) & bits);
}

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

    raw_header header = {0};
    __builtin_memcpy(header, bytes, RAW_HEADER_SIZE);
#define SETTING(id, member, word, form, what, most, offset, bits)                                  \
    trace->environment.member = get_bits(header + (offset), bits);
#include "trace/settings.def"

    const struct raw_call *stored = (const struct raw_call *)(bytes + RAW_HEADER_SIZE);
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

    raw_header header = {0};
    __builtin_memcpy(header, signature, sizeof signature);
#define SETTING(id, member, word, form, what, most, offset, bits)                                  \
    set_bits(header + (offset), bits, trace->environment.member);
#include "trace/settings.def"
    __builtin_memcpy(bytes, header, RAW_HEADER_SIZE);

    struct raw_call *stored = (struct raw_call *)(bytes + RAW_HEADER_SIZE);
    size_t length = calls_that_fit(capacity, trace->length);
    for (size_t i = 0; i < length; i++) {
        const struct call *call = &trace->calls[i];
        stored[i] = (struct raw_call){call->op, call->thread, htole16((uint16_t)call->block),
                                      htole64(call->size), htole64(call->extra)};
    }
    return RAW_HEADER_SIZE + length * RAW_CALL_SIZE;
}
