#include "trace/write.h"

#include "trace/loops.h"

#include <inttypes.h>

enum { LETTERS = 26, SMALL = 1 << 20, MOST_ON_ONE_LINE = 2, INDENT = 4 };

const char *block_name(uint32_t block, char name[BLOCK_NAME_SIZE])
{
    /* A precision of 0 prints nothing for the number 0. */
    snprintf(name, BLOCK_NAME_SIZE, "%c%.0" PRIu32, (char)('a' + block % LETTERS), block / LETTERS);
    return name;
}

const char *default_name(const struct call *call, char name[BLOCK_NAME_SIZE])
{
    if (call->group == 0)
        return block_name(call->block, name);
    snprintf(name, BLOCK_NAME_SIZE, "group%d", call->group);
    return name;
}

void write_number(FILE *out, uint64_t number)
{
    if (number < SMALL)
        fprintf(out, "%" PRIu64, number);
    else if (number == UINT64_MAX)
        fputs("SIZE_MAX", out);
    else if (UINT64_MAX - number < SMALL)
        fprintf(out, "SIZE_MAX-%" PRIu64, UINT64_MAX - number);
    else
        fprintf(out, "0x%" PRIx64, number);
}

static void write_block(FILE *out, const struct call *call, const char *name)
{
    static const char *const picks[] = {"any", "oldest", "newest", "all"};
    if (call->group == 0)
        fprintf(out, " %s", passes_null(call) ? "NULL" : name);
    else if (passes_null(call))
        fputs(" NULL", out);
    else if (call->stride > 1)
        fprintf(out, " every %d of %s", call->stride, name);
    else
        fprintf(out, " %s of %s", picks[call->pick], name);
}

void write_call(FILE *out, const struct call *call, const char *name)
{
    if (call->thread_spread != 0)
        fprintf(out, "thread %d..%d: ", call->thread, call->thread + call->thread_spread);
    else if (call->thread != 0 || call->pause != 0 || call->op == OP_GOES_ON)
        fprintf(out, "thread %d: ", call->thread);
    if (fills_group(call))
        fprintf(out, "%s += ", name);
    else if (has_trait(call->op, GIVES_BLOCK) && call->group == 0)
        fprintf(out, "%s = ", name);
    fputs(operations[call->op].word, out);
    FOR_EACH_OPERAND(operand, call->op) {
        struct operand_form form = form_of(*operand);
        uint64_t value = operand_of(*call, *operand);
        if (*operand == BLOCK) {
            write_block(out, call, name);
        } else if (!form.is_optional || value != form.usual) {
            fprintf(out, form.keyword != NULL ? " %s " : " ", form.keyword);
            write_number(out, value);
        }
        if (*operand == SIZE && call->size_spread != 0) {
            fputs("..", out);
            write_number(out, value + call->size_spread);
        }
    }
    if (call->pause != 0)
        fprintf(out, " pause %d", call->pause);
}

static size_t write_indented(FILE *out, const struct trace *trace, size_t index, int indent)
{
    const struct call *call = &trace->calls[index];
    char spare[BLOCK_NAME_SIZE];
    if (call->op != OP_LOOP) {
        const char *name = name_at(trace, index);
        write_call(out, call, name != NULL ? name : default_name(call, spare));
        return index + 1;
    }
    size_t end = end_of_statement(trace, index), first = index + 1;
    size_t last = end - (trace->calls[end - 1].op == OP_END);
    bool is_short = first < last && last - first <= MOST_ON_ONE_LINE && call[1].op != OP_LOOP;
    fprintf(out, "%" PRIu64 " times%s", call->size, is_short ? ":" : " {");
    for (size_t i = first; i < last; i = write_indented(out, trace, i, indent + INDENT))
        if (is_short)
            fputs(i == first ? " " : "; ", out);
        else
            fprintf(out, "\n%*s", indent + INDENT, "");
    if (!is_short)
        fprintf(out, "\n%*s}", indent, "");
    return end;
}

size_t write_statement(FILE *out, const struct trace *trace, size_t index)
{
    return write_indented(out, trace, index, 0);
}

static void write_setting(FILE *out, const struct setting_row *row, uint64_t value)
{
    fprintf(out, "%s%s", row->form == AS_SUFFIX ? " " : "", row->word);
    if (row->form == AS_BYTE || row->form == AS_ARGUMENT) {
        fprintf(out, " 0x%02x", (unsigned)value);
    } else if (row->form != AS_FLAG) {
        putc(' ', out);
        write_number(out, value);
    }
}

void write_environment(FILE *out, const struct environment *environment)
{
    const uint64_t *values = environment->values;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        enum setting_form next = i + 1 < SETTING_COUNT ? settings[i + 1].form : AS_FLAG;
        bool has_more = next == AS_SUFFIX ? values[i + 1] != 0 : next == AS_ARGUMENT && values[i];
        if (values[i] != 0 || has_more) {
            write_setting(out, &settings[i], values[i]);
            if (has_more)
                write_setting(out, &settings[i + 1], values[i + 1]);
            putc('\n', out);
        }
        i += next == AS_SUFFIX || next == AS_ARGUMENT;
    }
}

void write_trace(FILE *out, const struct trace *trace)
{
    struct trace nameless = *trace; /* a user's names may stand for different variables */
    nameless.names = NULL;
    write_environment(out, &trace->environment);
    for (size_t i = 0; i < trace->length; putc('\n', out))
        i = write_statement(out, &nameless, i);
}
