/* What the readers of the line formats share. Private to fuzz/trace. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "trace/read.h"

#include <setjmp.h>
#include <stdio.h>

enum {
    MAX_LINE_LENGTH = 16383,
    MAX_NAMED_CALLS = 100 * 1000, /* a longer trace is never shown whole, so it keeps no names */
    MAX_NAME_LENGTH = 63,
    REP_HEADER_NUMBERS = 4,
};

/* A piece of the current line. */
struct word {
    const char *text;
    int length;
};

/* For "%.*s" in a message. */
#define QUOTED(word) ((word).length < 64 ? (word).length : 64), (word).text

enum holding { HOLDS_UNKNOWN, HOLDS_NULL, HOLDS_BLOCK, HOLDS_FREED, HOLDS_MOVED };

/* Which variable each name, id or address of the file stands for. */
struct names {
    struct name *table;
    size_t capacity, count;
    /* Variables of freed blocks: a stack for each thread, linked through `below` and counted
       from 1, so that 0 ends it. */
    uint32_t spare[MAX_THREADS], spare_count;
    uint32_t *below;
    size_t below_capacity;
    uint32_t variables;
    /* The latest free-all: the length of the trace after it, and its line. */
    uint32_t freed_before, free_all_line;
    const char *shown_prefix; /* NULL if the names mean nothing to a person */
    size_t shown_capacity;
    bool is_long; /* past MAX_NAMED_CALLS */
};

struct open_loop {
    uint32_t line;
    size_t index;    /* in the trace */
    bool has_braces; /* otherwise it ends with its line */
};

struct group_name {
    char text[MAX_NAME_LENGTH + 1];
    uint32_t line; /* where it first stood */
    bool is_filled;
};

struct reader {
    struct trace *trace;
    const char *path;
    char *error;
    jmp_buf failure;

    FILE *file;
    unsigned char buffer[1 << 16];
    size_t taken, filled; /* of the buffer */

    char text[MAX_LINE_LENGTH + 1];
    const char *at; /* the next character of `text` to parse */
    uint32_t line;
    bool may_have_comment;
    bool line_is_cut;      /* the file ends without a newline */
    uint32_t comment_line; /* where the block comment that is still open began */

    struct names names;
    struct open_loop loops[MAX_LOOP_DEPTH];
    size_t loop_depth;
    struct group_name groups[MAX_GROUPS];
    size_t group_count;
    uint32_t setting_lines[SETTING_COUNT];
    struct {
        uint64_t header[REP_HEADER_NUMBERS];
        int count; /* of the header's numbers read so far */
        bool has_size;
        uint64_t size; /* the last one given */
    } rep;
    char resized[MAX_NAME_LENGTH + 1]; /* the address on an mtrace '<' line, until its '>' */
    size_t displaced; /* mtrace blocks whose address was reused before their realloc's lines */
};

/* read.c. A failure leaves through trace_read. */
__attribute__((format(printf, 2, 3))) _Noreturn void read_fail(struct reader *reader,
                                                               const char *format, ...);

/* read_words.c. Each scan_ skips blanks first, and moves on only over what it matched. */
void strip_comments(struct reader *reader);
char scan_peek(struct reader *reader);
bool scan_char(struct reader *reader, char wanted);
bool scan_keyword(struct reader *reader, const char *keyword);
struct word scan_word(struct reader *reader);
bool word_is(struct word word, const char *keyword);
_Noreturn void scan_fail(struct reader *reader, const char *expected);

/* read_number.c. `what` names the number in a message. */
uint64_t scan_integer(struct reader *reader, const char *what);
uint64_t scan_expression(struct reader *reader, const char *what);

/* read_names.c. These append a call, and choose its variable. A name may be empty. */
enum holding name_holds(struct reader *reader, struct word word);
void name_set_null(struct reader *reader, struct word word);
void name_move(struct reader *reader, struct word from, struct word to); /* from holds a block */
void add_call(struct reader *reader, struct call call, struct word result, struct word argument);
void names_destroy(struct names *names);

/* read_loops.c */
void open_loop(struct reader *reader); /* at its count */
void close_loop(struct reader *reader);
void close_loops_of_line(struct reader *reader);
bool scan_pick(struct reader *reader, struct call *call); /* "oldest of", "every 2 of" */
uint8_t group_named(struct reader *reader, struct word word, bool is_filled);
void check_loops_and_groups(struct reader *reader); /* at the end of the file */

/* read_logs.c. For a file that cannot be read: the tool that wrote it, as "a valgrind", or NULL. */
const char *tool_of_log(const struct reader *reader);

/* The formats. Each is given the file one line at a time. */
bool looks_like_mtrace(const char *line);
void read_mtrace_line(struct reader *reader);
bool looks_like_rep(const char *line);
void read_rep_line(struct reader *reader);
void read_rep_end(struct reader *reader);
void read_text_line(struct reader *reader);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The sanitizers make libc's string functions slow, so what runs for each line has loops. */
static inline bool is_word_char(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

#endif
