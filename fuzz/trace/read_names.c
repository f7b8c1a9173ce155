/* Turns the file's names for blocks into the trace's variables. */
#include "trace/reader.h"

#include "base/array.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MANY_SPARE_VARIABLES = 256, FIRST_CAPACITY = 1024, SHORT_NAME = 15 };
#define NO_VARIABLE UINT32_MAX

/* A place in an open-addressed table. A short name is stored in place, which saves a malloc. */
struct name {
    union {
        char text[SHORT_NAME + 1];
        char *long_text;
    };
    uint32_t hash;
    uint32_t variable;
    uint32_t line;        /* where `holds` last changed */
    uint32_t assigned_at; /* the length of the trace then */
    uint32_t needed_by;   /* 1 plus the index of a loop whose next pass uses this variable again */
    uint8_t holds;
    uint8_t length; /* 0 in an empty place */
};

static void *or_exit(void *memory)
{
    if (memory == NULL)
        err(2, "reading a trace");
    return memory;
}

static char *text_of(struct name *name)
{
    return name->length > SHORT_NAME ? name->long_text : name->text;
}

static void clear_name(struct name *name)
{
    if (name->length > SHORT_NAME)
        free(name->long_text);
    name->length = 0;
}

/* FNV-1a, blind to capitals. */
static uint32_t hash_of(struct word word)
{
    uint32_t hash = 2166136261U;
    for (int i = 0; i < word.length; i++)
        hash = (hash ^ ((uint8_t)word.text[i] | 0x20)) * 16777619U;
    return hash ^ hash >> 15;
}

static void apply_free_all(const struct names *names, struct name *name)
{
    if (name->holds == HOLDS_BLOCK && name->assigned_at < names->freed_before) {
        name->holds = HOLDS_FREED;
        name->line = names->free_all_line;
    }
}

/* Leaves it at most half full. A name without a block serves only a better message, so a long trace
   does not keep it. */
static void rebuild_table(struct names *names)
{
    struct name *old = names->table, *end = old == NULL ? NULL : old + names->capacity;
    for (struct name *name = old; name != end; name++) {
        apply_free_all(names, name);
        if (names->is_long && name->length != 0 && name->holds != HOLDS_BLOCK &&
            name->holds != HOLDS_NULL) {
            clear_name(name);
            names->count--;
        }
    }
    for (names->capacity = FIRST_CAPACITY; names->capacity < 2 * names->count;)
        names->capacity *= 2;
    names->table = grow_array(NULL, 0, names->capacity, sizeof *old);
    for (const struct name *name = old; name != end; name++) {
        size_t place = name->hash;
        while (name->length != 0 && names->table[place &= names->capacity - 1].length != 0)
            place++;
        if (name->length != 0)
            names->table[place] = *name;
    }
    free(old);
}

/* The name, or the empty place where it would go. Valid until the next search. */
static struct name *find(struct names *names, struct word word)
{
    if (3 * names->count >= 2 * names->capacity)
        rebuild_table(names);
    uint32_t hash = hash_of(word);
    for (size_t place = hash;; place++) {
        struct name *name = &names->table[place & (names->capacity - 1)];
        if (name->length == 0 || (name->hash == hash && word_is(word, text_of(name)))) {
            name->hash = hash;
            apply_free_all(names, name);
            return name;
        }
    }
}

enum holding name_holds(struct reader *reader, struct word word)
{
    return find(&reader->names, word)->holds;
}

static bool is_needed_by_a_loop(const struct reader *reader, const struct name *name)
{
    for (size_t depth = 0; depth < reader->loop_depth; depth++)
        if (reader->loops[depth].index + 1 == name->needed_by)
            return true;
    return false;
}

/* The outermost loop that began after the assignment comes back to this use. */
static void note_use_in_loops(const struct reader *reader, struct name *name)
{
    for (size_t depth = 0; depth < reader->loop_depth; depth++)
        if (reader->loops[depth].index >= name->assigned_at && !is_needed_by_a_loop(reader, name))
            name->needed_by = (uint32_t)reader->loops[depth].index + 1;
}

