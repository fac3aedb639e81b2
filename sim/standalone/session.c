// The semihosting calls about the run itself: its arguments, its clocks and counters, host commands, and its end.
#include "sim/standalone/semihosting.h"

#include "sim/standalone/events.h"
#include "sim/standalone/options.h"
#include "sim/core/clock.h"

#include <fcntl.h>
#include <sys/wait.h>

int64_t semihost_get_cmdline(Request *request) {
    char *const *arguments = request->machine->options.arguments;
    uint32_t at = request->arg[0];
    uint64_t size = 0;
    for (char *const *word = arguments; *word; word++) size += strlen(*word) + 1;
    if (size > request->arg[1]) {
        machine_notice(request->machine, "the program has room for %u bytes of command line, but it takes %llu",
                       request->arg[1], (unsigned long long)size);
        return -E2BIG;
    }
    for (char *const *word = arguments; *word; at += strlen(*word++) + 1) {
        if (strchr(*word, ' ') && word != arguments)
            machine_notice(request->machine, "a standalone program gets one string, and will split '%s' at its spaces",
                           *word);
        OR_FAIL(request_write(request, at, *word, strlen(*word)));
        OR_FAIL(request_write(request, at + strlen(*word), word[1] ? " " : "", 1));
    }
    uint32_t length_word = request->thread->cpu.reg[REG_R0 + 1] + sizeof(uint32_t);
    return request_write(request, length_word, &(uint32_t){size ? size - 1 : 0}, sizeof(uint32_t));
}

int64_t semihost_errno(Request *request) { return board_of(request->machine)->last_error; }

int64_t semihost_iserror(Request *request) { return (int32_t)request->arg[0] < 0; }

int64_t semihost_elapsed(Request *request) {
    return request_write(request, request->arg[0], &(uint64_t){cpu_timer(&request->thread->cpu)}, sizeof(uint64_t));
}

int64_t semihost_tickfreq(Request *request) {
    (void)request;
    return TIMER_HERTZ;
}

// In hundredths of a second, rounded up, since programs take 0 for a clock that does not work.
int64_t semihost_clock(Request *request) {
    return machine_time(request->machine, CLOCK_KIND_BUSY) / (NANOSECONDS / 100) + 1;
}

int64_t semihost_time(Request *request) { return machine_time(request->machine, CLOCK_KIND_CALENDAR) / NANOSECONDS; }

int64_t semihost_gettimeofday(Request *request) {
    int64_t now = machine_time(request->machine, CLOCK_KIND_CALENDAR);
    OR_FAIL(request_write(request, request->arg[0], &(int64_t){now / NANOSECONDS}, 8));
    return request_write(request, request->arg[1], &(int64_t){now % NANOSECONDS / 1000}, 8);
}

int64_t semihost_read_pcycles(Request *request) { return (int64_t)cpu_cycles(&request->thread->cpu); }
int64_t semihost_read_icount(Request *request) { return (int64_t)request->thread->cpu.counters.instructions; }

// Without a timing model, a thread's cycles are its packets.
int64_t semihost_read_cycles(Request *request) { return (int64_t)request->thread->cpu.counters.packets; }

// Where the number of a thread goes is not known, so like the SDK's own fallback this ignores it.
int64_t semihost_read_tcycles(Request *request) { return semihost_read_cycles(request); }

int64_t semihost_exit(Request *request) {
    machine_halt(request->machine, (MachineHalt){.kind = HALT_EXITED, .status = (uint8_t)request->arg[1]});
    return 0;
}

// Any other reason is some kind of failure, whatever its code.
int64_t semihost_exit_extended(Request *request) {
    enum { APPLICATION_EXIT = 0x20026 };
    if (request->arg[0] != APPLICATION_EXIT) request->arg[1] = 1;
    return semihost_exit(request);
}

int64_t semihost_coredump(Request *request) {
    const uint32_t *reg = system_thread(&request->thread->cpu)->reg;
    if (!halt_at_open_exception(request->machine, request->thread))
        machine_notice(request->machine, "thread %u reports a crash, with cause %#x and elr = 0x%08x",
                       request->thread->number, reg[SREG_SSR] & SSR_CAUSE, reg[SREG_ELR]);
    return 0;
}

static int64_t start_command(Request *request) {
    enum { NOT_RUN = 127 };
    Machine *machine = request->machine;
    char command[2 * PATH_MAX], *words[] = {"sh", "-c", command, NULL};
    OR_FAIL(request_text(request, request->arg[0], request->arg[1], command, sizeof command));
    int64_t child = host_call(request->host, HOST_FORK, arg_number(0));
    if (child != 0) return child;
    machine->forked = true;
    host_call(request->host, HOST_EXECUTE, arg_path(AT_FDCWD, "/bin/sh", true), arg_in(words, sizeof words),
              arg_in(machine->options.environment, 0), arg_number((int64_t)machine->options.ignored_signals),
              arg_number((int64_t)machine->options.blocked_signals));
    machine_halt(machine, (MachineHalt){.kind = HALT_EXITED, .status = NOT_RUN});
    return -ENOEXEC;
}

// Gives the status as the host's system() would.
int64_t semihost_system(Request *request) {
    if (host_is_sandboxed(request->host)) {
        machine_notice(request->machine, "the sandbox does not let the program run a host command");
        return -EPERM;
    }
    if (!standalone_options(request->machine)->allow_host_commands) {
        machine_notice(request->machine, "refusing to run a host command; to allow it, add: --allow-host-commands");
        return -EPERM;
    }
    int64_t child = request->progress->child ?: start_command(request);
    OR_FAIL(child);
    request->progress->child = (int32_t)child;
    siginfo_t info = {0};
    OR_FAIL(host_call(request->host, SYS_waitid, arg_number(P_PID), arg_number(child), arg_out(&info, sizeof info),
                      arg_number(WEXITED | WNOHANG)));
    if (!info.si_pid) return REQUEST_BLOCKED;
    return info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
}
