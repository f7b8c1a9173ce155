#include "triage/explain.h"

#include "run/admit.h"
#include "target/target.h"
#include "trace/write.h"

#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>

enum { EVEN = 16, ORDINARY_POOL = 4096, MOST_STEPS = 1 << 15 };

static void write_member(FILE *out, const char *name, const char *text)
{
    fprintf(out, "\"%s\": ", name);
    write_json_text(out, text);
    fputs(", ", out);
}

struct text {
    char *bytes;
    size_t size;
    FILE *stream;
};

static FILE *begin_text(struct text *text)
{
    text->stream = open_memstream(&text->bytes, &text->size);
    if (text->stream == NULL)
        err(2, "explaining");
    return text->stream;
}

static void end_text(FILE *out, const char *name, struct text *text)
{
    fclose(text->stream);
    write_member(out, name, text->bytes);
    free(text->bytes);
}

static void explain_entry(FILE *out, const struct entry *entry)
{
    static const char *const events[] = {
        [MEMORY_GRANTED] = "granted",
        [MEMORY_RELEASED] = "released",
        [MEMORY_REFUSED] = "refused",
        [MEMORY_FOREIGN] = "foreign",
    };
    const struct call *call = &entry->call;
    putc('{', out);
    write_member(out, "op", entry->type == ENTRY_CALL ? op_name(call->op) : events[entry->type]);
    if (entry->type == ENTRY_CALL) {
        char spare[BLOCK_NAME_SIZE];
        const char *name = entry->name != NULL ? entry->name : block_name(call->block, spare);
        struct text text;
        write_call(begin_text(&text), call, name);
        end_text(out, "text", &text);
        if (creates_block(call) || uses_block(call))
            fprintf(out, "\"variable\": %" PRIu32 ", \"creates\": %d, ", call->block,
                    creates_block(call));
        if (creates_block(call) || uses_block(call))
            write_member(out, "name", name);
    }
    if (entry->returned)
        write_member(out, "where", entry->where);
    fprintf(out, "\"number\": %zu, \"address\": %" PRIuPTR ", \"size\": %zu}", entry->number,
            entry->address, entry->size);
}

void explain_run(FILE *out, const struct trace *trace, const struct finding *finding)
{
    struct environment environment = trace->environment;
    struct text text;
    admit_environment(&environment);
    write_environment(begin_text(&text), &environment);
    end_text(out, "environment", &text);

    const struct journal *record = recorded();
    const char *separator = "";
    size_t first = journal_first(record), end = first;
    while (end < record->count &&
           (finding == NULL || leads_up_to(journal_at(record, end), finding)))
        end++;
    fputs("\"steps\": [", out);
    for (size_t i = end - first > MOST_STEPS ? end - MOST_STEPS : first; i < end; i++) {
        fputs(separator, out);
        explain_entry(out, journal_at(record, i));
        separator = ", ";
    }
    putc(']', out);
}

static unsigned stimuli_of(const struct entry *entry)
{
    const struct call *call = &entry->call;
    if (entry->type != ENTRY_CALL)
        return entry->type == MEMORY_REFUSED ? STIMULUS_REFUSAL : 0;
    if (call->op == OP_JUMP)
        return STIMULUS_JUMP | (call->size % EVEN != 0 ? STIMULUS_ODD_BREAK : 0);
    return stimuli_of_call(call);
}

/* What the trace does that a platform, or the target's documentation, may rule out. */
static void explain_needs(FILE *out, const struct trace *trace, const struct finding *finding)
{
    static const char *const words[] = {"jump", "odd-break", "refusal", "huge",
                                        "zero", "null",      "dirt"};
    struct environment environment = trace->environment;
    const struct journal *record = recorded();
    admit_environment(&environment);
    unsigned stimuli = (environment.break_offset % EVEN != 0 ? STIMULUS_ODD_BREAK : 0) |
                       (environment.pool_size > HUGE_SIZE ? STIMULUS_HUGE : 0) |
                       (environment.dirt != 0 ? STIMULUS_DIRT : 0);
    for (size_t i = journal_first(record); i < record->count; i++)
        if (leads_up_to(journal_at(record, i), finding))
            stimuli |= stimuli_of(journal_at(record, i));
    fputs("\"needs\": \"", out);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (stimuli >> i & 1)
            fprintf(out, "%s ", words[i]);
    if (environment.pool_offset != 0)
        fputs("pool-address ", out);
    if (environment.pool_size != 0 &&
        (environment.pool_size < ORDINARY_POOL || environment.pool_size > HUGE_SIZE))
        fputs("pool-size ", out);
    fputs("\", ", out);
}

/* The child had the same libraries at the same addresses. The module "" is this program. */
static void explain_frames(FILE *out, const struct finding *finding)
{
    fputs("\"frames\": [", out);
    for (size_t i = 0; i < finding->frame_count; i++) {
        Dl_info unused;
        struct link_map *module = NULL;
        uintptr_t address = (uintptr_t)finding->frames[i];
        if (dladdr1(finding->frames[i], &unused, (void **)&module, RTLD_DL_LINKMAP) == 0)
            module = NULL;
        /* All but the faulting instruction are return addresses, which follow the call. */
        bool is_exact = address == finding->site && finding->context.interrupted;
        fputs(i == 0 ? "{" : ", {", out);
        write_member(out, "module", module == NULL ? "" : module->l_name);
        fprintf(out, "\"offset\": %" PRIuPTR "}",
                module == NULL ? 0 : address - module->l_addr - !is_exact);
    }
    fputs("], ", out);
}

void explain_finding(FILE *out, const struct trace *trace, const struct finding *finding)
{
    const struct rule_text *rule = &rules[finding->rule];
    write_member(out, "kind", kind_names[rule->kind]);
    write_member(out, "rule", rule->name);
    write_member(out, "headline", finding_headline(finding));
    write_member(out, "remark", finding->remark);
    write_member(out, "file", finding->file);
    fprintf(out,
            "\"line\": %u, \"counts\": %d, \"fatal\": %d, \"call\": %zu, \"bad\": [%" PRIuPTR
            ", %zu], ",
            finding->line, rule_counts(finding->rule), rule->severity == FATAL,
            finding->context.phase == REPEATING ? 0 : finding->context.number, finding->bad.start,
            finding->bad.size);
    explain_needs(out, trace, finding);
    explain_frames(out, finding);
    explain_run(out, trace, finding);
}
