/* The malloc lab's .rep files: four numbers, then "a ID BYTES", "r ID BYTES" and "f ID". */
#include "trace/reader.h"

#include <inttypes.h>
#include <string.h>

/* Every generation has the counts in the same places. The first number is a heap size in 2002, and
   a weight since. */
enum { WEIGHT_OR_HEAP_SIZE, IDS, CALLS, MAX_WEIGHT = 3 };

bool looks_like_rep(const char *line)
{
    if (is_digit(line[0]))
        return line[strspn(line, "0123456789abcdefxABCDEFX ")] == '\0';
    return strchr("arfARF", line[0]) != NULL && line[1] == ' ' &&
           is_digit(line[1 + strspn(line + 1, " ")]);
}

static uint64_t scan_field(struct reader *reader, const char *what)
{
    uint64_t value = scan_integer(reader, what);
    if (is_word_char(*reader->at))
        scan_fail(reader, "only digits in a number");
    return value;
}

/* The id in plain decimal, however the file spelt it. */
static struct word scan_id(struct reader *reader, char *end)
{
    uint64_t id = scan_field(reader, "an id");
    if (reader->rep.count > 0 && id >= reader->rep.header[IDS])
        read_fail(reader,
                  "id %" PRIu64 " is not below the %" PRIu64 " ids that the header declares", id,
                  reader->rep.header[IDS]);
    char *start = end;
    do
        *--start = (char)('0' + id % 10);
    while ((id /= 10) != 0);
    return (struct word){start, (int)(end - start)};
}

/* A stock trace of the later labs leaves sizes out, and their driver then keeps the last one. */
static uint64_t scan_size(struct reader *reader)
{
    bool may_repeat = reader->rep.has_size && reader->rep.count > 0 &&
                      reader->rep.header[WEIGHT_OR_HEAP_SIZE] <= MAX_WEIGHT;
    if (scan_peek(reader) != '\0' || !may_repeat)
        reader->rep.size = scan_field(reader, "a size");
    reader->rep.has_size = true;
    return reader->rep.size;
}

static void read_rep_call(struct reader *reader)
{
    char digits[20];
    struct call call = {0};
    struct word none = {"", 0}, id = none;
    if (scan_keyword(reader, "a"))
        call.op = OP_MALLOC;
    else if (scan_keyword(reader, "r"))
        call.op = OP_REALLOC;
    else if (scan_keyword(reader, "f"))
        call.op = OP_FREE;
    else
        scan_fail(reader, "a, r or f, as in any .rep file");

    if (call.op == OP_FREE && scan_keyword(reader, "-1"))
        call.extra = FROM_NULL;
    else
        id = scan_id(reader, digits + sizeof digits);
    if (call.op != OP_FREE)
        call.size = scan_size(reader);
    if (scan_peek(reader) != '\0')
        scan_fail(reader, "no more arguments");

    /* The driver's table of blocks starts out as NULLs. */
    if (call.op == OP_REALLOC && name_holds(reader, id) == HOLDS_UNKNOWN)
        call.extra = FROM_NULL;
    add_call(reader, call, call.op == OP_FREE ? none : id, id);
}

void read_rep_line(struct reader *reader)
{
    const uint64_t *header = reader->rep.header;
    reader->names.shown_prefix = "id";
    reader->trace->is_rep = true;
    if (reader->rep.count == 0 && (reader->trace->length > 0 || !is_digit(scan_peek(reader)))) {
        read_rep_call(reader); /* a few lines typed without a header */
        return;
    }
    while (reader->rep.count < REP_HEADER_NUMBERS && scan_peek(reader) != '\0') {
        uint64_t number = scan_field(reader, "one of the four numbers of a .rep header");
        if (reader->rep.count == CALLS && number > MAX_LINES)
            read_fail(reader, "more than %d calls, which is the limit for a trace", MAX_LINES);
        reader->rep.header[reader->rep.count++] = number;
    }
    if (scan_peek(reader) == '\0')
        return;
    if (reader->trace->length < header[CALLS])
        read_rep_call(reader);
    else if (header[WEIGHT_OR_HEAP_SIZE] > MAX_WEIGHT) /* later drivers stop at the count */
        read_fail(reader, "more than the %" PRIu64 " calls that the header declares",
                  header[CALLS]);
}

void read_rep_end(struct reader *reader)
{
    if (reader->rep.count > 0 && reader->rep.count < REP_HEADER_NUMBERS)
        read_fail(reader, "the file ends inside the four numbers of a .rep header");
    if (reader->trace->length < reader->rep.header[CALLS])
        read_fail(reader,
                  "the file ends after %zu of the %" PRIu64 " calls that its header declares",
                  reader->trace->length, reader->rep.header[CALLS]);
}
