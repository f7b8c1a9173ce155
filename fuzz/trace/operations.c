#include "trace/operations.h"

#define UNWRAPPED(...) __VA_ARGS__

const struct operation operations[OP_COUNT] = {
#define OPERATION(id, number, word, name, needs, traits, operands, ...)                            \
    [number] = {word, #name, {UNWRAPPED operands}},
#include "trace/operations.def"
};

struct operand_form form_of(enum operand operand)
{
    const size_t size = offsetof(struct call, size), extra = offsetof(struct call, extra);
    switch (operand) {
    case SIZE:
    case POOL_SIZE:
    case DISTANCE:
        return (struct operand_form){size, "a size", .most = UINT64_MAX};
    case MILLISECONDS:
        return (struct operand_form){size, "a number of milliseconds", .most = UINT64_MAX};
    case COUNT:
        return (struct operand_form){extra, "a count", .most = UINT64_MAX};
    case ALIGNMENT:
    case ANY_ALIGNMENT:
        return (struct operand_form){extra, "an alignment", .most = UINT64_MAX};
    case SMALL_COUNT:
        return (struct operand_form){offsetof(struct call, third), "a count", .most = UINT16_MAX};
    case OFFSET:
        return (struct operand_form){offsetof(struct call, third), "an offset", .most = UINT16_MAX};
    case STEPS_BACK:
        return (struct operand_form){size, "a number of steps back", NULL, true, 0, UINT64_MAX};
    case POOL_OFFSET:
        return (struct operand_form){extra, "an offset", "offset", true, 0, UINT64_MAX};
    case PLACE:
        return (struct operand_form){
            offsetof(struct call, third), "a place", "place", true, APART_ABOVE, TOUCHING_BELOW};
    case PASSES:
        return (struct operand_form){size, "a number of passes", .most = UINT64_MAX};
    case REFUSALS:
        return (struct operand_form){size, "a count", NULL, true, 1, UINT64_MAX};
    case AFTER:
        return (struct operand_form){extra, "a count", "after", true, 0, UINT64_MAX};
    case ORDER:
        return (struct operand_form){extra, "the order", NULL, true, 0, 2};
    case BLOCK:
    case NO_OPERAND:
        break;
    }
    return (struct operand_form){.offset = extra, .most = FROM_NULL};
}

uint64_t *operand_in(struct call *call, enum operand operand)
{
    return (uint64_t *)((char *)call + form_of(operand).offset);
}
