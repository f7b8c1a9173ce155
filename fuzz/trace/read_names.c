/* Turns the file's names for blocks into the trace's variables. */
#include "trace/reader.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MANY_SPARE_VARIABLES = 256, FIRST_BUCKETS = 64 };

struct name {
    struct name *next;
    uint32_t hash;
    uint32_t variable;
    uint32_t line;      /* where `holds` last changed */
    uint32_t free_alls; /* how many had been read by then */
    uint8_t holds;
    char text[];
};

static void *or_exit(void *memory)
{
    if (memory == NULL)
        err(2, "reading a trace");
    return memory;
}

/* FNV-1a, blind to capitals. */
static uint32_t hash_of(struct word word)
{
    uint32_t hash = 2166136261U;
    for (int i = 0; i < word.length; i++)
        hash = (hash ^ (uint8_t)(word.text[i] | 0x20)) * 16777619U;
    return hash ^ hash >> 15;
}

/* A name without a block serves only a better message, so a long trace does not keep it. */
static bool is_worth_keeping(const struct names *names, const struct name *name)
{
    return !names->is_long || name->holds == HOLDS_BLOCK || name->holds == HOLDS_NULL;
}

static void rebuild_table(struct names *names, size_t count)
{
    struct name **buckets = or_exit(calloc(count, sizeof(struct name *)));
    for (size_t i = 0; i < names->bucket_count; i++)
        for (struct name *name = names->buckets[i], *next; name != NULL; name = next) {
            next = name->next;
            if (is_worth_keeping(names, name)) {
                name->next = buckets[name->hash & (count - 1)];
                buckets[name->hash & (count - 1)] = name;
            } else {
                names->count--;
                free(name);
            }
        }
    free(names->buckets);
    names->buckets = buckets;
    names->bucket_count = count;
}

/* The link that points to the name, or the NULL one where it would go. */
static struct name **find(struct names *names, struct word word)
{
    if (2 * names->count >= names->bucket_count)
        rebuild_table(names, names->bucket_count == 0 ? FIRST_BUCKETS : 4 * names->bucket_count);
    uint32_t hash = hash_of(word);
    struct name **link = &names->buckets[hash & (names->bucket_count - 1)];
    while (*link != NULL && ((*link)->hash != hash || !word_is(word, (*link)->text)))
        link = &(*link)->next;

    struct name *name = *link;
    if (name != NULL && name->holds == HOLDS_BLOCK && name->free_alls != names->free_alls) {
        name->holds = HOLDS_FREED;
        name->line = names->free_all_line;
    }
    return link;
}

enum holding name_holds(struct reader *reader, struct word word)
{
    const struct name *name = *find(&reader->names, word);
    return name == NULL ? HOLDS_UNKNOWN : name->holds;
}

static void assign(struct reader *reader, struct word word, enum holding holds, uint32_t variable)
{
    if (word.length > MAX_NAME_LENGTH)
        read_fail(reader, "a name of more than %d characters", MAX_NAME_LENGTH);
    struct name **link = find(&reader->names, word), *name = *link;
    if (name == NULL) {
        name = *link = or_exit(malloc(sizeof *name + word.length + 1));
        name->next = NULL;
        name->hash = hash_of(word);
        name->text[word.length] = '\0';
        reader->names.count++;
    } else if (name->holds == HOLDS_BLOCK && memcmp(name->text, word.text, word.length) != 0) {
        read_fail(reader, "'%.*s' and '%s' (line %u) differ only in capitals; rename one",
                  QUOTED(word), name->text, name->line);
    }
    memcpy(name->text, word.text, word.length);
    name->holds = holds;
    name->variable = variable;
    name->line = reader->line;
    name->free_alls = reader->names.free_alls;
}

void name_set_null(struct reader *reader, struct word word)
{
    assign(reader, word, HOLDS_NULL, 0);
}

static void vacate(struct reader *reader, struct name **link, enum holding holds)
{
    struct name *name = *link;
    name->holds = holds;
    name->line = reader->line;
    if (!is_worth_keeping(&reader->names, name)) {
        *link = name->next;
        reader->names.count--;
        free(name);
    }
}

