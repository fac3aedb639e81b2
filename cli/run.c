#include "cli/run.h"

#include "cli/values.h"
#include "sim/report.h"
#include "exec/memory_sharing.h"

#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

// A signal handler can be given no argument.
static Machine *volatile listener;
static volatile bool debugging; // Ctrl-C is then for the debugger

RunOptions run_defaults(void) {
    return (RunOptions){
        .machine = {.environment = environ,
                    .engine.level = host_best_level(),
                    .host.owns_process = true,
                    .notices = stderr},
        .observers = {.traced_addresses = WHOLE_RANGE, .traced_packets = WHOLE_RANGE},
        .max_packets = UINT64_MAX,
    };
}

static bool can_be_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGTRAP;
}

static void pass_on(int number, siginfo_t *info, void *context) {
    (void)context;
    if (number == SIGBUS && info->si_code == BUS_ADRERR && listener && memory_mend(listener->memory, info->si_addr)) {
        host_post_signal(listener->host, &(HostSignal){.number = number, .code = BUS_ADRERR});
        return;
    }
    if (can_be_fault(number) && info->si_code > 0) { // the simulator's own: let it happen again, and end us
        signal(number, SIG_DFL);
        return;
    }
    // The guest's write raises its own SIGPIPE, and ours only fail.
    if (!listener || (number == SIGPIPE && info->si_pid == getpid())) return;
    if (number == SIGINT && debugging) {
        host_interrupt(listener->host);
        return;
    }
    int value = number == SIGCHLD ? info->si_status : info->si_int;
    host_post_signal(listener->host, &(HostSignal){number, info->si_code, info->si_pid, (int32_t)info->si_uid, value});
}

// Leaves all signals blocked, since there is no guest to take them yet.
static void catch_signals(MachineOptions *options) {
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    sigset_t blocked;
    sigfillset(&action.sa_mask);
    sigprocmask(SIG_SETMASK, &action.sa_mask, &blocked);
    for (int number = 1; number < NSIG; number++) {
        uint64_t bit = 1ull << (number - 1);
        // A read from the terminal in the background would be restarted for ever.
        action.sa_flags = SA_SIGINFO | (number == SIGTTIN || number == SIGTTOU ? 0 : SA_RESTART);
        if (sigaction(number, &action, &old) == 0 && old.sa_handler == SIG_IGN) options->ignored_signals |= bit;
        if (sigismember(&blocked, number) == 1) options->blocked_signals |= bit;
    }
}

static void allow_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void die_of(int number) {
    prctl(PR_SET_DUMPABLE, 0); // the simulator's core would say nothing about the guest
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int exit_status(const Machine *machine, Halt halt) {
    switch (halt.kind) {
    case HALT_EXITED: return halt.status;
    case HALT_FAULT:
    case HALT_KILLED: return EXIT_SIGNAL + halt.signal;
    case HALT_FAILED: return (int)machine->failure.kind;
    default: return EXIT_LIMIT;
    }
}

// Like a shell, we keep quiet about a closed pipe; and what a child is killed by is for its parent to judge.
static bool deserves_report(const Machine *machine, Halt halt) {
    if (halt.kind == HALT_KILLED) return halt.signal == SIGABRT || (!machine->forked && halt.signal != SIGPIPE);
    return halt.kind != HALT_EXITED;
}

// Neither waits for the compiler's thread, nor pulls LLVM from under it.
static _Noreturn void leave(int status) {
    fflush(NULL);
    _exit(status);
}

static void debug(const RunOptions *options, Machine *machine) {
    debugging = true;
    int status = options->debugger(machine, &options->debug);
    if (status != DEBUGGER_LEFT) leave(status);
    debugging = false;
}

static bool measures_one_pass(const RunOptions *run) {
    for (int kind = 0; kind < REPORT_COUNT; kind++)
        if (run->observers.paths[kind]) return true;
    return run->observers.summary || run->max_packets != UINT64_MAX;
}

int run_program(RunOptions *options) {
    if (options->debugger && measures_one_pass(options))
        usage_error("a debugged run goes back and forth, so it can have no packet limit, statistics, coverage, profile "
                    "or trace");
    mallopt(M_MMAP_THRESHOLD, 32 << 10); // a machine's tables are mostly unused, and so need not be cleared
    setvbuf(stderr, NULL, _IOLBF, 0);    // whole lines, since a guest's processes share it
    catch_signals(&options->machine);
    Failure failure;
    Machine *machine = machine_create(&options->machine, &failure);
    Observers *observers = machine ? observers_start(machine, &options->observers, &failure) : NULL;
    if (!observers) {
        fprintf(stderr, "hexsim: %s\n", failure.text);
        int status = machine || !options->load_failure_status ? (int)failure.kind : options->load_failure_status;
        machine_destroy(machine);
        return status;
    }
    listener = machine;
    allow_signals();
    if (options->before) options->before(options, machine);
    if (options->debugger) debug(options, machine);

    Halt halt = observers_run(observers, options->max_packets);
    if (deserves_report(machine, halt)) report_halt(machine, halt, stderr);
    if (!observers_finish(observers, &machine->failure))
        report_halt(machine, halt = (Halt){.kind = HALT_FAILED}, stderr);
    if (options->packets_run && !machine->forked) *options->packets_run = machine->state.counters.packets;
    if (halt.signal && (options->die_of_signal || machine->forked)) die_of(halt.signal);

    int status = exit_status(machine, halt);
    if (options->after && !machine->forked) status = options->after(options, machine, halt, status);
    leave(status);
}
