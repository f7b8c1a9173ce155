#include "system/system.h"

#include <errno.h>
#include <string.h>

static _Thread_local sigset_t blocked;

void signals_reset(struct signals *signals)
{
    if (signals->has_actions)
        memset(signals->actions, 0, sizeof signals->actions);
    signals->has_actions = false;
    blocked = (sigset_t){0};
}

int simulated_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t before = blocked;
    if (set != NULL && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    /* glibc's sigset_t has room for 1024 signals, but only the first word or two are used. */
    for (size_t i = 0; set != NULL && i < (NSIG - 1) / (8 * sizeof(long)); i++)
        blocked.__val[i] = how == SIG_SETMASK ? set->__val[i]
                           : how == SIG_BLOCK ? before.__val[i] | set->__val[i]
                                              : before.__val[i] & ~set->__val[i];
    if (old != NULL)
        *old = before;
    return 0;
}

int simulated_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    if (simulated_pthread_sigmask(how, set, old) == 0)
        return 0;
    errno = EINVAL;
    return -1;
}

int simulated_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number <= 0 || number >= NSIG ||
        (action != NULL && (number == SIGKILL || number == SIGSTOP))) {
        errno = EINVAL;
        return -1;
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
        sigismember(&blocked, number))
        return false;
    if (action.sa_flags & SA_RESETHAND)
        signals->actions[number].sa_handler = SIG_DFL;
    sigset_t before = blocked;
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&blocked, number);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, machine);
    else
        action.sa_handler(number);
    blocked = before;
    return true;
}
