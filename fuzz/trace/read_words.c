/* Takes a line apart into comments, words and punctuation. */
#include "trace/reader.h"

#include <string.h>

/* What follows "->" is the result that heapproof prints beside a call, so a finding can be pasted
   back in. */
void strip_comments(struct reader *reader)
{
    for (char *at = reader->text; *at != '\0'; at++) {
        if (reader->comment_line != 0) {
            if (at[0] == '*' && at[1] == '/') {
                reader->comment_line = 0;
                *at++ = ' ';
            }
            *at = ' ';
        } else if (at[0] == '/' && at[1] == '*') {
            reader->comment_line = reader->line;
            *at++ = ' ';
            *at = ' ';
        } else if (at[0] == '#' || (at[0] == '/' && at[1] == '/') ||
                   (at[0] == '-' && at[1] == '>' && !is_word_char(at[2]))) {
            *at = '\0';
            return;
        }
    }
}

char scan_peek(struct reader *reader)
{
    while (*reader->at == ' ')
        reader->at++;
    return *reader->at;
}

bool scan_char(struct reader *reader, char wanted)
{
    if (scan_peek(reader) != wanted)
        return false;
    reader->at++;
    return true;
}

struct word scan_word(struct reader *reader)
{
    scan_peek(reader);
    struct word word = {reader->at, 0};
    while (is_word_char(word.text[word.length]))
        word.length++;
    reader->at += word.length;
    return word;
}

/* Capitals do not count, and neither does the choice between - and _. */
static int folded(char c)
{
    return c == '-' ? '_' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool word_is(struct word word, const char *keyword)
{
    int i = 0;
    while (i < word.length && folded(word.text[i]) == folded(keyword[i]))
        i++;
    return i == word.length && keyword[i] == '\0';
}

bool scan_keyword(struct reader *reader, const char *keyword)
{
    scan_peek(reader);
    const char *at = reader->at;
    for (; *keyword != '\0'; keyword++)
        if (folded(*at++) != folded(*keyword))
            return false;
    if (is_word_char(*at))
        return false;
    reader->at = at;
    return true;
}

void scan_fail(struct reader *reader, const char *expected)
{
    unsigned char next = scan_peek(reader);
    if (next == '\0')
        read_fail(reader, "expected %s, but the line ends", expected);
    if (next > '~')
        read_fail(reader, "expected %s, found a character that is not ASCII (byte 0x%02x)",
                  expected, next);
    struct word found = scan_word(reader);
    found.length += found.length == 0;
    read_fail(reader, "expected %s, found '%.*s'", expected, QUOTED(found));
}
