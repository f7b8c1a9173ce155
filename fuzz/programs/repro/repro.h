/* What a repro.c is written in. Each checked_ function calls the allocator's function of that name,
   then applies the rules. The program exits with 1 and a message if the finding is still there. */
#ifndef PROGRAMS_REPRO_REPRO_H
#define PROGRAMS_REPRO_REPRO_H

#include "trace/trace.h"
#include "verdict/rules.h"

typedef uint64_t block;
#define NO_BLOCK UINT64_MAX /* NULL */

void begin(enum kind expected, struct environment environment);
int finish(void);

/* The calls that follow are made by this thread. With threads or `repeat`, finish() makes them. */
void on_thread(uint8_t thread);

block perform(enum op op, const uint64_t operands[MAX_OPERANDS]);

/* There is a function for each line of the text form, with the same operands: checked_malloc(8) for
   a call, and refuse(1, 0) or jump(64, 0) for what the system does. */
#define FIFTH(first, second, third, fourth, fifth, ...) fifth
#define PARAMETERS(...)                                                                            \
    FIFTH(0, ##__VA_ARGS__, (uint64_t a, uint64_t b, uint64_t c), (uint64_t a, uint64_t b),        \
          (uint64_t a), (void))
#define ARGUMENTS(...) FIFTH(0, ##__VA_ARGS__, (a, b, c), (a, b, 0), (a, 0, 0), (0, 0, 0))
#define LISTED(...)                                                                                \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define APPLY(macro, arguments) macro arguments
#define STEP(function, op, operands)                                                               \
    static inline block function PARAMETERS operands                                               \
    {                                                                                              \
        return perform(op, (uint64_t[])APPLY(LISTED, ARGUMENTS operands));                         \
    }
#define CALL(id, number, word, name, needs, traits, operands, ...)                                 \
    STEP(checked_##name, OP_##id, operands)
#define OPERATION(id, number, word, name, needs, traits, operands, ...)                            \
    STEP(name, OP_##id, operands)
#include "trace/operations.def"

#endif
