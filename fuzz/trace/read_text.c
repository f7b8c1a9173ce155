/* Our own text form, and the C that people type in its place. */
#include "trace/reader.h"

#include <inttypes.h>
#include <string.h>

enum setting { POOL, LIMIT, BREAK, DIRT, CONTENTS, CHOICE, SPARE_SLACK, REPEAT, SETTING_COUNT };
enum { MAX_POOL_OFFSET = 4095, MAX_FREE_ORDER = 2 };

static const char *const setting_names[SETTING_COUNT] = {
    "pool", "limit", "break", "dirt", "contents", "choice", "spare-slack", "repeat",
};

_Static_assert(sizeof((struct reader *)0)->setting_lines == SETTING_COUNT * sizeof(uint32_t),
               "a line for each setting");

static bool at_end(struct reader *reader)
{
    return scan_peek(reader) == '\0' || *reader->at == ';';
}

static uint64_t scan_at_most(struct reader *reader, const char *what, uint64_t most)
{
    uint64_t value = scan_expression(reader, what);
    if (value > most)
        read_fail(reader, "%s must be from 0 to %" PRIu64 ", not %" PRIu64, what, most, value);
    return value;
}

static uint64_t scan_option(struct reader *reader, const char *keyword, uint64_t most)
{
    if (!scan_keyword(reader, keyword))
        return 0;
    return scan_at_most(reader, *keyword == 'o' ? "an offset" : "a count", most);
}

static void read_setting(struct reader *reader, enum setting setting)
{
    struct environment *environment = &reader->trace->environment;
    if (reader->setting_lines[setting] != 0)
        read_fail(reader, "'%s' was already given on line %u", setting_names[setting],
                  reader->setting_lines[setting]);
    if (reader->trace->length > 0)
        read_fail(reader, "'%s' holds for the whole trace; put it before the first call",
                  setting_names[setting]);
    reader->setting_lines[setting] = reader->line;

    switch (setting) {
    case POOL:
        environment->pool_size = scan_expression(reader, "a size");
        environment->pool_offset = scan_option(reader, "offset", MAX_POOL_OFFSET);
        break;
    case LIMIT:
        environment->limit = scan_expression(reader, "a size");
        break;
    case BREAK:
        environment->break_offset = scan_at_most(reader, "an offset", UINT16_MAX);
        break;
    case DIRT:
        environment->dirt = scan_at_most(reader, "a byte", UINT8_MAX);
        break;
    case CONTENTS:
        environment->contents = scan_at_most(reader, "a byte", UINT8_MAX);
        environment->plain_contents = true;
        break;
    case CHOICE:
        environment->choice = scan_at_most(reader, "a choice", UINT8_MAX);
        break;
    case SPARE_SLACK:
        environment->spare_slack = true;
        break;
    default:
        environment->repeat = true;
    }
}

/* A C identifier, or an element such as p[3]. Empty if there is none. */
static struct word scan_name(struct reader *reader)
{
    if (is_digit(scan_peek(reader)))
        return (struct word){reader->at, 0};
    struct word name = scan_word(reader);
    if (name.length > 0 && *reader->at == '[') {
        int digits = 0;
        while (is_digit(reader->at[digits + 1]))
            digits++;
        if (digits == 0 || reader->at[digits + 1] != ']')
            read_fail(reader, "the index of '%.*s' must be a plain number", QUOTED(name));
        name.length += digits + 2;
        reader->at += digits + 2;
    }
    return name;
}

static bool is_null(struct word word)
{
    return word_is(word, "NULL") || word_is(word, "nullptr");
}

static bool scan_null(struct reader *reader)
{
    return scan_keyword(reader, "NULL") || scan_keyword(reader, "nullptr") ||
           scan_keyword(reader, "0");
}

/* Words and then stars, as in "unsigned char *". */
static bool scan_pointer_type(struct reader *reader)
{
    const char *start = reader->at;
    int words = 0, stars = 0;
    while (scan_name(reader).length > 0)
        words++;
    while (scan_char(reader, '*'))
        stars++;
    if (words == 0 || stars == 0)
        reader->at = start;
    return reader->at != start;
}

static void skip_cast(struct reader *reader)
{
    const char *start = reader->at;
    if (!(scan_char(reader, '(') && scan_pointer_type(reader) && scan_char(reader, ')')))
        reader->at = start;
}

/* "a =" or "void *a =". Empty if the statement assigns nothing. */
static struct word scan_result(struct reader *reader)
{
    const char *start = reader->at, *sign = start;
    while (*sign != '=' && *sign != ';' && *sign != '\0')
        sign++;
    if (*sign != '=')
        return (struct word){start, 0};
    struct word name = scan_name(reader);
    if (scan_peek(reader) != '=' && !word_is(name, "int"))
        reader->at = start;
    if (scan_peek(reader) != '=') {
        scan_pointer_type(reader);
        name = scan_name(reader);
    }
    if (name.length == 0 || is_null(name) || !scan_char(reader, '='))
        read_fail(reader, "expected one name before '=', such as a or p2");
    skip_cast(reader);
    return name;
}

/* Tells "malloc(8 + 8)" from "malloc (8) + 8" by whether the parenthesis closes the statement. */
static bool scan_argument_list(struct reader *reader)
{
    if (scan_peek(reader) != '(')
        return false;
    const char *at = reader->at + 1;
    for (int depth = 1; depth > 0 && *at != '\0'; at++)
        depth += (*at == '(') - (*at == ')');
    while (*at == ' ')
        at++;
    return (*at == '\0' || *at == ';') && scan_char(reader, '(');
}

