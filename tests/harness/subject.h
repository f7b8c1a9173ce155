/* A target for the tests of the core: a bump allocator on sbrk, whose faults a test switches on. */
#ifndef TESTS_HARNESS_SUBJECT_H
#define TESTS_HARNESS_SUBJECT_H

#include "drivers/drivers.h"

enum subject_fault {
    NO_FAULT,
    REPEATS_ADDRESS,
    SCRIBBLES,
    SKIPS_CLEARING,
    SKIPS_COPYING,
    MISALIGNS,
    CRASHES,
    SPINS,
    LEAKS,
    SWELLS, /* the process seems to fill the machine when a block is used again */
};

extern enum subject_fault subject_fault;

/* The profile, which a test may change. */
extern struct profile subject_profile __asm__("profile");

/* A run with the plain profile and no fault, on a system that has just been reset. */
struct run *fresh_run(void);

/* Lines are parted by semicolons. Valid until the next call. */
struct trace *parsed(const char *text);

/* Runs the lines in this process, and returns the first rule that they break, or RULE_COUNT. */
enum rule first_broken(struct run *run, const char *text);

#endif
