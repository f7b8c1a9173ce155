#include "model/rules.h"

#include <string.h>

const char *const kind_names[KIND_COUNT] = {
    [KIND_OVERLAP] = "overlap",
    [KIND_MISALIGNED] = "misaligned",
    [KIND_CORRUPTED] = "corrupted",
    [KIND_OUT_OF_BOUNDS] = "out-of-bounds",
    [KIND_IMPOSSIBLE_SIZE] = "impossible-size",
    [KIND_REALLOC_CONTENTS] = "realloc-contents",
    [KIND_CALLOC_DIRTY] = "calloc-dirty",
    [KIND_USABLE_SIZE] = "usable-size",
    [KIND_LOST_MEMORY] = "lost-memory",
    [KIND_CONTRACT] = "contract",
    [KIND_CHECKER] = "checker",
    [KIND_LOCK] = "lock",
    [KIND_RACE] = "race",
    [KIND_CRASH] = "crash",
    [KIND_HANG] = "hang",
};

const struct rule_text rules[RULE_COUNT] = {
    [RULE_OVERLAP] = {"overlap", KIND_OVERLAP, FATAL, "returned memory that is still in use"},
    [RULE_ZERO_SHARED] = {"zero-shared", KIND_OVERLAP, MILD,
                          "made a block of size 0 share its address with another"},
    [RULE_MISALIGNED] = {"misaligned", KIND_MISALIGNED, MILD, "returned a misaligned block"},
    [RULE_MISALIGNED_ACCESS] = {"misaligned-access", KIND_MISALIGNED, MILD,
                                "used a misaligned pointer"},
    [RULE_CORRUPTED] = {"corrupted", KIND_CORRUPTED, FATAL, "left a live block changed"},
    [RULE_FAILED_REALLOC] = {"failed-realloc", KIND_CORRUPTED, FATAL,
                             "failed, but changed the block"},
    [RULE_RELEASED_LIVE] = {"released-live", KIND_CORRUPTED, FATAL,
                            "gave memory that is in use back to the system"},
    [RULE_BLOCK_OUTSIDE] = {"block-outside", KIND_OUT_OF_BOUNDS, FATAL,
                            "returned a block outside the memory that the allocator has"},
    [RULE_READ_OUTSIDE] = {"read-outside", KIND_OUT_OF_BOUNDS, FATAL,
                           "read outside the memory that the allocator has"},
    [RULE_WROTE_OUTSIDE] = {"wrote-outside", KIND_OUT_OF_BOUNDS, FATAL,
                            "wrote outside the memory that the allocator has"},
    [RULE_RELEASED_FOREIGN] = {"released-foreign", KIND_OUT_OF_BOUNDS, FATAL,
                               "gave back memory that is not the allocator's"},
    [RULE_BAD_INDEX] = {"bad-index", KIND_OUT_OF_BOUNDS, MILD, "indexed past an array"},
    [RULE_IMPOSSIBLE_SIZE] = {"impossible-size", KIND_IMPOSSIBLE_SIZE, FATAL,
                              "returned a block for a size that cannot fit"},
    [RULE_PRODUCT_WRAPS] = {"product-wraps", KIND_IMPOSSIBLE_SIZE, FATAL,
                            "returned a block although count * size overflows"},
    [RULE_REALLOC_CONTENTS] = {"realloc-contents", KIND_REALLOC_CONTENTS, MILD,
                               "did not keep the block's contents"},
    [RULE_CALLOC_DIRTY] = {"calloc-dirty", KIND_CALLOC_DIRTY, MILD,
                           "returned memory that is not zeroed"},
    [RULE_USABLE_TOO_SMALL] = {"usable-too-small", KIND_USABLE_SIZE, MILD,
                               "returned a block whose usable size is below the request"},
    [RULE_USABLE_TOO_LARGE] = {"usable-too-large", KIND_USABLE_SIZE, MILD,
                               "shows that a usable size is more than the block has"},
    [RULE_LOST_MEMORY] = {"lost-memory", KIND_LOST_MEMORY, FATAL,
                          "loses memory for good each time it is repeated"},
    [RULE_ERROR_CODE] = {"error-code", KIND_CONTRACT, MILD, "returned the wrong code"},
    [RULE_ERROR_OUTPUT] = {"error-output", KIND_CONTRACT, MILD,
                           "left the wrong value in its output pointer"},
    [RULE_LAB_NULL] = {"lab-null", KIND_CONTRACT, MILD,
                       "returned NULL within the lab's heap limit"},
    [RULE_LAB_DRIVER] = {"lab-driver", KIND_CONTRACT, FATAL, "fails the lab's driver"},
    [RULE_CHECKER] = {"checker", KIND_CHECKER, MILD,
                      "left a heap that the allocator's own checker rejects"},
    [RULE_OWN_FAILURE] = {"own-failure", KIND_CHECKER, FATAL,
                          "failed one of the allocator's own checks"},
    [RULE_LOCK_HELD] = {"lock-held", KIND_LOCK, FATAL, "returned with the lock held"},
    [RULE_LOCK_NOT_HELD] = {"lock-not-held", KIND_LOCK, FATAL,
                            "released a lock that it did not hold"},
    [RULE_LOCK_TWICE] = {"lock-twice", KIND_LOCK, FATAL, "waits for a lock that it holds itself"},
    [RULE_UNLOCKED_GROWTH] = {"unlocked-growth", KIND_LOCK, MILD, "grew the heap without the lock"},
    [RULE_RACE] = {"race", KIND_RACE, FATAL, "raced with another thread"},
    [RULE_CRASH] = {"crash", KIND_CRASH, FATAL, "crashed"},
    [RULE_ASSERTION] = {"assertion", KIND_CRASH, FATAL, "stopped the program"},
    [RULE_UNDEFINED] = {"undefined", KIND_CRASH, MILD, "has undefined behaviour"},
    [RULE_HANG] = {"hang", KIND_HANG, FATAL, "did not return"},
    [RULE_ERRNO] = {"errno", KIND_CONTRACT, NOTE, "failed without setting errno to ENOMEM"},
    [RULE_NULLED_OUTPUT] = {"nulled-output", KIND_CONTRACT, NOTE,
                            "failed and set its output pointer to NULL"},
    [RULE_NOT_REUSED] = {"not-reused", KIND_LOST_MEMORY, NOTE,
                         "failed, although a block of that size had just been freed"},
    [RULE_NOT_MERGED] = {"not-merged", KIND_LOST_MEMORY, NOTE,
                         "failed on an empty heap, although that size had fitted before"},
};

enum rule rule_named(const char *name)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && strcmp(rules[rule].name, name) != 0)
        rule++;
    return rule;
}

bool is_damage(enum rule rule)
{
    bool fatal = rules[rule].severity == FATAL && rule != RULE_HANG;
    return fatal || rule == RULE_REALLOC_CONTENTS || rule == RULE_CHECKER ||
           rule == RULE_MISALIGNED_ACCESS || rule == RULE_BAD_INDEX;
}
