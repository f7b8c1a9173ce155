/* Opens a trace, tells its format from its content, and hands its lines to that format's reader. */
#include "trace/raw.h"
#include "trace/reader.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_GIB = 4, RAW_FIRST_BYTE = 0x89, DOS_END_OF_FILE = 0x1a };

void read_fail(struct reader *reader, const char *format, ...)
{
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *tool = tool_of_log(reader);
    if (tool != NULL)
        snprintf(reader->error, READ_ERROR_SIZE,
                 "%.4096s: this is %s log, which heapproof does not read. Capture the calls with: "
                 "heapproof record -o TRACE -- COMMAND",
                 reader->path, tool);
    else if (reader->line == 0)
        snprintf(reader->error, READ_ERROR_SIZE, "%.4096s: %s", reader->path, cause);
    else
        snprintf(reader->error, READ_ERROR_SIZE, "%.4096s:%u: %s", reader->path, reader->line,
                 cause);
    longjmp(reader->failure, 1);
}

static _Noreturn void fail_too_many_lines(struct reader *reader)
{
    read_fail(reader, "more than %d lines, which is the limit for a trace", MAX_LINES);
}

/* Counting takes a small part of the time that parsing would. A pipe can only be read once, so
   it is refused when it gets there. */
static void refuse_if_too_big(struct reader *reader, FILE *file)
{
    struct stat64 status;
    if (fstat64(fileno(file), &status) != 0)
        read_fail(reader, "%s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        read_fail(reader, "a directory, not a trace file");
    if (!S_ISREG(status.st_mode) || status.st_size <= MAX_LINES)
        return;
    if (status.st_size > (off64_t)MAX_FILE_GIB << 30)
        read_fail(reader, "larger than %d GiB, which is the limit for a trace", MAX_FILE_GIB);

    uint32_t lines = 0;
    for (size_t size; (size = fread(reader->buffer, 1, sizeof reader->buffer, file)) > 0;) {
        for (size_t i = 0; i < size; i++)
            lines += reader->buffer[i] == '\n';
        if (lines > MAX_LINES)
            fail_too_many_lines(reader);
    }
    rewind(file);
    trace_reserve(reader->trace, lines + 1);
}

static void read_raw(struct reader *reader, FILE *file)
{
    uint8_t bytes[RAW_MAX_SIZE], ours[RAW_HEADER_SIZE];
    size_t size = fread(bytes, 1, sizeof bytes, file);
    raw_encode(&(struct trace){0}, ours, sizeof ours);
    if (size <= RAW_VERSION_AT || memcmp(bytes, ours, RAW_VERSION_AT) != 0)
        read_fail(reader, "binary data, not a trace");
    if (!raw_has_signature(bytes, size))
        read_fail(reader, "a raw input of version %d, but this heapproof reads up to version %d",
                  bytes[RAW_VERSION_AT], RAW_VERSION);
    if (!raw_has_header(bytes, size))
        read_fail(reader, "a raw input that ends inside its header");
    raw_decode(reader->trace, bytes, size);
}

static inline int next_byte(struct reader *reader)
{
    if (reader->taken == reader->filled) {
        reader->filled = fread(reader->buffer, 1, sizeof reader->buffer, reader->file);
        reader->taken = 0;
    }
    return reader->taken < reader->filled ? reader->buffer[reader->taken++] : EOF;
}

/* UTF-16 shows as a byte-order mark, or as a NUL beside the first letter. */
static _Noreturn void fail_not_text(struct reader *reader, size_t column, int byte)
{
    bool marked = column >= 2 && (memcmp(reader->text, "\xff\xfe", 2) == 0 ||
                                  memcmp(reader->text, "\xfe\xff", 2) == 0);
    bool alternates = byte == 0 && column < 2 && next_byte(reader) > 0 && next_byte(reader) == 0;
    if (reader->line == 1 && (marked || alternates))
        read_fail(reader, "UTF-16 text; save the file as UTF-8");
    if (byte == '\033' && next_byte(reader) == '[')
        read_fail(reader, "a terminal's colour codes; copy the plain text");
    read_fail(reader, "binary data (byte 0x%02x), not a trace", byte);
}

/* Editors and web pages leave these unseen: a byte-order mark, a no-break or zero-width space. */
static void blank_invisibles(char *text)
{
    static const char *const invisibles[] = {"\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b"};
    for (size_t i = 0; i < sizeof invisibles / sizeof *invisibles; i++)
        for (char *at = text; (at = strstr(at, invisibles[i])) != NULL;)
            memset(at, ' ', strlen(invisibles[i]));
}

/* A line ends in LF, CRLF or CR. Every kind of blank becomes a space. */
static bool next_line(struct reader *reader)
{
    int byte = next_byte(reader), seen = 0;
    if (byte == EOF)
        return false;
    if (++reader->line > MAX_LINES)
        fail_too_many_lines(reader);

    size_t length = 0;
    bool marks = reader->comment_line != 0;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = next_byte(reader)) {
        if (byte < ' ') {
            if (byte != '\t' && byte != '\f' && byte != DOS_END_OF_FILE)
                fail_not_text(reader, length, byte);
            byte = ' ';
        }
        if (length == MAX_LINE_LENGTH)
            read_fail(reader, "a line of more than %d characters", MAX_LINE_LENGTH);
        reader->text[length++] = (char)byte;
        seen |= byte;
        marks |= (byte == '#') | (byte == '/') | (byte == '>');
    }
    reader->may_have_comment = marks;
    reader->line_is_cut = byte == EOF;
    if (byte == '\r' && (byte = next_byte(reader)) != '\n' && byte != EOF)
        reader->taken--;

    reader->text[length] = '\0';
    if (seen & 0x80)
        blank_invisibles(reader->text);
    reader->at = reader->text;
    return true;
}

/* The first line that is not blank or a comment decides the format. */
static void read_lines(struct reader *reader)
{
    void (*read_line)(struct reader *) = NULL;
    while (next_line(reader)) {
        if (read_line == NULL && reader->comment_line == 0 && looks_like_mtrace(reader->text))
            read_line = read_mtrace_line;
        /* An mtrace log has file names, and those may hold a #. */
        if (reader->may_have_comment && read_line != read_mtrace_line)
            strip_comments(reader);
        if (scan_peek(reader) == '\0')
            continue;
        if (read_line == NULL)
            read_line = looks_like_rep(reader->at) ? read_rep_line : read_text_line;
        read_line(reader);
    }
    if (reader->comment_line != 0) {
        reader->line = reader->comment_line;
        read_fail(reader, "this /* comment never ends");
    }
    if (read_line == read_rep_line)
        read_rep_end(reader);
    check_loops_and_groups(reader);
}

static bool read_file(struct reader *reader, FILE *file)
{
    if (setjmp(reader->failure) != 0)
        return false;
    if (file == NULL)
        read_fail(reader, "%s", strerror(errno));
    refuse_if_too_big(reader, file);
    if (ungetc(getc(file), file) == RAW_FIRST_BYTE)
        read_raw(reader, file);
    else
        read_lines(reader);
    if (ferror(file))
        read_fail(reader, "%s", strerror(errno));
    return true;
}

bool trace_read(struct trace *trace, const char *path, char error[READ_ERROR_SIZE])
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL)
        err(2, "%s", path);
    reader->trace = trace;
    reader->path = path;
    reader->error = error;

    FILE *file = reader->file = fopen64(path, "re");
    bool done = read_file(reader, file);
    if (file != NULL)
        fclose(file);
    names_destroy(&reader->names);
    free(reader);
    if (!done)
        trace_destroy(trace);
    return done;
}
