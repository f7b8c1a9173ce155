/* What the harness needs to know of the processor and of its kernel's pages. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define PAGE_BYTES ((size_t)4096)

struct fault_registers {
    uintptr_t instruction, stack;
    bool writes;
};

static inline struct fault_registers registers_at_fault(const ucontext_t *machine)
{
    enum { WRITE_FAULT = 2 };
    const greg_t *registers = machine->uc_mcontext.gregs;
    bool writes = registers[REG_ERR] & WRITE_FAULT;
#ifdef __x86_64__
    return (struct fault_registers){registers[REG_RIP], registers[REG_RSP], writes};
#else
    return (struct fault_registers){registers[REG_EIP], registers[REG_ESP], writes};
#endif
}

#endif
