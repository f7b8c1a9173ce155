#include "triage/repro_write.h"

#include "target/target.h"
#include "trace/write.h"

#include <ctype.h>

static void write_field(FILE *out, const char *name, uint64_t value, const char **separator)
{
    if (value == 0)
        return;
    fprintf(out, "%s.%s = ", *separator, name);
    write_number(out, value);
    *separator = ", ";
}

static void write_begin(FILE *out, const struct environment *environment, enum kind kind)
{
    const char *separator = "";
    fputs("    begin(KIND_", out);
    for (const char *c = kind_names[kind]; *c != '\0'; c++)
        putc(*c == '-' ? '_' : toupper(*c), out);
    fputs(", (struct environment){", out);
#define FIELD(name) write_field(out, #name, environment->name, &separator)
    FIELD(pool_size);
    FIELD(pool_offset);
    FIELD(break_offset);
    FIELD(limit);
    FIELD(dirt);
    FIELD(plain_contents);
    if (environment->plain_contents)
        FIELD(contents);
    FIELD(spare_slack);
    FIELD(choice);
    FIELD(repeat);
#undef FIELD
    fputs(*separator == '\0' ? "0});\n\n" : "});\n\n", out);
}

static void write_pair(FILE *out, uint64_t first, uint64_t second)
{
    write_number(out, first);
    fputs(", ", out);
    write_number(out, second);
}

static void write_statement(FILE *out, const struct call *call)
{
    char spare[BLOCK_NAME_SIZE];
    const char *name = block_name(call->block, spare);
    fputs("    ", out);
    if (call->op < OP_FREE)
        fprintf(out, "%s%s = ", creates_block(call) ? "block " : "", name);
    fprintf(out, "%s%s(", is_allocator_call(call->op) ? "checked_" : "", op_name(call->op));
    if (call->op == OP_REALLOC || call->op == OP_FREE)
        fprintf(out, "%s%s", passes_null(call) ? "NO_BLOCK" : name,
                call->op == OP_FREE ? "" : ", ");
    if (call->op == OP_MALLOC || call->op == OP_REALLOC)
        write_number(out, call->size);
    else if (call->op < OP_REALLOC)
        write_pair(out, call->extra, call->size);
    else if (call->op >= OP_REGION)
        write_pair(out, call->size, call->extra);
    fputs(");", out);
}

void write_repro(FILE *out, const struct trace *trace, const struct finding *finding)
{
    enum kind kind = rules[finding->rule].kind;
    size_t number = 0;
    int thread = -1;
    fprintf(out,
            "/* %s: %s.\n   `make` builds this with the allocator's sources as they are now, and "
            "runs it. */\n",
            kind_names[kind], finding_headline(finding));
    fputs("#include \"harness/repro/repro.h\"\n\nint main(void)\n{\n", out);
    write_begin(out, &trace->environment, kind);
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        if (profile.threads > 1 && call->thread != thread)
            fprintf(out, "    on_thread(%d);\n", thread = call->thread);
        write_statement(out, call);
        number += is_allocator_call(call->op);
        bool at_fault = is_allocator_call(call->op) && number == finding->context.number;
        fputs(at_fault && profile.threads <= 1 ? " /* here */\n" : "\n", out);
    }
    fputs("\n    return finish();\n}\n", out);
}
