/* A miniature of a large program, whose pool cannot be built without the rest. */
#ifndef SERVER_H
#define SERVER_H

#include <stddef.h>

enum error { OUT_OF_MEMORY = 1, TOO_LARGE, CORRUPT };

void log_debug(const char *text);

/* Abandons the current request, and goes on with the next. */
_Noreturn void raise_error(enum error error);

/* It never returns NULL, but raises an error. */
void *pool_alloc(size_t size);
void pool_clear(void);

#endif
