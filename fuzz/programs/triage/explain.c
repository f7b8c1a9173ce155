#include "programs/triage/explain.h"

#include "run/admit.h"
#include "trace/write.h"

#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdlib.h>

enum { MOST_STEPS = 1 << 15 };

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

static void end_text(struct json *out, const char *name, struct text *text)
{
    fclose(text->stream);
    json_text(out, name, text->bytes);
    free(text->bytes);
}

static void explain_entry(struct json *out, const struct journal *journal, size_t index,
                          const struct trace *trace)
{
    static const char *const events[] = {
        [MEMORY_GRANTED] = "granted", [MEMORY_RELEASED] = "released",
        [MEMORY_REFUSED] = "refused", [MEMORY_FOREIGN] = "foreign",
        [THREAD_STOPPED] = "stopped", [ENTRY_LOOP] = "loop",
        [ENTRY_STATE] = "state",      [STILL_GRANTED] = "still granted",
        [STILL_LIVE] = "still live",
    };
    const struct entry *entry = journal_at(journal, index);
    struct call made = entry->call, *call = &made;
    made.pause = pause_matters(journal, index) ? made.pause : 0;
    json_open(out, NULL, '{');
    json_text(out, "op",
              entry->type == ENTRY_CALL ? operations[call->op].word : events[entry->type]);
    if (entry->type == ENTRY_CALL) {
        char spare[BLOCK_NAME_SIZE];
        const char *name = entry->name != NULL ? entry->name : block_name(call->block, spare);
        struct text text;
        write_call(begin_text(&text), call, name);
        end_text(out, "text", &text);
        if (creates_block(call) || uses_block(call)) {
            json_number(out, "variable", call->block);
            json_number(out, "creates", creates_block(call));
            json_text(out, "name", name);
        }
    }
    if (entry->type == ENTRY_LOOP && entry->size < trace->length) {
        struct text text;
        write_statement(begin_text(&text), trace, entry->size);
        end_text(out, "text", &text);
    }
    if (entry->is_in_window)
        json_number(out, "in_loop", true);
    if (entry->returned)
        json_text(out, "where", entry->where);
    json_number(out, "number", entry->number);
    json_number(out, "address", entry->address);
    json_number(out, "size", entry->size);
    json_close(out, '}');
}

void explain_trace(struct json *out, const struct trace *trace)
{
    struct text text;
    write_trace(begin_text(&text), trace);
    end_text(out, "trace", &text);
}

void explain_run(struct json *out, const struct journal *journal, const struct trace *trace,
                 const struct finding *finding)
{
    struct environment environment = trace->environment;
    struct text text;
    admit_environment(&environment);
    write_environment(begin_text(&text), &environment);
    end_text(out, "environment", &text);

    size_t first = journal_first(journal), end = first;
    while (end < journal->count &&
           (finding == NULL || leads_up_to(journal, journal_at(journal, end), finding)))
        end++;
    json_open(out, "steps", '[');
    for (size_t i = end - first > MOST_STEPS ? end - MOST_STEPS : first; i < end; i++)
        explain_entry(out, journal, i, trace);
    json_close(out, ']');
}

/* The child had the same libraries at the same addresses. The module "" is this program. */
static void explain_frames(struct json *out, const struct finding *finding)
{
    json_open(out, "frames", '[');
    for (size_t i = 0; i < finding->frame_count; i++) {
        Dl_info unused;
        struct link_map *module = NULL;
        uintptr_t address = (uintptr_t)finding->frames[i];
        if (dladdr1(finding->frames[i], &unused, (void **)&module, RTLD_DL_LINKMAP) == 0)
            module = NULL;
        /* All but the faulting instruction are return addresses, which follow the call. */
        bool is_exact = address == finding->site && finding->context.interrupted;
        json_open(out, NULL, '{');
        json_text(out, "module", module == NULL ? "" : module->l_name);
        json_number(out, "offset", module == NULL ? 0 : address - module->l_addr - !is_exact);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void explain_finding(struct json *out, const struct trial *trial, const struct trace *trace,
                     const struct finding *finding, struct reruns *reruns)
{
    const struct rule_row *rule = &rules[finding->rule];
    json_text(out, "kind", kind_names[rule->kind]);
    json_text(out, "rule", rule->name);
    json_text(out, "headline", finding_headline(finding));
    json_text(out, "remark", finding->remark);
    json_number(out, "site", finding->site);
    json_text(out, "file", finding->file);
    json_number(out, "line", finding->line);
    json_number(out, "counts", rule_counts(finding->rule));
    json_number(out, "fatal", rule->severity == FATAL);
    json_number(out, "call", finding->context.phase == REPEATING ? 0 : finding->context.number);
    json_pair(out, "bad", finding->bad.start, finding->bad.size);
    explain_needs(out, trial, trace, finding, reruns);
    explain_frames(out, finding);
    explain_run(out, trial->journal, trace, finding);
}
