#include "trace/write.h"

#include <inttypes.h>

enum { LETTERS = 26, SMALL = 1 << 20 };

const char *block_name(uint32_t block, char name[BLOCK_NAME_SIZE])
{
    /* A precision of 0 prints nothing for the number 0. */
    snprintf(name, BLOCK_NAME_SIZE, "%c%.0" PRIu32, (char)('a' + block % LETTERS), block / LETTERS);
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

void write_call(FILE *out, const struct call *call, const char *name)
{
    if (call->thread != 0 || call->pause != 0 || call->op == OP_GOES_ON)
        fprintf(out, "thread %d: ", call->thread);
    if (has_trait(call->op, GIVES_BLOCK))
        fprintf(out, "%s = ", name);
    fputs(operations[call->op].word, out);
    FOR_EACH_OPERAND(operand, call->op) {
        struct operand_form form = form_of(*operand);
        uint64_t value = operand_of(*call, *operand);
        if (*operand == BLOCK) {
            fprintf(out, " %s", passes_null(call) ? "NULL" : name);
        } else if (!form.is_optional || value != form.usual) {
            fprintf(out, form.keyword != NULL ? " %s " : " ", form.keyword);
            write_number(out, value);
        }
    }
    if (call->pause != 0)
        fprintf(out, " pause %d", call->pause);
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
    char name[BLOCK_NAME_SIZE];
    write_environment(out, &trace->environment);
    FOR_EACH_CALL(call, trace) {
        write_call(out, call, block_name(call->block, name));
        putc('\n', out);
    }
}
