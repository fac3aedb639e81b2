#include "cli/signals.h"

#include "exec/memory/sharing.h"
#include "base/host_clock.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { REQUEST_SECONDS = 5 };

// A signal handler can be given no argument.
static Machine *_Atomic listener;
static _Atomic Recipient recipient;
static _Atomic int request;
static _Atomic double request_time;
static _Atomic uint64_t unheard; // by this process, whatever a replayed one had

static bool can_be_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGTRAP;
}

static bool is_ending(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT || signal == SIGXCPU;
}

static bool asks_to_end(int signal) { return is_ending(signal) && !(unheard >> (signal - 1) & 1); }

static void pass_on(int number, siginfo_t *info, void *context) {
    (void)context;
    Machine *machine = listener;
    if (number == SIGBUS && info->si_code == BUS_ADRERR && machine && memory_mend(machine->memory, info->si_addr)) {
        host_post_signal(machine->host, &(HostSignal){.number = number, .code = BUS_ADRERR});
        return;
    }
    if (can_be_fault(number) && info->si_code > 0) { // the simulator's own: let it happen again, and end us
        signal(number, SIG_DFL);
        return;
    }
    // The guest's write raises its own SIGPIPE, and ours only fail.
    if (!machine || (number == SIGPIPE && info->si_pid == getpid())) return;
    bool is_for_prompt = number == SIGINT && recipient == TO_PROMPT;
    bool ends = !is_for_prompt && asks_to_end(number);
    if (ends) {
        request_time = host_seconds();
        request = number;
    }
    if (is_for_prompt || (ends && recipient != TO_GUEST)) {
        host_interrupt(machine->host);
        return;
    }
    int value = number == SIGCHLD ? info->si_status : info->si_int;
    host_post_signal(machine->host, &(HostSignal){number, info->si_code, info->si_pid, (int32_t)info->si_uid, value});
}

// A read from the terminal in the background would be restarted for ever. The signals that end a run, the time limit's
// SIGCONT among them, must get the guest out of any call; but a debugger's own calls have to go on.
static bool interrupts_calls(int signal, bool debugging) {
    if (signal == SIGTTIN || signal == SIGTTOU) return true;
    return !debugging && (signal == SIGCONT || is_ending(signal));
}

void signals_catch(CoreOptions *options, bool debugging) {
    struct sigaction action = {.sa_sigaction = pass_on}, old;
    sigset_t blocked;
    sigfillset(&action.sa_mask);
    sigprocmask(SIG_SETMASK, &action.sa_mask, &blocked);
    for (int number = 1; number < NSIG; number++) {
        uint64_t bit = 1ull << (number - 1);
        action.sa_flags = SA_SIGINFO | (interrupts_calls(number, debugging) ? 0 : SA_RESTART);
        if (sigaction(number, &action, &old) == 0 && old.sa_handler == SIG_IGN) options->ignored_signals |= bit;
        if (sigismember(&blocked, number) == 1) options->blocked_signals |= bit;
    }
    unheard = options->ignored_signals | options->blocked_signals;
}

void signals_pass_to(Machine *machine) {
    sigset_t none;
    sigemptyset(&none);
    listener = machine;
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_redirect(Recipient to) { recipient = to; }

int signals_request_to_end(void) {
    return recipient != TO_GUEST || host_seconds() - request_time < REQUEST_SECONDS ? request : 0;
}

void die_of(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); // the simulator's core would say nothing about the guest
    // signal() refuses the two that the C library keeps, and make starts its commands with those ignored.
    syscall(SYS_rt_sigaction, number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL, sizeof(uint64_t));
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}
