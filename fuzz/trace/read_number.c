/* Numbers as people write sizes: 24, 0x18, 4KiB, SIZE_MAX-8, 2^32+8, (1<<20)*3. */
#include "trace/reader.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 16 };

struct expression {
    struct reader *reader;
    const char *what;
    int nesting;
    bool has_sum; /* whether the innermost parentheses hold a + or - so far */
};

static _Noreturn void fail_too_big(struct reader *reader, const char *what)
{
    read_fail(reader, "%s does not fit in 64 bits; the largest number is SIZE_MAX", what);
}

static _Noreturn void fail_negative(struct reader *reader, const char *what)
{
    read_fail(reader, "%s cannot be negative; for a huge one, write SIZE_MAX-N", what);
}

static uint64_t times(struct reader *reader, const char *what, uint64_t a, uint64_t b)
{
    if ((a | b) > UINT32_MAX && b != 0 && a > UINT64_MAX / b)
        fail_too_big(reader, what);
    return a * b;
}

static unsigned digit_value(char c)
{
    if (is_digit(c))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 16;
}

uint64_t scan_integer(struct reader *reader, const char *what)
{
    if (scan_peek(reader) == '-')
        read_fail(reader, "%s cannot be negative", what);
    if (!is_digit(*reader->at))
        scan_fail(reader, what);

    const char *at = reader->at;
    unsigned base = at[0] == '0' && (at[1] | 0x20) == 'x' && digit_value(at[2]) < 16 ? 16 : 10;
    uint64_t value = 0;
    for (at += base == 16 ? 2 : 0; digit_value(*at) < base; at++)
        if (__builtin_add_overflow(times(reader, what, value, base), digit_value(*at), &value))
            fail_too_big(reader, what);
    if (at[0] == '.' && at[1] != '.')
        read_fail(reader, "%s must be a whole number, with no '.'", what);
    reader->at = at;
    return value;
}

/* What a unit such as KiB, or a C suffix such as UL, multiplies by. */
static uint64_t scan_unit(struct reader *reader)
{
    static const char *const plain[] = {"b", "byte", "bytes", "u", "l", "ul", "ll", "ull"};
    static const char prefixes[] = "kmgt";
    const char *start = reader->at;
    struct word unit = scan_word(reader);
    if (unit.length == 0 || is_digit(unit.text[0])) {
        reader->at = start;
        return 1;
    }
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (word_is(unit, plain[i]))
            return 1;

    const char *prefix = strchr(prefixes, unit.text[0] | 0x20);
    struct word rest = {unit.text + 1, unit.length - 1};
    if (prefix != NULL && (rest.length == 0 || word_is(rest, "ib")))
        return (uint64_t)1 << 10 * (prefix - prefixes + 1);
    if (prefix != NULL && word_is(rest, "b"))
        read_fail(reader, "'%.*s' may count in 1000s or 1024s; write %ciB, or the bytes",
                  QUOTED(unit), *prefix & ~0x20);
    if (unit.text == start)
        read_fail(reader, "'%.*s' after a number is not a unit; use K, M, G or T", QUOTED(unit));
    reader->at = start;
    return 1;
}

/* In "calloc 8 -3" the sign belongs to the next number, and must not make a difference. */
static bool scan_operator(struct reader *reader, const char *symbol)
{
    const char *at = reader->at;
    while (*at == ' ')
        at++;
    bool spaced = at[-1] == ' ';
    for (const char *c = symbol; *c != '\0'; c++)
        if (*at++ != *c)
            return false;
    if (spaced && *symbol == '-' && *at != ' ')
        return false;
    reader->at = at;
    return true;
}

static uint64_t scan_shift(struct expression outer);

static uint64_t scan_operand(struct expression *e)
{
    struct reader *reader = e->reader;
    while (scan_char(reader, '(')) {
        bool is_cast = scan_keyword(reader, "size_t") || scan_keyword(reader, "uint64_t");
        uint64_t value = is_cast ? 0 : scan_shift(*e);
        if (!scan_char(reader, ')'))
            scan_fail(reader, "')'");
        if (!is_cast)
            return value;
    }
    if (!is_digit(*reader->at)) {
        if (*reader->at == '-')
            fail_negative(reader, e->what);
        if (scan_keyword(reader, "SIZE_MAX"))
            return UINT64_MAX;
        if (scan_keyword(reader, "sizeof"))
            read_fail(reader, "a trace has no types to take sizeof; write the number of bytes");
    }
    if (reader->at[0] == '0' && is_digit(reader->at[1]))
        read_fail(reader, "a leading 0 may mean octal, or follow a thousands separator; "
                          "write the number without either");
    uint64_t value = scan_integer(reader, e->what);
    return times(reader, e->what, value, scan_unit(reader));
}

static uint64_t scan_power(struct expression *e)
{
    uint64_t base = scan_operand(e);
    if (!scan_operator(e->reader, "^") && !scan_operator(e->reader, "**"))
        return base;
    uint64_t exponent = scan_operand(e), value = 1;
    /* Any base above 1 has overflowed by the 64th round. */
    for (uint64_t i = 0; i < exponent && i < 64; i++)
        value = times(e->reader, e->what, value, base);
    return value;
}

static uint64_t scan_product(struct expression *e)
{
    for (uint64_t value = scan_power(e);;) {
        if (scan_operator(e->reader, "*")) {
            value = times(e->reader, e->what, value, scan_power(e));
        } else if (scan_operator(e->reader, "/")) {
            uint64_t divisor = scan_power(e);
            if (divisor == 0)
                read_fail(e->reader, "%s divides by zero", e->what);
            value /= divisor;
        } else {
            return value;
        }
    }
}

static uint64_t scan_sum(struct expression *e)
{
    for (uint64_t value = scan_product(e);; e->has_sum = true) {
        if (scan_operator(e->reader, "+")) {
            if (__builtin_add_overflow(value, scan_product(e), &value))
                fail_too_big(e->reader, e->what);
        } else if (scan_operator(e->reader, "-")) {
            if (__builtin_sub_overflow(value, scan_product(e), &value))
                fail_negative(e->reader, e->what);
        } else {
            return value;
        }
    }
}

static uint64_t scan_shift(struct expression outer)
{
    struct expression e = {outer.reader, outer.what, outer.nesting + 1, false};
    if (e.nesting > MAX_NESTING)
        read_fail(e.reader, "%s has too many parentheses", e.what);
    uint64_t value = scan_sum(&e);
    if (!scan_operator(e.reader, "<<"))
        return value;
    uint64_t shift = scan_sum(&e);
    if (e.has_sum)
        read_fail(e.reader, "C and people read << beside + or - differently; add parentheses");
    if (shift >= 64)
        fail_too_big(e.reader, e.what);
    return times(e.reader, e.what, value, (uint64_t)1 << shift);
}

uint64_t scan_expression(struct reader *reader, const char *what)
{
    return scan_shift((struct expression){.reader = reader, .what = what});
}
