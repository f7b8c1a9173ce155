/* Writes JSON, one line for each outermost value. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    unsigned depth;
    bool needs_comma;
};

/* Takes standard output, and sends whatever else is printed there, as by a target, nowhere. */
struct json json_on_standard_output(void);

/* In each of these, the name is NULL unless the value is a member of an object. */
void json_open(struct json *json, const char *name, char bracket);
void json_close(struct json *json, char bracket);
void json_text(struct json *json, const char *name, const char *text);
void json_number(struct json *json, const char *name, uint64_t number);
void json_real(struct json *json, const char *name, double number);
void json_pair(struct json *json, const char *name, uint64_t first, uint64_t second);

/* A whole line: an object whose only member is "error". */
void json_error(struct json *json, const char *text);

#endif
