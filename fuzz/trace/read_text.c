/* Our own text form, and the C that people type in its place. */
#include "trace/reader.h"

#include <inttypes.h>
#include <string.h>

static bool at_end(struct reader *reader)
{
    return scan_peek(reader) == '\0' || *reader->at == ';' || *reader->at == '}';
}

static uint64_t scan_at_most(struct reader *reader, const char *what, uint64_t most)
{
    uint64_t value = scan_expression(reader, what);
    if (value > most)
        read_fail(reader, "%s must be from 0 to %" PRIu64 ", not %" PRIu64, what, most, value);
    return value;
}

static void read_setting(struct reader *reader, enum setting setting)
{
    const struct setting_row *row = &settings[setting], *next = row + 1;
    uint64_t *value = &reader->trace->environment.values[setting];
    if (reader->setting_lines[setting] != 0)
        read_fail(reader, "'%s' was already given on line %u", row->word,
                  reader->setting_lines[setting]);
    if (reader->trace->length > 0)
        read_fail(reader, "'%s' holds for the whole trace; put it before the first call",
                  row->word);
    reader->setting_lines[setting] = reader->line;
    value[0] = row->form == AS_FLAG ? 1 : scan_at_most(reader, row->what, row->most);
    if (next != settings + SETTING_COUNT &&
        (next->form == AS_ARGUMENT ||
         (next->form == AS_SUFFIX && scan_keyword(reader, next->word))))
        value[1] = scan_at_most(reader, next->what, next->most);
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

/* "a =", "void *a =" or "group +=". Empty if the statement assigns nothing. */
static struct word scan_result(struct reader *reader, struct call *call)
{
    const char *start = reader->at, *sign = start;
    while (*sign != '=' && *sign != ';' && *sign != '}' && *sign != '\0')
        sign++;
    if (*sign != '=')
        return (struct word){start, 0};
    struct word name = scan_name(reader);
    if (name.length > 0 && scan_peek(reader) == '+' && reader->at + 1 == sign) {
        reader->at = sign + 1;
        call->group = group_named(reader, name, true);
        skip_cast(reader);
        return name;
    }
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
    return (strchr(";}", *at) != NULL || strncmp(at, "pause", 5) == 0) && scan_char(reader, '(');
}

static struct word scan_block(struct reader *reader, struct call *call)
{
    skip_cast(reader);
    if (scan_null(reader)) {
        call->extra = FROM_NULL;
        return (struct word){reader->at, 0};
    }
    if (call->group != 0)
        read_fail(reader, "only a new block can join a group; a resized one stays where it is");
    const char *start = reader->at;
    struct word name = scan_name(reader);
    bool is_picked = false;
    if (!at_end(reader)) { /* as it is after nearly every free */
        reader->at = start;
        is_picked = scan_pick(reader, call);
        name = scan_name(reader);
    }
    if (name.length == 0)
        scan_fail(reader, is_picked ? "the name of a group" : "the name of a block, or NULL");
    call->group = is_picked ? group_named(reader, name, false) : 0;
    return name;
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

static uint64_t scan_operand_value(struct reader *reader, enum operand operand)
{
    struct operand_form form = form_of(operand);
    bool is_given = form.keyword != NULL
                        ? scan_keyword(reader, form.keyword)
                        : !form.is_optional || (!at_end(reader) && *reader->at != ')' &&
                                                strchr("aApP", *reader->at) == NULL);
    return is_given ? scan_at_most(reader, form.what, form.most) : form.usual;
}

/* How far "..LAST" goes beyond the number that came before it. 0 if it is not there. */
static uint64_t scan_spread(struct reader *reader, const char *what, uint64_t first, uint64_t most)
{
    if (scan_peek(reader) != '.' || reader->at[1] != '.')
        return 0;
    reader->at += 2;
    uint64_t last = scan_at_most(reader, what, most);
    if (last < first || last - first > UINT32_MAX)
        read_fail(reader, last < first ? "a range must have its smaller end first"
                                       : "the ends of a range must be less than 4 GiB apart");
    return last - first;
}

/* Returns the name of the block that the call is given, if any. */
static struct word scan_arguments(struct reader *reader, struct call *call, struct word *result)
{
    struct word block = {reader->at, 0};
    if (call->op == OP_POSIX_MEMALIGN)
        scan_output_pointer(reader, result);
    FOR_EACH_OPERAND(operand, call->op) {
        if (operand != operations[call->op].operands && !form_of(*operand).is_optional)
            scan_char(reader, ',');
        if (*operand == BLOCK)
            block = scan_block(reader, call);
        else
            *operand_in(call, *operand) = scan_operand_value(reader, *operand);
        if (*operand == SIZE && has_trait(call->op, REQUESTS))
            call->size_spread = (uint32_t)scan_spread(reader, "a size", call->size, UINT64_MAX);
    }
    FOR_EACH_OPERAND(operand, call->op)
        if (*operand == ALIGNMENT && __builtin_popcountll(call->extra) != 1)
            read_fail(reader,
                      "the alignment, %" PRIu64 ", is not a power of two; %s takes it first",
                      call->extra, operations[call->op].word);
    return block;
}

/* OP_COUNT if there is none. */
static unsigned scan_op(struct reader *reader)
{
    if (scan_keyword(reader, "free-all")) /* before "free", with which it starts */
        return OP_FREE_ALL;
    if (scan_keyword(reader, "free")) /* out of turn, as it is half of all calls */
        return OP_FREE;
    unsigned op = 0;
    while (op < OP_COUNT && (has_trait(op, BRACKETS) || !scan_keyword(reader, operations[op].word)))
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
    if (scan_keyword(reader, "pause"))
        call.pause = (uint16_t)scan_at_most(reader, "a scheduling point", UINT16_MAX);
    expect_end(reader);
    if (call.op == OP_GATHER && call.group == 0)
        read_fail(reader, "the live blocks need a group to join, as in 'old += live'");
    if (result.length > 0 && !has_trait(call.op, GIVES_BLOCK) && call.op != OP_GATHER)
        read_fail(reader, "%s returns no block to assign", operations[call.op].word);
    if (result.length > 0 && call.group != 0 && uses_block(&call))
        read_fail(reader, "a block of a group stays in it, and cannot be given a name");
    add_call(reader, call, result, block);
}

static bool scan_setting(struct reader *reader, enum setting setting)
{
    const struct setting_row *row = &settings[setting];
    if (setting == SETTING_ANY_THREAD && scan_keyword(reader, "stand-ins")) /* in stored traces */
        return true;
    return row->form != AS_SUFFIX && row->form != AS_ARGUMENT && scan_keyword(reader, row->word);
}

static void read_statement(struct reader *reader)
{
    struct call call = {0};
    const char *start = reader->at;
    bool threaded = scan_keyword(reader, "thread") && scan_peek(reader) != '=';
    if (threaded) {
        call.thread = scan_at_most(reader, "a thread number", MAX_THREADS - 1);
        call.thread_spread = scan_spread(reader, "a thread number", call.thread, MAX_THREADS - 1);
        if (!scan_char(reader, ':'))
            scan_fail(reader, "':' after the thread number");
    } else {
        reader->at = start;
    }

    struct word result = scan_result(reader, &call);
    call.op = scan_op(reader);
    if (call.op != OP_COUNT) {
        read_call(reader, call, result);
        return;
    }
    if (result.length > 0 && call.group == 0 && scan_null(reader)) {
        expect_end(reader);
        name_set_null(reader, result);
        return;
    }
    for (size_t setting = 0; !threaded && result.length == 0 && setting < SETTING_COUNT; setting++)
        if (scan_setting(reader, setting)) {
            read_setting(reader, setting);
            expect_end(reader);
            return;
        }
    scan_fail(reader, "a call such as malloc, calloc, realloc, memalign or free");
}

/* Findings are printed with a number before each call. A loop's count is no such number. */
static void skip_call_number(struct reader *reader)
{
    const char *start = reader->at, *after = start + strspn(start, "0123456789");
    after += *after == '.' || *after == ':';
    reader->at = after;
    char next = scan_peek(reader);
    bool is_count = !is_word_char(next) || is_digit(next) || scan_keyword(reader, "times");
    reader->at = *after == ' ' && !is_count ? after : start;
}

void read_text_line(struct reader *reader)
{
    reader->names.shown_prefix = "";
    if (is_digit(scan_peek(reader)))
        skip_call_number(reader);
    for (char next; (next = scan_peek(reader)) != '\0';) {
        if (next == ';')
            reader->at++;
        else if (scan_char(reader, '}'))
            close_loop(reader);
        else if (is_digit(next))
            open_loop(reader);
        else
            read_statement(reader);
    }
    close_loops_of_line(reader);
}
