/* All that the harness knows of the processor and of its kernel. The command's side of this is
   scripts/heapproof_cli/machine.py.

   Each machine defines:
     registers_at_fault  what a signal's context says of the instruction that faulted.
     write_jump          puts a jump, which leaves every argument as it is, at a function's entry.
     HAS_COROUTINES      whether it has the next four.
     thread_pointer, set_thread_pointer
                         Each coroutine has its own, so thread-local objects, errno and ids that
                         are read in assembly all differ between them.
     prepare_stack       makes a stack that calls a function, which must not return, when it is
                         first switched to.
     switch_stack        keeps this stack in `from`, and goes on where `to` was kept. */
#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef KERNEL_PAGE_BYTES
#define KERNEL_PAGE_BYTES 4096
#endif
#define PAGE_BYTES ((size_t)KERNEL_PAGE_BYTES)

/* The system call behind mmap, and the bytes in a unit of its offset. */
#ifdef SYS_mmap2
enum { MMAP_CALL = SYS_mmap2, MMAP_OFFSET_UNIT = 4096 };
#else
enum { MMAP_CALL = SYS_mmap, MMAP_OFFSET_UNIT = 1 };
#endif

struct fault_registers {
    uintptr_t instruction, stack;
    bool writes;
};

#if defined(__x86_64__)

#include <asm/prctl.h>

#define HAS_COROUTINES 1
enum { JUMP_BYTES = 13, SAVED_REGISTERS = 6, WRITE_FAULT = 2, MAY_WRITE_FS = 2 };

static inline struct fault_registers registers_at_fault(const ucontext_t *machine)
{
    const greg_t *saved = machine->uc_mcontext.gregs;
    return (struct fault_registers){saved[REG_RIP], saved[REG_RSP], saved[REG_ERR] & WRITE_FAULT};
}

/* movabs $destination, %r11; jmp *%r11 */
static inline void write_jump(uint8_t *code, void (*destination)(void))
{
    uint8_t jump[JUMP_BYTES] = {0x49, 0xBB, [10] = 0x41, 0xFF, 0xE3};
    memcpy(jump + 2, &destination, sizeof destination);
    memcpy(code, jump, sizeof jump);
}

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

static inline void set_thread_pointer(uintptr_t pointer)
{
    static int has_instruction = -1; /* since Linux 5.9 */
    if (has_instruction < 0)
        has_instruction = (getauxval(AT_HWCAP2) & MAY_WRITE_FS) != 0;
    if (has_instruction)
        __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    else
        syscall(SYS_arch_prctl, ARCH_SET_FS, pointer);
}

static inline void *prepare_stack(void *top, void (*function)(void))
{
    uintptr_t *words = top;
    *--words = 0; /* the return address at which a backtrace ends */
    *--words = (uintptr_t)function;
    return words - SAVED_REGISTERS;
}