static _Noreturn void fail_no_block(struct reader *reader, const struct name *name,
                                    struct word word)
{
    const char *prefix = reader->names.shown_prefix;
    if (name == NULL)
        read_fail(reader, "'%s%.*s' was never allocated%s", prefix, QUOTED(word),
                  reader->names.is_long ? ", or is already freed" : "");
    if (name->holds == HOLDS_MOVED)
        read_fail(reader, "the realloc on line %u gave the block of '%s%.*s' another name",
                  name->line, prefix, QUOTED(word));
    read_fail(reader, "'%s%.*s' was already freed on line %u", prefix, QUOTED(word), name->line);
}

/* A variable that passed to another thread would order two calls that the file leaves unordered.
   So it does only when many lie idle, as they do between a producer and a consumer. */
static uint32_t take_variable(struct names *names, unsigned thread)
{
    while (names->spare[thread] == 0 && names->spare_count > MANY_SPARE_VARIABLES)
        thread = (thread + 1) % MAX_THREADS;
    if (names->spare[thread] == 0)
        return names->variables++;
    uint32_t variable = names->spare[thread] - 1;
    names->spare[thread] = names->below[variable];
    names->spare_count--;
    return variable;
}

static void spare_variable(struct names *names, unsigned thread, uint32_t variable)
{
    if (variable >= names->below_capacity) {
        names->below_capacity = 2 * (size_t)names->variables;
        names->below = or_exit(reallocarray(names->below, names->below_capacity, sizeof variable));
    }
    names->below[variable] = names->spare[thread];
    names->spare[thread] = variable + 1;
    names->spare_count++;
}

static void free_every_name(struct names *names, uint32_t line)
{
    memset(names->spare, 0, sizeof names->spare);
    names->spare_count = names->variables = 0;
    names->free_alls++;
    names->free_all_line = line;
}

static void become_long(struct names *names, struct trace *trace)
{
    for (size_t i = 0; trace->names != NULL && i < trace->length; i++)
        free(trace->names[i]);
    free(trace->names);
    trace->names = NULL;
    names->is_long = true;
    rebuild_table(names, FIRST_BUCKETS); /* drops the names without a block, */
    size_t count = FIRST_BUCKETS;
    while (count <= 2 * names->count)
        count *= 2;
    rebuild_table(names, count); /* and what is left may well fit in the cache */
}

/* Records the name for the call that is about to be appended. */
static void keep_shown_name(struct names *names, struct trace *trace, struct word word)
{
    if (trace->length == MAX_NAMED_CALLS)
        become_long(names, trace);
    if (names->shown_prefix == NULL || names->is_long)
        return;
    if (trace->names == NULL || trace->length == names->shown_capacity) {
        names->shown_capacity = 2 * trace->length + 16;
        trace->names = or_exit(reallocarray(trace->names, names->shown_capacity, sizeof(char *)));
    }
    char **shown = &trace->names[trace->length];
    *shown = NULL;
    if (word.length > 0 && asprintf(shown, "%s%.*s", names->shown_prefix, QUOTED(word)) < 0)
        or_exit(NULL);
}

void add_call(struct reader *reader, struct call call, struct word result, struct word argument)
{
    struct names *names = &reader->names;
    if (reader->trace->length == MAX_LINES)
        read_fail(reader, "more than %d calls, which is the limit for a trace", MAX_LINES);

    if (uses_block(&call)) {
        struct name **link = find(names, argument);
        if (call.op == OP_REALLOC && result.length == 0)
            result = argument;
        if (*link != NULL && (*link)->holds == HOLDS_NULL) {
            call.extra = FROM_NULL;
        } else if (*link != NULL && (*link)->holds == HOLDS_BLOCK) {
            call.block = (*link)->variable;
            vacate(reader, link, call.op == OP_FREE ? HOLDS_FREED : HOLDS_MOVED);
            if (call.op == OP_FREE)
                spare_variable(names, call.thread, call.block);
        } else {
            fail_no_block(reader, *link, argument);
        }
    }
    if (creates_block(&call))
        call.block = take_variable(names, call.thread);
    if (result.length > 0)
        assign(reader, result, HOLDS_BLOCK, call.block);
    if (call.op == OP_FREE_ALL)
        free_every_name(names, reader->line);

    keep_shown_name(names, reader->trace,
                    call.op == OP_FREE && uses_block(&call) ? argument : result);
    trace_append(reader->trace, call);
}

void names_destroy(struct names *names)
{
    for (size_t i = 0; i < names->bucket_count; i++)
        for (struct name *name = names->buckets[i], *next; name != NULL; name = next) {
            next = name->next;
            free(name);
        }
    free(names->buckets);
    free(names->below);
}
