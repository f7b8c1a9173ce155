#include "base/machine.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__

#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SAVED_REGISTERS = 6, MAY_WRITE_FS = 2 };

uintptr_t thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

void set_thread_pointer(uintptr_t pointer)
{
    static int has_instruction = -1; /* since Linux 5.9 */
    if (has_instruction < 0)
        has_instruction = (getauxval(AT_HWCAP2) & MAY_WRITE_FS) != 0;
    if (has_instruction)
        __asm__ volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    else
        syscall(SYS_arch_prctl, ARCH_SET_FS, pointer);
}

void *prepare_stack(void *top, void (*function)(void))
{
    uintptr_t *words = top;
    *--words = 0; /* the return address at which a backtrace ends */
    *--words = (uintptr_t)function;
    return words - SAVED_REGISTERS;
}

__asm__(".pushsection .text\n.globl switch_stack\nswitch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

/* movabs $destination, %r11; jmp *%r11 */
void write_jump(uint8_t *code, void (*destination)(void))
{
    uint8_t jump[JUMP_BYTES] = {0x49, 0xBB, [10] = 0x41, 0xFF, 0xE3};
    memcpy(jump + 2, &destination, sizeof destination);
    memcpy(code, jump, sizeof jump);
}

#else

uintptr_t thread_pointer(void)
{
    return 0;
}

void set_thread_pointer(uintptr_t pointer)
{
    (void)pointer;
}

void *prepare_stack(void *top, void (*function)(void))
{
    (void)top, (void)function;
    abort();
}

void switch_stack(void **from, void *to)
{
    (void)from, (void)to;
    abort();
}

void write_jump(uint8_t *code, void (*destination)(void))
{
    uintptr_t distance = (uintptr_t)destination - (uintptr_t)code - 1 - sizeof distance;
    code[0] = 0xE9;
    memcpy(code + 1, &distance, sizeof distance);
}

#endif
