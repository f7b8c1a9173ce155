#include "run/guard.h"

#include "memory/space.h"
#include "run/descriptors.h"
#include "run/signals.h"
#include "target/target.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

volatile bool sequence_running;

static sigjmp_buf way_back;
static sigset_t usual_mask;

#ifdef __x86_64__
enum { INSTRUCTION = REG_RIP, STACK = REG_RSP };
#else
enum { INSTRUCTION = REG_EIP, STACK = REG_ESP };
#endif
enum { WRITE_FAULT = 2, NEAR_STACK = 64 << 10 };

static uintptr_t register_of(const ucontext_t *machine, int name)
{
    return (uintptr_t)machine->uc_mcontext.gregs[name];
}

static void on_fault(int number, siginfo_t *info, void *machine)
{
    uintptr_t site = register_of(machine, INSTRUCTION), address = (uintptr_t)info->si_addr;
    struct bytes bad = {address, 1};
    bool is_access = (number == SIGSEGV || number == SIGBUS) && info->si_code != SI_KERNEL;
    if (sequence_running && deliver_fault(number, info, machine))
        return;
    if (sequence_running && !context.in_target && is_access)
        report(RULE_BLOCK_OUTSIDE, bad, "%s cannot be accessed", describe_address(address));
    if (!sequence_running || !context.in_target) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    context.interrupted = true;
    bool writes = register_of(machine, REG_ERR) & WRITE_FAULT;
    const char *verb = writes ? "writes" : "reads";
    if (is_access && space_contains(address))
        report_at(site, writes ? RULE_WROTE_OUTSIDE : RULE_READ_OUTSIDE, bad, "%s at %s", verb,
                  describe_address(address));
    /* Under ASan, a wild pointer faults on its shadow first, so the address would mislead. */
    if (is_access && address < PAGE_BYTES)
        report_at(site, RULE_CRASH, NO_BYTES, "%s through a null pointer, at address %zu", verb,
                  (size_t)address);
    /* Where the stack runs out differs from run to run, so that has no site. */
    if (is_access && address - register_of(machine, STACK) + NEAR_STACK < 2 * NEAR_STACK)
        report(RULE_CRASH, NO_BYTES, "stack overflow");
    if (number == SIGSEGV || (number == SIGBUS && !is_access))
        report_at(site, RULE_CRASH, NO_BYTES, "segmentation fault at a wild pointer");
    report_at(site, number == SIGABRT ? RULE_ASSERTION : RULE_CRASH, NO_BYTES, "%s",
              strsignal(number));
}

void guard_process(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    static _Alignas(16) char spare_stack[128 << 10]; /* ASan dies on an unaligned one */
    /* The handler leaves by a jump, so it must not block its own signal. */
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &action, NULL);
    sigprocmask(SIG_SETMASK, &usual_mask, NULL);
    start_watchdog();
}

static void jump_back(void)
{
    sequence_running = false;
    siglongjmp(way_back, 1);
}

void run_guarded(const struct trace *trace, enum care care)
{
    leave_sequence = jump_back;
    if (profile.calls_outside)
        note_descriptors();
    if (sigsetjmp(way_back, 0) == 0) {
        context.in_target = false;
        sequence_running = true;
        run_trace(trace, care);
        sequence_running = false;
    }
    if (profile.calls_outside) {
        close_new_descriptors();
        sigprocmask(SIG_SETMASK, &usual_mask, NULL); /* a system call may have changed it */
    }
}
