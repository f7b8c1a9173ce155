#include "trace/write.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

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

static void write_after(FILE *out, const char *before, uint64_t number)
{
    fputs(before, out);
    write_number(out, number);
}

void write_call(FILE *out, const struct call *call, const char *name)
{
    if (call->thread != 0)
        fprintf(out, "thread %d: ", call->thread);
    if (creates_block(call) || call->op == OP_REALLOC)
        fprintf(out, "%s = ", name);
    fputs(op_name(call->op), out);

    if (call->op == OP_REALLOC || call->op == OP_FREE)
        fprintf(out, " %s", passes_null(call) ? "NULL" : name);
    if (call->op == OP_CALLOC || is_aligned_call(call->op))
        write_after(out, " ", call->extra);

    bool has_size = call->op != OP_FREE && call->op != OP_TRIM && call->op != OP_LARGEST &&
                    call->op != OP_FREE_ALL && (call->op != OP_REFUSE || call->size != 1);
    if (has_size)
        write_after(out, " ", call->size);

    if (call->extra != 0 && call->op == OP_REGION)
        write_after(out, " offset ", call->extra);
    if (call->extra != 0 && (call->op == OP_REFUSE || call->op == OP_JUMP))
        write_after(out, " after ", call->extra);
    if (call->extra != 0 && call->op == OP_FREE_ALL)
        write_after(out, " ", call->extra);
}

void write_environment(FILE *out, const struct environment *environment)
{
    if (environment->pool_size != 0 || environment->pool_offset != 0) {
        write_after(out, "pool ", environment->pool_size);
        if (environment->pool_offset != 0)
            write_after(out, " offset ", environment->pool_offset);
        fputc('\n', out);
    }
    if (environment->limit != 0) {
        write_after(out, "limit ", environment->limit);
        fputc('\n', out);
    }
    if (environment->break_offset != 0)
        fprintf(out, "break %d\n", environment->break_offset);
    if (environment->dirt != 0)
        fprintf(out, "dirt 0x%02x\n", environment->dirt);
    if (environment->plain_contents)
        fprintf(out, "contents 0x%02x\n", environment->contents);
    if (environment->choice != 0)
        fprintf(out, "choice %d\n", environment->choice);
    if (environment->spare_slack)
        fputs("spare-slack\n", out);
    if (environment->repeat)
        fputs("repeat\n", out);
}

/* A raw input may use a variable that holds no block, which is an error as text. Such a call is
   written as it runs: a free is left out, and a realloc starts from NULL. */
void write_trace(FILE *out, const struct trace *trace)
{
    /* A variable holds a block if its entry is the current era, which each free-all ends. */
    uint32_t era = 1, *filled_in = calloc(trace->blocks + (size_t)1, sizeof *filled_in);
    if (filled_in == NULL)
        err(2, "writing a trace");

    write_environment(out, &trace->environment);
    for (size_t i = 0; i < trace->length; i++) {
        struct call call = trace->calls[i];
        if (uses_block(&call) && filled_in[call.block] != era) {
            if (call.op == OP_FREE)
                continue;
            call.extra = FROM_NULL;
        }
        if (creates_block(&call))
            filled_in[call.block] = era;
        else if (call.op == OP_FREE && uses_block(&call))
            filled_in[call.block] = 0;
        era += call.op == OP_FREE_ALL;

        char name[BLOCK_NAME_SIZE];
        write_call(out, &call, block_name(call.block, name));
        fputc('\n', out);
    }
    free(filled_in);
}