static void assign(struct reader *reader, struct word word, enum holding holds, uint32_t variable)
{
    if (word.length > MAX_NAME_LENGTH)
        read_fail(reader, "a name of more than %d characters", MAX_NAME_LENGTH);
    struct name *name = find(&reader->names, word);
    if (name->length == 0) {
        name->length = (uint8_t)word.length;
        if (word.length > SHORT_NAME)
            name->long_text = or_exit(malloc(word.length + 1));
        reader->names.count++;
    }
    char *text = text_of(name);
    if (name->holds == HOLDS_BLOCK && memcmp(text, word.text, word.length) != 0)
        read_fail(reader, "'%.*s' and '%s' (line %u) differ only in capitals; rename one",
                  QUOTED(word), text, name->line);
    /* Each new block has a variable of its own, so the next pass would still use the old one. */
    if (holds == HOLDS_BLOCK && variable != name->variable && is_needed_by_a_loop(reader, name))
        read_fail(reader, "'%.*s' would carry a block from one pass to the next; use a group",
                  QUOTED(word));
    for (int i = 0; i < word.length; i++)
        text[i] = word.text[i];
    text[word.length] = '\0';
    name->holds = holds;
    name->variable = variable;
    name->assigned_at = (uint32_t)reader->trace->length;
    name->line = reader->line;
}

void name_set_null(struct reader *reader, struct word word)
{
    assign(reader, word, HOLDS_NULL, NO_VARIABLE);
}

static void vacate(struct reader *reader, struct name *name, enum holding holds)
{
    name->holds = reader->names.is_long ? HOLDS_UNKNOWN : holds;
    name->line = reader->line;
}

void name_move(struct reader *reader, struct word from, struct word to)
{
    struct name *name = find(&reader->names, from);
    vacate(reader, name, HOLDS_MOVED);
    assign(reader, to, HOLDS_BLOCK, name->variable);
}

static _Noreturn void fail_no_block(struct reader *reader, const struct name *name,
                                    struct word word)
{
    const char *prefix = reader->names.shown_prefix;
    if (name->holds == HOLDS_UNKNOWN)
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
    RESERVE(names->below, names->below_capacity, names->variables);
    names->below[variable] = names->spare[thread];
    names->spare[thread] = variable + 1;
    names->spare_count++;
}

static void free_every_name(struct reader *reader)
{
    struct names *names = &reader->names;
    memset(names->spare, 0, sizeof names->spare);
    names->spare_count = 0;
    names->freed_before = (uint32_t)reader->trace->length + 1;
    names->free_all_line = reader->line;
    if (reader->loop_depth == 0)
        names->variables = 0;
}

/* Records the name for the call that is about to be appended. */
static void keep_shown_name(struct names *names, struct trace *trace, struct word word)
{
    if (trace->length == MAX_NAMED_CALLS) {
        trace_forget_names(trace);
        names->is_long = true;
        rebuild_table(names); /* what is left may well fit in the cache */
    }
    if (names->shown_prefix == NULL || names->is_long)
        return;
    RESERVE(trace->names, names->shown_capacity, trace->length + 1);
    char **shown = &trace->names[trace->length];
    if (word.length > 0 && asprintf(shown, "%s%.*s", names->shown_prefix, QUOTED(word)) < 0)
        or_exit(NULL);
}

void add_call(struct reader *reader, struct call call, struct word result, struct word argument)
{
    struct names *names = &reader->names;
    if (reader->trace->length == MAX_LINES)
        read_fail(reader, "more than %d calls, which is the limit for a trace", MAX_LINES);

    if (call.op == OP_GATHER)
        free_every_name(reader);
    if (call.group != 0) {
        keep_shown_name(names, reader->trace, result.length > 0 ? result : argument);
        trace_append(reader->trace, call);
        return;
    }
    if (uses_block(&call)) {
        struct name *name = find(names, argument);
        bool ends = has_trait(call.op, ENDS_BLOCK);
        note_use_in_loops(reader, name);
        if (!ends && result.length == 0)
            result = argument;
        if (name->holds == HOLDS_NULL) {
            call.extra = FROM_NULL;
        } else if (name->holds == HOLDS_BLOCK) {
            call.block = name->variable;
            vacate(reader, name, ends ? HOLDS_FREED : HOLDS_MOVED);
            if (ends && reader->loop_depth == 0) /* the next pass comes back to it */
                spare_variable(names, call.thread, call.block);
        } else {
            fail_no_block(reader, name, argument);
        }
    }
    if (creates_block(&call))
        call.block =
            reader->loop_depth > 0 ? names->variables++ : take_variable(names, call.thread);
    if (result.length > 0)
        assign(reader, result, HOLDS_BLOCK, call.block);
    if (has_trait(call.op, ENDS_ALL))
        free_every_name(reader);

    keep_shown_name(names, reader->trace,
                    result.length == 0 && uses_block(&call) ? argument : result);
    trace_append(reader->trace, call);
}

void names_destroy(struct names *names)
{
    for (size_t i = 0; i < names->capacity; i++)
        clear_name(&names->table[i]);
    free(names->table);
    free(names->below);
}