void switch_stack(void **from, void *to);
__asm__(".pushsection .text\nswitch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

#elif defined(__aarch64__)

#define HAS_COROUTINES 1
#define MAP_32BIT 0 /* only x86 has it */
enum { JUMP_BYTES = 12, SAVED_REGISTERS = 22, WRITE_FAULT = 1 << 6 };

/* The kernel appends records to the registers, of which one holds the cause of the exception. */
static inline struct fault_registers registers_at_fault(const ucontext_t *machine)
{
    const mcontext_t *saved = &machine->uc_mcontext;
    const struct esr_context *record = (const void *)saved->__reserved;
    while (record->head.magic != 0 && record->head.magic != ESR_MAGIC)
        record = (const void *)((const char *)record + record->head.size);
    bool writes = record->head.magic == ESR_MAGIC && (record->esr & WRITE_FAULT);
    return (struct fault_registers){saved->pc, saved->sp, writes};
}

/* movz x16, #low; movk x16, #high, lsl 16; br x16. Programs are not position-independent, so 32
   bits reach. A function that only jumps to another has no room, and needs no jump of its own. */
static inline void write_jump(uint8_t *code, void (*destination)(void))
{
    enum { OPCODE_SHIFT = 26, BRANCH = 5 };
    uint32_t to = (uint32_t)(uintptr_t)destination;
    uint32_t jump[] = {0xD2800010 | (to & 0xFFFF) << 5, 0xF2A00010 | to >> 16 << 5, 0xD61F0200};
    if (*(const uint32_t *)code >> OPCODE_SHIFT == BRANCH)
        return;
    memcpy(code, jump, sizeof jump);
    __builtin___clear_cache((char *)code, (char *)code + sizeof jump);
}

static inline uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline void set_thread_pointer(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

/* The lowest words are where to go on, and the frame and link registers, at which a backtrace ends. */
static inline void *prepare_stack(void *top, void (*function)(void))
{
    uintptr_t *words = (uintptr_t *)top - SAVED_REGISTERS;
    words[0] = (uintptr_t)function;
    words[2] = words[3] = 0;
    return words;
}

#define EACH_PAIR(move)                                                                            \
    move " x29, x30, [sp, 16]\n" move " x19, x20, [sp, 32]\n" move " x21, x22, [sp, 48]\n" move    \
         " x23, x24, [sp, 64]\n" move " x25, x26, [sp, 80]\n" move " x27, x28, [sp, 96]\n" move    \
         " d8, d9, [sp, 112]\n" move " d10, d11, [sp, 128]\n" move " d12, d13, [sp, 144]\n" move   \
         " d14, d15, [sp, 160]\n"

void switch_stack(void **from, void *to);
// clang-format off
__asm__(".pushsection .text\n.balign 4\nswitch_stack:\n"
        "str x30, [sp, -176]!\n" EACH_PAIR("stp")
        "mov x16, sp\nstr x16, [x0]\nmov sp, x1\n"
        EACH_PAIR("ldp") "ldr x16, [sp], 176\nret x16\n.popsection");
// clang-format on

#elif defined(__i386__)

#define HAS_COROUTINES 0
enum { JUMP_BYTES = 5, WRITE_FAULT = 2 };

static inline struct fault_registers registers_at_fault(const ucontext_t *machine)
{
    const greg_t *saved = machine->uc_mcontext.gregs;
    return (struct fault_registers){saved[REG_EIP], saved[REG_ESP], saved[REG_ERR] & WRITE_FAULT};
}

static inline void write_jump(uint8_t *code, void (*destination)(void))
{
    uintptr_t distance = (uintptr_t)destination - (uintptr_t)code - JUMP_BYTES;
    code[0] = 0xE9;
    memcpy(code + 1, &distance, sizeof distance);
}

#else
#error "the harness runs on x86-64, i386 and aarch64"
#endif

#ifdef __aarch64__
#define reads_time_stamp(machine) false
#define real_time_stamp() 0
#define answer_time_stamp(machine, ticks, processor) ((void)0)
#else
#ifdef __x86_64__
enum { INSTRUCTION = REG_RIP, LOW_HALF = REG_RAX, HIGH_HALF = REG_RDX, PROCESSOR_NUMBER = REG_RCX };
#else
enum { INSTRUCTION = REG_EIP, LOW_HALF = REG_EAX, HIGH_HALF = REG_EDX, PROCESSOR_NUMBER = REG_ECX };
#endif
#define real_time_stamp __builtin_ia32_rdtsc

/* The length of the instruction that faulted if it is rdtsc or rdtscp, or else 0. */
static inline int reads_time_stamp(const ucontext_t *machine)
{
    const uint8_t *code = (const uint8_t *)machine->uc_mcontext.gregs[INSTRUCTION];
    return code[0] != 0x0F ? 0 : code[1] == 0x31 ? 2 : code[1] == 0x01 && code[2] == 0xF9 ? 3 : 0;
}

static inline void answer_time_stamp(ucontext_t *machine, uint64_t ticks, int (*processor)(void))
{
    greg_t *saved = machine->uc_mcontext.gregs;
    if (reads_time_stamp(machine) == 3)
        saved[PROCESSOR_NUMBER] = processor == NULL ? 0 : processor();
    saved[LOW_HALF] = (greg_t)(uint32_t)ticks;
    saved[HIGH_HALF] = (greg_t)(ticks >> 32);
    saved[INSTRUCTION] += reads_time_stamp(machine);
}
#endif

#if !HAS_COROUTINES
#define thread_pointer() ((uintptr_t)0)
#define set_thread_pointer(pointer) ((void)(pointer))
#define prepare_stack(top, function) ((void)(function), (top))
#define switch_stack(from, to) ((void)(from), (void)(to), abort())
#endif

#endif
