#include "programs/triage/repro_write.h"

#include "target/target.h"
#include "trace/write.h"

#include <ctype.h>

static void write_begin(FILE *out, const struct environment *environment, enum rule rule)
{
    const char *separator = "";
    fputs("    begin(RULE_", out);
    for (const char *c = rules[rule].name; *c != '\0'; c++)
        putc(*c == '-' ? '_' : toupper(*c), out);
    fputs(", (struct environment){", out);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (environment->values[i] == 0 ||
            (settings[i].form == AS_ARGUMENT && !environment->values[i - 1]))
            continue;
        fprintf(out, "%s.%s = ", separator, settings[i].member);
        write_number(out, environment->values[i]);
        separator = ", ";
    }
    fputs(*separator == '\0' ? "0});\n\n" : "});\n\n", out);
}

static void write_statement(FILE *out, const struct call *call)
{
    char spare[BLOCK_NAME_SIZE];
    const char *name = block_name(call->block, spare);
    fputs("    ", out);
    if (has_trait(call->op, GIVES_BLOCK))
        fprintf(out, "%s%s = ", creates_block(call) ? "block " : "", name);
    fprintf(out, "%s%s(", has_trait(call->op, IS_CALL) ? "checked_" : "",
            operations[call->op].name);
    FOR_EACH_OPERAND(operand, call->op) {
        fputs(operand == operations[call->op].operands ? "" : ", ", out);
        if (*operand == BLOCK)
            fputs(passes_null(call) ? "NO_BLOCK" : name, out);
        else
            write_number(out, operand_of(*call, *operand));
    }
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
    fputs("#include \"harness/programs/repro/repro.h\"\n\nint main(void)\n{\n", out);
    write_begin(out, &trace->environment, finding->rule);
    for (const struct call *call = trace->calls; call < trace->calls + trace->length; call++) {
        if (has_threads() && call->thread != thread)
            fprintf(out, "    on_thread(%d);\n", thread = call->thread);
        if (call->pause != 0)
            fprintf(out, "    pause_at(%d);\n", call->pause);
        write_statement(out, call);
        number += has_trait(call->op, IS_CALL);
        bool at_fault = has_trait(call->op, IS_CALL) && number == finding->context.number;
        fputs(at_fault ? " /* here */\n" : "\n", out);
    }
    fputs("\n    return finish();\n}\n", out);
}
