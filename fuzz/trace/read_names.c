/* Turns the file's names for blocks into the trace's variables. */
#include "trace/reader.h"

#include "base/array.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MANY_SPARE_VARIABLES = 256, FIRST_CAPACITY = 64, SHORT_NAME = 15 };

/* A place in an open-addressed table. A short name is stored in place, which saves a malloc. */
struct name {
    union {
        char text[SHORT_NAME + 1];
        char *long_text;
    };
    uint32_t hash;
    uint32_t variable;
    uint32_t line; /* where `holds` last changed */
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
    name->holds = HOLDS_UNKNOWN;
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
    if (name->holds == HOLDS_BLOCK && name->variable < names->first_unfreed) {
        name->holds = HOLDS_FREED;
        name->line = names->free_all_line;
    }
}

/* A name without a block serves only a better message, so a long trace does not keep it. */
static bool is_worth_keeping(const struct names *names, const struct name *name)
{
    return !names->is_long || name->holds == HOLDS_BLOCK || name->holds == HOLDS_NULL;
}

/* Leaves it between a quarter and a half full. */
static void rebuild_table(struct names *names)
{
    struct name *old = names->table, *end = old == NULL ? NULL : old + names->capacity;
    for (struct name *name = old; name != end; name++) {
        apply_free_all(names, name);
        if (name->length != 0 && !is_worth_keeping(names, name)) {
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

/* Moves later names back, so that no search stops short at the hole. */
static void remove_name(struct names *names, struct name *name)
{
    size_t mask = names->capacity - 1, hole = (size_t)(name - names->table);
    clear_name(name);
    for (size_t at = (hole + 1) & mask; names->table[at].length != 0; at = (at + 1) & mask)
        if (((at - names->table[at].hash) & mask) >= ((at - hole) & mask)) {
            names->table[hole] = names->table[at];
            names->table[hole = at] = (struct name){0};
        }
    names->count--;
}

enum holding name_holds(struct reader *reader, struct word word)
{
    return find(&reader->names, word)->holds;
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
    for (int i = 0; i < word.length; i++)
        text[i] = word.text[i];
    text[word.length] = '\0';
    name->holds = holds;
    name->variable = reader->names.first_variable + variable;
    name->line = reader->line;
}

void name_set_null(struct reader *reader, struct word word)
{
    assign(reader, word, HOLDS_NULL, 0);
}

static void vacate(struct reader *reader, struct name *name, enum holding holds)
{
    name->holds = holds;
    name->line = reader->line;
    if (!is_worth_keeping(&reader->names, name))
        remove_name(&reader->names, name);
}

void name_move(struct reader *reader, struct word from, struct word to)
{
    struct name *name = find(&reader->names, from);
    uint32_t variable = name->variable - reader->names.first_variable;
    vacate(reader, name, HOLDS_MOVED);
    assign(reader, to, HOLDS_BLOCK, variable);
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

/* Each new block has a variable of its own, so the next pass would still use the old one. */
static uint32_t variable_in_loop(struct reader *reader, struct word result)
{
    const struct open_loop *loop = &reader->loops[reader->loop_depth - 1];
    const struct name *name = find(&reader->names, result);
    for (size_t i = loop->index;
         name->length > 0 && name->holds != HOLDS_NULL && name->variable < loop->first_variable &&
         name->line >= loop->line && i < reader->trace->length;
         i++) {
        const struct call *call = &reader->trace->calls[i];
        if (has_variable(call) && call->block + reader->names.first_variable == name->variable)
            read_fail(reader, "'%.*s' would carry a block from one pass to the next; use a group",
                      QUOTED(result));
    }
    return reader->names.variables++;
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

static void free_every_name(struct reader *reader)
{
    struct names *names = &reader->names;
    memset(names->spare, 0, sizeof names->spare);
    names->spare_count = 0;
    names->first_unfreed = names->first_variable + names->variables;
    names->free_all_line = reader->line;
    if (reader->loop_depth == 0) {
        names->first_variable = names->first_unfreed;
        names->variables = 0;
    }
}

static void become_long(struct names *names, struct trace *trace)
{
    for (size_t i = 0; trace->names != NULL && i < trace->length; i++)
        free(trace->names[i]);
    free(trace->names);
    trace->names = NULL;
    names->is_long = true;
    rebuild_table(names); /* what is left may well fit in the cache */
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
        if (!ends && result.length == 0)
            result = argument;
        if (name->holds == HOLDS_NULL) {
            call.extra = FROM_NULL;
        } else if (name->holds == HOLDS_BLOCK) {
            call.block = name->variable - names->first_variable;
            vacate(reader, name, ends ? HOLDS_FREED : HOLDS_MOVED);
            if (ends && reader->loop_depth == 0) /* the next pass comes back to it */
                spare_variable(names, call.thread, call.block);
        } else {
            fail_no_block(reader, name, argument);
        }
    }
    if (creates_block(&call) && reader->loop_depth > 0)
        call.block = variable_in_loop(reader, result);
    else if (creates_block(&call))
        call.block = take_variable(names, call.thread);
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