static struct word scan_block(struct reader *reader, struct call *call)
{
    skip_cast(reader);
    if (scan_null(reader)) {
        call->extra = FROM_NULL;
        return (struct word){reader->at, 0};
    }
    struct word name = scan_name(reader);
    if (name.length == 0)
        scan_fail(reader, "the name of a block, or NULL");
    return name;
}

static uint64_t scan_next_size(struct reader *reader)
{
    scan_char(reader, ',');
    return scan_expression(reader, "a size");
}

/* C's posix_memalign returns a status, and names its block in the first argument. */
static void scan_output_pointer(struct reader *reader, struct word *result)
{
    skip_cast(reader);
    if (!scan_char(reader, '&'))
        return;
    *result = scan_name(reader);
    if (result->length == 0 || is_null(*result))
        read_fail(reader, "expected a name after '&'");
    scan_char(reader, ',');
}

/* Returns the name of the block that the call is given, if any. */
static struct word scan_arguments(struct reader *reader, struct call *call, struct word *result)
{
    struct word block = {reader->at, 0};
    switch (call->op) {
    case OP_MALLOC:
    case OP_EXHAUST:
        call->size = scan_expression(reader, "a size");
        break;
    case OP_CALLOC:
        call->extra = scan_expression(reader, "a count");
        call->size = scan_next_size(reader);
        break;
    case OP_MEMALIGN:
    case OP_ALIGNED_ALLOC:
    case OP_POSIX_MEMALIGN:
        if (call->op == OP_POSIX_MEMALIGN)
            scan_output_pointer(reader, result);
        call->extra = scan_expression(reader, "an alignment");
        call->size = scan_next_size(reader);
        if (call->op != OP_POSIX_MEMALIGN && __builtin_popcountll(call->extra) != 1)
            read_fail(reader,
                      "the alignment, %" PRIu64 ", is not a power of two; %s takes it first",
                      call->extra, op_name(call->op));
        break;
    case OP_REALLOC:
        block = scan_block(reader, call);
        call->size = scan_next_size(reader);
        break;
    case OP_FREE:
        block = scan_block(reader, call);
        break;
    case OP_REGION:
        call->size = scan_expression(reader, "a size");
        call->extra = scan_option(reader, "offset", UINT64_MAX);
        break;
    case OP_REFUSE:
        call->size = 1;
        if (!at_end(reader) && *reader->at != ')' && (*reader->at | 0x20) != 'a')
            call->size = scan_expression(reader, "a count");
        call->extra = scan_option(reader, "after", UINT64_MAX);
        break;
    case OP_JUMP:
        call->size = scan_expression(reader, "a size");
        call->extra = scan_option(reader, "after", UINT64_MAX);
        break;
    case OP_FREE_ALL:
        if (!at_end(reader) && *reader->at != ')')
            call->extra = scan_at_most(reader, "the order", MAX_FREE_ORDER);
        break;
    default:
        break;
    }
    return block;
}

static enum op scan_op(struct reader *reader)
{
    if (scan_keyword(reader, "free-all")) /* before "free", with which it starts */
        return OP_FREE_ALL;
    if (scan_keyword(reader, "free")) /* out of turn, as it is half of all calls */
        return OP_FREE;
    enum op op = 0;
    while (op < OP_COUNT && !scan_keyword(reader, op_name(op)))
        op++;
    return op;
}

static void expect_end(struct reader *reader)
{
    if (*reader->at == ',' && is_digit(reader->at[1]))
        read_fail(reader, "one argument too many, or a thousands separator in a number");
    if (!at_end(reader))
        scan_fail(reader, "no more arguments");
}

static void read_call(struct reader *reader, struct call call, struct word result)
{
    bool listed = scan_argument_list(reader);
    struct word block = scan_arguments(reader, &call, &result);
    if (listed && !scan_char(reader, ')'))
        scan_fail(reader, "')' and no more arguments");
    expect_end(reader);
    if (result.length > 0 && !creates_block(&call) && call.op != OP_REALLOC)
        read_fail(reader, "%s returns no block to assign", op_name(call.op));
    add_call(reader, call, result, block);
}

static void read_statement(struct reader *reader)
{
    struct call call = {0};
    const char *start = reader->at;
    bool threaded = scan_keyword(reader, "thread") && scan_peek(reader) != '=';
    if (threaded) {
        call.thread = scan_at_most(reader, "a thread number", MAX_THREADS - 1);
        if (!scan_char(reader, ':'))
            scan_fail(reader, "':' after the thread number");
    } else {
        reader->at = start;
    }

    struct word result = scan_result(reader);
    call.op = scan_op(reader);
    if (call.op != OP_COUNT) {
        read_call(reader, call, result);
        return;
    }
    if (result.length > 0 && scan_null(reader)) {
        expect_end(reader);
        name_set_null(reader, result);
        return;
    }
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!threaded && result.length == 0 && scan_keyword(reader, setting_names[setting])) {
            read_setting(reader, setting);
            expect_end(reader);
            return;
        }
    scan_fail(reader, "a call such as malloc, calloc, realloc, memalign or free");
}

/* Findings are printed with a number before each call. */
static void skip_call_number(struct reader *reader)
{
    const char *after = reader->at + strspn(reader->at, "0123456789");
    after += *after == '.' || *after == ':';
    if (*after == ' ' && !is_digit(after[strspn(after, " ")]) && after[strspn(after, " ")] != '\0')
        reader->at = after;
}

void read_text_line(struct reader *reader)
{
    reader->names.shown_prefix = "";
    if (is_digit(scan_peek(reader)))
        skip_call_number(reader);
    do {
        if (!at_end(reader))
            read_statement(reader);
    } while (scan_char(reader, ';'));
}
