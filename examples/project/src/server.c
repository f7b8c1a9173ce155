/* Answers each line of its input with a copy. */
#include "server.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

static jmp_buf next_request;

void log_debug(const char *text)
{
    fprintf(stderr, "debug: %s\n", text);
}

void raise_error(enum error error)
{
    longjmp(next_request, error);
}

int main(void)
{
    char line[100];
    if (setjmp(next_request) != 0)
        puts("error");
    while (fgets(line, sizeof line, stdin) != NULL) {
        size_t size = strlen(line) + 1;
        fputs(memcpy(pool_alloc(size), line, size), stdout);
    }
    pool_clear();
    return 0;
}
