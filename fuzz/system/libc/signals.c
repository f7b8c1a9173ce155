#include "system/system.h"

#include <string.h>

void signals_reset(struct signals *signals)
{
    if (signals->has_actions)
        memset(signals->actions, 0, sizeof signals->actions);
    signals->has_actions = false;
}

int simulated_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    /* glibc's sigset_t has room for 1024 signals, but Linux has only 64. */
    uint64_t before = context.blocked_signals, given = 0;
    if (set != NULL && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    if (set != NULL) {
        memcpy(&given, set, sizeof given);
        context.blocked_signals = how == SIG_SETMASK ? given
                                  : how == SIG_BLOCK ? before | given
                                                     : before & ~given;
    }
    if (old != NULL)
        memcpy(old, &before, sizeof before);
    return 0;
}

int simulated_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return or_errno(simulated_pthread_sigmask(how, set, old));
}

int simulated_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number <= 0 || number >= NSIG ||
        (action != NULL && (number == SIGKILL || number == SIGSTOP))) {
        return (int)fail_with(EINVAL);
    }
    struct signals *signals = &current_system->signals;
    struct sigaction before = signals->actions[number];
    if (action != NULL)
        signals->actions[number] = *action;
    if (old != NULL)
        *old = before;
    signals->has_actions = true;
    return 0;
}

sighandler_t simulated_signal(int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
    return simulated_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

bool deliver_fault(struct signals *signals, int number, siginfo_t *info, void *machine)
{
    struct sigaction action = signals->actions[number];
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        context.blocked_signals >> (number - 1) & 1)
        return false;
    if (action.sa_flags & SA_RESETHAND)
        signals->actions[number].sa_handler = SIG_DFL;
    uint64_t before = context.blocked_signals;
    current_system->grants.is_generous = true;
    if (!(action.sa_flags & SA_NODEFER))
        context.blocked_signals |= UINT64_C(1) << (number - 1);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, machine);
    else
        action.sa_handler(number);
    context.blocked_signals = before;
    current_system->grants.is_generous = false;
    return true;
}

bool handles_faults(const struct signals *signals)
{
    return signals->actions[SIGSEGV].sa_handler != SIG_DFL &&
           signals->actions[SIGSEGV].sa_handler != SIG_IGN;
}
