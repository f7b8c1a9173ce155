/* The loops and groups of the text form. */
#include "trace/reader.h"

#include <string.h>

static const struct word no_name = {"", 0};

void open_loop(struct reader *reader)
{
    uint64_t passes = scan_expression(reader, "a number of passes");
    if (!scan_keyword(reader, "times"))
        scan_fail(reader, "a call such as malloc or free, or 'times' after a number");
    bool has_colon = scan_char(reader, ':'), has_braces = scan_char(reader, '{');
    if (!has_colon && !has_braces)
        scan_fail(reader, "':' or '{' after 'times'");
    if (reader->loop_depth == MAX_LOOP_DEPTH)
        read_fail(reader, "more than %d loops within one another", MAX_LOOP_DEPTH);
    reader->loops[reader->loop_depth++] =
        (struct open_loop){reader->line, reader->trace->length, has_braces};
    add_call(reader, (struct call){.op = OP_LOOP, .size = passes}, no_name, no_name);
}

static void end_innermost_loop(struct reader *reader)
{
    const struct open_loop *loop = &reader->loops[--reader->loop_depth];
    if (loop->index + 1 == reader->trace->length)
        read_fail(reader, loop->has_braces ? "this loop has no call"
                                           : "'times:' repeats the rest of its line, which has no "
                                             "call; for several lines, write 'times {' and '}'");
    add_call(reader, (struct call){.op = OP_END}, no_name, no_name);
}

void close_loops_of_line(struct reader *reader)
{
    while (reader->loop_depth > 0 && !reader->loops[reader->loop_depth - 1].has_braces)
        end_innermost_loop(reader);
}

void close_loop(struct reader *reader)
{
    close_loops_of_line(reader);
    if (reader->loop_depth == 0)
        read_fail(reader, "this '}' ends no loop");
    end_innermost_loop(reader);
}

/* Without "of", each of these words is an ordinary name. */
bool scan_pick(struct reader *reader, struct call *call)
{
    const char *start = reader->at;
    struct word word = scan_word(reader);
    uint64_t stride = 1;
    if (word_is(word, "every") && is_digit(scan_peek(reader)))
        stride = scan_integer(reader, "a number");
    if (word.length == 0 || !scan_keyword(reader, "of")) {
        reader->at = start;
        return false;
    }
    bool is_every = word_is(word, "all") || word_is(word, "every");
    if (!is_every && !word_is(word, "oldest") && !word_is(word, "newest") && !word_is(word, "any"))
        read_fail(reader,
                  "expected oldest, newest, any, all or 'every N' before 'of', found '%.*s'",
                  QUOTED(word));
    if (stride == 0 || stride > UINT8_MAX)
        read_fail(reader, "the number after 'every' must be from 1 to %d", UINT8_MAX);
    call->pick = is_every                  ? PICK_EVERY
                 : word_is(word, "oldest") ? PICK_OLDEST
                 : word_is(word, "newest") ? PICK_NEWEST
                                           : PICK_ANY;
    call->stride = is_every ? (uint8_t)stride : 0;
    return true;
}

uint8_t group_named(struct reader *reader, struct word word, bool is_filled)
{
    size_t index = 0;
    if (word.length > MAX_NAME_LENGTH)
        read_fail(reader, "a name of more than %d characters", MAX_NAME_LENGTH);
    while (index < reader->group_count && !word_is(word, reader->groups[index].text))
        index++;
    if (index == MAX_GROUPS)
        read_fail(reader, "more than %d groups, which is the limit for a trace", MAX_GROUPS);
    struct group_name *group = &reader->groups[index];
    if (index == reader->group_count) {
        reader->group_count++;
        memcpy(group->text, word.text, (size_t)word.length);
        group->line = reader->line;
    }
    group->is_filled |= is_filled;
    return (uint8_t)(index + 1);
}

void check_loops_and_groups(struct reader *reader)
{
    if (reader->loop_depth > 0) {
        reader->line = reader->loops[reader->loop_depth - 1].line;
        read_fail(reader, "this loop has no '}'");
    }
    for (const struct group_name *g = reader->groups; g < reader->groups + reader->group_count; g++)
        if (!g->is_filled) {
            reader->line = g->line;
            read_fail(reader, "nothing joins the group '%s'; a line such as '%s += malloc 8' would",
                      g->text, g->text);
        }
}
