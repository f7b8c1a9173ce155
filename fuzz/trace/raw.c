#include "trace/raw.h"

#include "trace/loops.h"

#include <endian.h>
#include <string.h>

static const uint8_t signature[RAW_VERSION_AT] = {0x89, 'H', 'P'};

/* As struct call, but little-endian, and operations.c says which member holds which operand.
   Format 1 ends before `third`, and format 2 before `size_spread`. */
struct __attribute__((packed, may_alias)) raw_call {
    uint8_t op, thread;
    uint16_t block;
    uint64_t size, extra;
    uint16_t third, pause;
    uint32_t size_spread;
    uint8_t group, pick, stride, thread_spread;
};

_Static_assert(sizeof(struct raw_call) == RAW_CALL_SIZE, "the stored format");

/* A later format only adds to the end of the header, of a call, and of the operations. */
static const struct raw_format {
    size_t header_size, settings_end, call_size, operations, threads;
} raw_formats[RAW_VERSION + 1] = {
    [1] = {32, 28, 20, 14, 16},
    [2] = {RAW_HEADER_SIZE, 48, 24, 32, 16},
    [3] = {RAW_HEADER_SIZE, RAW_HEADER_SIZE, RAW_CALL_SIZE, OP_COUNT, MAX_THREADS},
};

/* Room to take eight bytes at any offset. */
typedef uint8_t raw_header[RAW_HEADER_SIZE + sizeof(uint64_t)];
typedef uint64_t raw_word __attribute__((aligned(1), may_alias));

static uint64_t get_bits(const uint8_t *at, uint64_t bits)
{
    return bits == 0 ? 0 : (le64toh(*(const raw_word *)at) & bits) >> __builtin_ctzll(bits);
}

static void set_bits(uint8_t *at, uint64_t bits, uint64_t value)
{
    *(raw_word *)at |= bits == 0 ? 0 : htole64(value << __builtin_ctzll(bits) & bits);
}

static size_t calls_that_fit(const struct raw_format *format, size_t size, size_t most)
{
    size_t count = (size - format->header_size) / format->call_size;
    count = count < most ? count : most;
    return count < RAW_MAX_CALLS ? count : RAW_MAX_CALLS;
}

bool raw_has_signature(const uint8_t *bytes, size_t size)
{
    return size > RAW_VERSION_AT && bytes[0] == signature[0] && bytes[1] == signature[1] &&
           bytes[2] == signature[2] && bytes[RAW_VERSION_AT] >= 1 &&
           bytes[RAW_VERSION_AT] <= RAW_VERSION;
}

bool raw_has_header(const uint8_t *bytes, size_t size)
{
    return size >= raw_formats[bytes[RAW_VERSION_AT]].header_size;
}

static struct call decoded_call(const struct raw_call *stored, const struct raw_format *format)
{
    struct call call = {
        .op = stored->op < format->operations ? stored->op : OP_MALLOC,
        .thread = stored->thread & (format->threads - 1),
        .block = le16toh(stored->block) % RAW_MAX_BLOCKS,
        .size = le64toh(stored->size),
        .extra = le64toh(stored->extra),
        .third = le16toh(stored->third),
        .pause = le16toh(stored->pause),
        .size_spread = le32toh(stored->size_spread),
        .group = stored->group % (MAX_GROUPS + 1),
        .pick = stored->pick % (PICK_EVERY + 1),
        .stride = stored->stride,
        .thread_spread = stored->thread_spread,
    };
    if (!is_plain_line(&call))
        tidy_line(&call);
    return call;
}

void raw_decode(struct trace *trace, const uint8_t *bytes, size_t size)
{
    trace->environment = (struct environment){0};
    trace->length = 0;
    trace->blocks = 0;
    if (!raw_has_signature(bytes, size) || !raw_has_header(bytes, size))
        return;

    const struct raw_format format = raw_formats[bytes[RAW_VERSION_AT]];
    raw_header header = {0};
    for (size_t i = 0; i < format.settings_end; i++)
        header[i] = bytes[i];
#define SETTING(id, member, word, form, what, most, offset, bits)                                  \
    trace->environment.member = get_bits(header + (offset), bits);
#include "trace/settings.def"

    size_t length = calls_that_fit(&format, size, RAW_MAX_CALLS);
    uint32_t blocks = 0;
    trace_reserve(trace, RAW_MAX_CALLS);
    for (size_t i = 0; i < length; i++) {
        const uint8_t *at = bytes + format.header_size + i * format.call_size;
        struct raw_call padded;
        if (format.call_size < sizeof padded) {
            padded = (struct raw_call){0};
            at = memcpy(&padded, at, format.call_size);
        }
        trace->calls[i] = decoded_call((const struct raw_call *)at, &format);
        blocks = trace->calls[i].block < blocks ? blocks : trace->calls[i].block + 1;
    }
    trace->length = length;
    trace->blocks = blocks;
}

size_t raw_encode(const struct trace *trace, uint8_t *bytes, size_t capacity)
{
    if (capacity < RAW_HEADER_SIZE)
        return 0;

    raw_header header = {signature[0], signature[1], signature[2], RAW_VERSION};
#define SETTING(id, member, word, form, what, most, offset, bits)                                  \
    set_bits(header + (offset), bits, trace->environment.member);
#include "trace/settings.def"
    __builtin_memcpy(bytes, header, RAW_HEADER_SIZE);

    struct raw_call *stored = (struct raw_call *)(bytes + RAW_HEADER_SIZE);
    size_t length = calls_that_fit(&raw_formats[RAW_VERSION], capacity, trace->length);
    for (size_t i = 0; i < length; i++) {
        const struct call *call = &trace->calls[i];
        stored[i] = (struct raw_call){call->op,
                                      call->thread,
                                      htole16((uint16_t)call->block),
                                      htole64(call->size),
                                      htole64(call->extra),
                                      htole16((uint16_t)call->third),
                                      htole16(call->pause),
                                      htole32(call->size_spread),
                                      call->group,
                                      call->pick,
                                      call->stride,
                                      call->thread_spread};
    }
    return RAW_HEADER_SIZE + length * RAW_CALL_SIZE;
}
