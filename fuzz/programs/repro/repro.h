/* What a repro.c is written in. Each checked_ function calls the allocator's function of that name,
   then applies the rules. The program exits with 1 and a message if the finding is still there. */
#ifndef PROGRAMS_REPRO_REPRO_H
#define PROGRAMS_REPRO_REPRO_H

#include "trace/trace.h"
#include "verdict/rules.h"

typedef struct {
    void *pointer; /* for a debugger. NULL too where finish() makes the calls */
    uint64_t variable;
} block;
#define NO_BLOCK ((block){NULL, UINT64_MAX})

void begin(enum rule expected, struct environment environment);
int finish(void);

/* The calls that follow are made by this thread. */
void on_thread(uint8_t thread);

/* The next call pauses at this scheduling point, and stays there until its thread goes on. */
void pause_at(uint16_t point);

/* Each pass of a loop takes the next of these threads. */
void on_threads(uint8_t first, uint8_t last);

/* The calls between these two are made so many times, once the outermost loop is complete. */
#define TIMES(passes) begin_loop(passes);
#define END end_loop();

/* A size that is drawn anew for each call. */
uint64_t between(uint64_t least, uint64_t most);

/* Groups of blocks. They are numbered from 1. */
#define GROUP(number) ((uint8_t)(number))
#define ADD_TO(group, call) (pick_from(group, PICK_ANY, 0), (call))
#define any_of(group) pick_from(group, PICK_ANY, 0)
#define oldest_of(group) pick_from(group, PICK_OLDEST, 0)
#define newest_of(group) pick_from(group, PICK_NEWEST, 0)
#define every(stride, group) pick_from(group, PICK_EVERY, stride)
block pick_from(uint8_t group, enum pick pick, uint8_t stride);

block perform(enum op op, const uint64_t operands[MAX_OPERANDS]);

/* There is a function for each line of the text form, with the same operands: checked_malloc(8) for
   a call, and refuse(1, 0) or jump(64, 0) for what the system does. */
#define FIFTH(first, second, third, fourth, fifth, ...) fifth
#define EACH(macro, none, ...)                                                                     \
    FIFTH(0, ##__VA_ARGS__, THREE, TWO, ONE, NONE)(macro, none, __VA_ARGS__)
#define NONE(macro, none, ...) none
#define ONE(macro, none, a) macro(a)
#define TWO(macro, none, a, b) macro(a), macro(b)
#define THREE(macro, none, a, b, c) macro(a), macro(b), macro(c)
#define PARAMETER(operand)                                                                         \
    __typeof__(__builtin_choose_expr((operand) == BLOCK, NO_BLOCK, UINT64_MAX)) the_##operand
#define ARGUMENT(operand)                                                                          \
    _Generic(the_##operand, block : variable_of, default : number_itself)(the_##operand)
#define PARAMETERS(...) EACH(PARAMETER, void, ##__VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT, 0, ##__VA_ARGS__)

static inline uint64_t variable_of(block given)
{
    return given.variable;
}

static inline uint64_t number_itself(uint64_t number)
{
    return number;
}

#define STEP(function, op, operands)                                                               \
    static inline block function(PARAMETERS operands)                                              \
    {                                                                                              \
        return perform(op, (uint64_t[MAX_OPERANDS]){ARGUMENTS operands});                          \
    }
#define CALL(id, number, word, name, needs, traits, operands, ...)                                 \
    STEP(checked_##name, OP_##id, operands)
#define OPERATION(id, number, word, name, needs, traits, operands, ...)                            \
    STEP(name, OP_##id, operands)
#include "trace/operations.def"

#endif
