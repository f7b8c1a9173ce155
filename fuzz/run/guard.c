#include "run/guard.h"

#include "run/watchdog.h"

#include <string.h>

enum { NEAR_STACK = 64 << 10 };

static _Noreturn void fail_for_signal(struct system *system, int number, siginfo_t *info,
                                      bool is_access, void *machine)
{
    struct verdict *verdict = system->verdict;
    struct fault_registers at = registers_at_fault(machine);
    struct site site = AT(at.instruction);
    uintptr_t address = (uintptr_t)info->si_addr;
    const char *verb = at.writes ? "writes" : "reads";
    context.interrupted = true;
    cut_if_libstdcxx_failed(system, at.instruction);
    if (is_access)
        cut_if_not_simulated(system, (struct bytes){address, 1});
    if (is_access && touches(&system->mappings.restricted, address, address + 1))
        fail_at(verdict, site, at.writes ? RULE_WROTE_OUTSIDE : RULE_READ_OUTSIDE,
                (struct bytes){address, 1}, "%s at %s, which its protection forbids", verb,
                describe_address(system, address));
    if (is_access && space_contains(&system->space, address))
        fail_at(verdict, site, at.writes ? RULE_WROTE_OUTSIDE : RULE_READ_OUTSIDE,
                (struct bytes){address, 1}, "%s at %s", verb, describe_address(system, address));
    /* Under ASan, a wild pointer faults on its shadow first, so the address would mislead. */
    if (is_access && address < PAGE_BYTES)
        fail_at(verdict, site, RULE_CRASH, NO_BYTES, "%s through a null pointer, at address %zu",
                verb, (size_t)address);
    /* Where the stack runs out differs from run to run, so that has no site. */
    if (is_access && address - at.stack + NEAR_STACK < 2 * NEAR_STACK)
        fail(verdict, RULE_CRASH, NO_BYTES, "stack overflow");
    if (number == SIGSEGV || (number == SIGBUS && !is_access))
        fail_at(verdict, site, RULE_CRASH, NO_BYTES, "segmentation fault at a wild pointer");
    fail_at(verdict, site, number == SIGABRT ? RULE_ASSERTION : RULE_CRASH, NO_BYTES, "%s",
            strsignal(number));
}

static void on_fault(int number, siginfo_t *info, void *machine)
{
    struct system *system = current_system;
    uintptr_t address = (uintptr_t)info->si_addr;
    bool is_access = (number == SIGSEGV || number == SIGBUS) && info->si_code != SI_KERNEL;
    if (serve_time_stamp(system, info, machine))
        return;
    if (system->verdict->is_running) {
        if (deliver_fault(&system->signals, number, info, machine))
            return;
        if (context.in_target)
            fail_for_signal(system, number, info, is_access, machine);
        if (is_access)
            fail(system->verdict, RULE_BLOCK_OUTSIDE, (struct bytes){address, 1},
                 "%s cannot be accessed", describe_address(system, address));
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void guard_process(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    static _Alignas(16) char spare_stack[128 << 10]; /* ASan dies on an unaligned one */
    /* The handler leaves by a jump, so it must not block its own signal. */
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        sigaction(faults[i], &action, NULL);
    unblock_signals();
    start_watchdog();
}

static void jump_back(struct verdict *verdict)
{
    verdict->is_running = false;
    leave_coroutines(&current_system->scheduler);
    siglongjmp(current_run()->way_back, 1);
}

void run_guarded(struct run *run, const struct run_options *options, driver *drive,
                 const struct trace *trace)
{
    run_prepare(run, options);
    run->verdict.leave = jump_back;
    if (profile.calls_outside)
        note_descriptors(&run->system.descriptors);
    if (sigsetjmp(run->way_back, 0) == 0) {
        run->verdict.is_running = true;
        drive(run, trace);
        run->verdict.is_running = false;
    }
    if (profile.calls_outside) {
        close_new_descriptors(&run->system.descriptors);
        unblock_signals(); /* a system call may have blocked them */
    }
}
