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

/* Threads are coroutines. Each has a thread pointer of its own, so thread-local objects, errno and
   ids that are read in assembly all differ between them. */
#ifdef __x86_64__
#define HAS_COROUTINES 1
#else
#define HAS_COROUTINES 0
#endif

uintptr_t thread_pointer(void);
void set_thread_pointer(uintptr_t pointer);

/* A stack that calls the function when it is first switched to. The function must not return. */
void *prepare_stack(void *top, void (*function)(void));

/* Keeps this stack in `from`, and goes on where `to` was kept. */
void switch_stack(void **from, void *to);

enum { JUMP_BYTES = 13 };

/* Writes a jump that leaves every argument as it is. */
void write_jump(uint8_t *code, void (*destination)(void));

#endif
