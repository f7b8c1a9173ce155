/* glibc's mtrace logs. A line is "@ CALLER" if that is known, and then one of
     + ADDRESS SIZE    any allocation; ADDRESS is (nil) if it failed
     - ADDRESS         free, or realloc to size 0
     < ADDRESS         realloc, whose result is on the next line:
     > ADDRESS SIZE
     ! ADDRESS SIZE    a realloc that failed
   glibc logs a realloc after it has returned. By then another thread may have got the old address
   and logged that, so an address can stand for a second, displaced block for a while. */
#include "trace/reader.h"

#include <string.h>

#define IF_FORKED "; a program that forks garbles its log, so use heapproof record"

enum { MOST_DISPLACED = 8 }; /* at one address; any more stay allocated */

bool looks_like_mtrace(const char *line)
{
    line += strspn(line, " ");
    if (line[0] == '\0' || line[1] != ' ')
        return false;
    const char *rest = line + 1 + strspn(line + 1, " ");
    return line[0] == '@' || (line[0] == '=' && strncasecmp(rest, "Start", 5) == 0) ||
           (strchr("+-<!", line[0]) != NULL && strncasecmp(rest, "0x", 2) == 0);
}

/* The address in plain hex, however the file spelt it. Empty for (nil). */
static struct word scan_address(struct reader *reader, char *end)
{
    char *start = end;
    if (!scan_keyword(reader, "(nil)"))
        for (uint64_t address = scan_integer(reader, "an address"); address != 0; address >>= 4)
            *--start = "0123456789abcdef"[address & 15];
    return (struct word){start, (int)(end - start)};
}

/* A program that is killed leaves its log cut anywhere. */
static bool ends_early(struct reader *reader)
{
    const char *rest = reader->at + strspn(reader->at, " ");
    return reader->line_is_cut &&
           (strncmp(rest, "(nil", strlen(rest)) == 0 || strcmp(rest, "0x") == 0);
}

/* The name of a displaced block at this address, or a vacant name for one. Empty if there is none. */
static struct word displaced_name(struct reader *reader, struct word address, bool is_held,
                                  char name[static MAX_NAME_LENGTH + 1])
{
    for (int i = 0; i < MOST_DISPLACED && (reader->displaced > 0 || !is_held); i++) {
        struct word word = {name, sprintf(name, "%.*s_%d", QUOTED(address), i)};
        if ((name_holds(reader, word) == HOLDS_BLOCK) == is_held)
            return word;
    }
    return (struct word){"", 0};
}

static void displace(struct reader *reader, struct word address)
{
    char name[MAX_NAME_LENGTH + 1];
    if (name_holds(reader, address) != HOLDS_BLOCK)
        return;
    struct word vacant = displaced_name(reader, address, false, name);
    if (vacant.length > 0) {
        name_move(reader, address, vacant);
        reader->displaced++;
    }
}

/* The name of the block that a call at this address ends or resizes. Empty if it is older than the
   log. Only a realloc that gave the address up can be logged late. */
static struct word take_name(struct reader *reader, struct word address, bool has_moved,
                             char name[static MAX_NAME_LENGTH + 1])
{
    bool is_held = name_holds(reader, address) == HOLDS_BLOCK;
    if (is_held && !has_moved)
        return address;
    struct word late = displaced_name(reader, address, true, name);
    reader->displaced -= late.length > 0;
    return late.length == 0 && is_held ? address : late;
}

/* Calls that failed in the program, and frees of blocks older than the log, are left out. */
static void add_event(struct reader *reader, char event, struct word address, uint64_t size)
{
    char name[MAX_NAME_LENGTH + 1];
    struct word none = {"", 0}, old = {reader->resized, (int)strlen(reader->resized)};
    if ((event == '>') != (old.length > 0))
        read_fail(reader, "a realloc must be a '<' line and then a '>' line" IF_FORKED);
    if (address.length == 0 || event == '!')
        return;

    if (event == '<') {
        memcpy(reader->resized, address.text, address.length);
        reader->resized[address.length] = '\0';
    } else if (event == '-') {
        struct word freed = take_name(reader, address, false, name);
        if (freed.length > 0)
            add_call(reader, (struct call){.op = OP_FREE}, none, freed);
    } else {
        bool is_new_address = !word_is(address, reader->resized);
        struct word resized = event == '>' ? take_name(reader, old, is_new_address, name) : none;
        if (is_new_address)
            displace(reader, address);
        struct call call = {.op = resized.length > 0 ? OP_REALLOC : OP_MALLOC, .size = size};
        add_call(reader, call, address, resized);
        reader->resized[0] = '\0';
    }
}

void read_mtrace_line(struct reader *reader)
{
    if (scan_char(reader, '=') || scan_char(reader, '#'))
        return;
    if (scan_char(reader, '@')) {
        /* The caller is a path, which may hold anything, and ends with an address in brackets. */
        const char *bracket = strrchr(reader->at, '[');
        bracket =
            bracket != NULL && strncasecmp(bracket, "[0x", 3) == 0 ? strchr(bracket, ']') : NULL;
        if (bracket == NULL && reader->line_is_cut)
            return;
        if (bracket == NULL)
            read_fail(reader,
                      "expected the caller's [address] after '@', as in any mtrace log" IF_FORKED);
        reader->at = bracket + 1;
    }
    if (ends_early(reader))
        return;
    char event = scan_peek(reader), digits[16];
    if (event == '\0' || strchr("+-<>!", event) == NULL)
        read_fail(reader, "expected one of + - < > !, as in any mtrace log" IF_FORKED);
    reader->at++;

    if (ends_early(reader))
        return;
    struct word address = scan_address(reader, digits + sizeof digits);
    uint64_t size = 0;
    if (event != '-' && event != '<') {
        if (ends_early(reader))
            return;
        size = scan_integer(reader, "a size");
    }
    if (scan_peek(reader) != '\0')
        scan_fail(reader, "the end of the line");
    add_event(reader, event, address, size);
}
