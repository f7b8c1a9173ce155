#include "base/json.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* A target may log to descriptor 3, and so may an edit of one that logs to 2. */
enum { DESCRIPTOR_OUT_OF_THE_WAY = 100 };

struct json json_on_standard_output(void)
{
    FILE *out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD, DESCRIPTOR_OUT_OF_THE_WAY), "w");
    if (out == NULL || dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) < 0)
        err(2, "standard output");
    return (struct json){.out = out};
}

static void begin_value(struct json *json, const char *name)
{
    if (json->needs_comma)
        putc(',', json->out);
    if (name != NULL)
        fprintf(json->out, "\"%s\":", name);
    json->needs_comma = true;
}

void json_open(struct json *json, const char *name, char bracket)
{
    begin_value(json, name);
    putc(bracket, json->out);
    json->depth++;
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    putc(bracket, json->out);
    json->needs_comma = --json->depth > 0;
    if (json->depth == 0)
        putc('\n', json->out);
}

void json_text(struct json *json, const char *name, const char *text)
{
    begin_value(json, name);
    putc('"', json->out);
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0'; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(json->out, "\\u%04x", *c);
        else
            putc(*c, json->out);
    }
    putc('"', json->out);
}

void json_number(struct json *json, const char *name, uint64_t number)
{
    begin_value(json, name);
    fprintf(json->out, "%" PRIu64, number);
}

void json_real(struct json *json, const char *name, double number)
{
    begin_value(json, name);
    fprintf(json->out, "%g", number);
}

void json_pair(struct json *json, const char *name, uint64_t first, uint64_t second)
{
    begin_value(json, name);
    fprintf(json->out, "[%" PRIu64 ",%" PRIu64 "]", first, second);
}

void json_error(struct json *json, const char *text)
{
    json_open(json, NULL, '{');
    json_text(json, "error", text);
    json_close(json, '}');
}
