#include "programs/triage/repro_write.h"

#include "target/target.h"
#include "trace/loops.h"
#include "trace/write.h"

#include <ctype.h>
#include <inttypes.h>

enum { INDENT = 4 };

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

static void write_operand(FILE *out, const struct call *call, enum operand operand)
{
    static const char *const picks[] = {"any_of(", "oldest_of(", "newest_of(", "every("};
    char name[BLOCK_NAME_SIZE];
    if (operand == BLOCK && (passes_null(call) || call->group == 0)) {
        fputs(passes_null(call) ? "NO_BLOCK" : default_name(call, name), out);
    } else if (operand == BLOCK) {
        fprintf(out, "%s%.0d%sGROUP(%d))", picks[call->pick], call->stride,
                call->stride != 0 ? ", " : "", call->group);
    } else if (operand == SIZE && call->size_spread != 0) {
        fputs("between(", out);
        write_number(out, call->size);
        fputs(", ", out);
        write_number(out, call->size + call->size_spread);
        putc(')', out);
    } else {
        write_number(out, operand_of(*call, operand));
    }
}

static void write_function_call(FILE *out, const struct call *call)
{
    char name[BLOCK_NAME_SIZE];
    if (fills_group(call))
        fprintf(out, "ADD_TO(GROUP(%d), ", call->group);
    else if (has_trait(call->op, GIVES_BLOCK) && call->group == 0)
        fprintf(out, "%s%s = ", creates_block(call) ? "block " : "", default_name(call, name));
    fprintf(out, "%s%s(", has_trait(call->op, IS_CALL) ? "checked_" : "",
            operations[call->op].name);
    FOR_EACH_OPERAND(operand, call->op) {
        fputs(operand == operations[call->op].operands ? "" : ", ", out);
        write_operand(out, call, *operand);
    }
    fputs(fills_group(call) ? "));" : ");", out);
}

static void write_schedule(FILE *out, const struct call *call, int indent, int *thread)
{
    if (call->thread_spread != 0)
        fprintf(out, "%*son_threads(%d, %d);\n", indent, "", call->thread,
                call->thread + call->thread_spread);
    else if (has_threads() && call->thread != *thread)
        fprintf(out, "%*son_thread(%d);\n", indent, "", call->thread);
    *thread = call->thread_spread != 0 ? -1 : call->thread;
    if (call->pause != 0)
        fprintf(out, "%*spause_at(%d);\n", indent, "", call->pause);
}

void write_repro(FILE *out, const struct trace *trace, const struct finding *finding)
{
    enum kind kind = rules[finding->rule].kind;
    bool is_plain = is_plain_trace(trace);
    size_t number = 0;
    int thread = -1, indent = INDENT;
    fprintf(out,
            "/* %s: %s.\n   `make` builds this with the allocator's sources as they are now, and "
            "runs it. */\n",
            kind_names[kind], finding_headline(finding));
    fputs("#include \"harness/programs/repro/repro.h\"\n\nint main(void)\n{\n", out);
    write_begin(out, &trace->environment, finding->rule);
    FOR_EACH_CALL(call, trace) {
        number += has_trait(call->op, IS_CALL);
        bool at_fault = is_plain ? has_trait(call->op, IS_CALL) && number == finding->context.number
                                 : call == trace->calls + finding->position.statement;
        if (call->op == OP_LOOP) {
            fprintf(out, "%*sTIMES(%" PRIu64 ")", indent, "", call->size);
            indent += INDENT;
        } else if (call->op == OP_END) {
            fprintf(out, "%*sEND", indent -= INDENT, "");
        } else {
            write_schedule(out, call, indent, &thread);
            fprintf(out, "%*s", indent, "");
            write_function_call(out, call);
        }
        fputs(at_fault && finding->context.phase != REPEATING ? " /* here */\n" : "\n", out);
    }
    fputs("\n    return finish();\n}\n", out);
}
