#include "cli/run.h"

#include "cli/output_name.h"
#include "cli/signals.h"
#include "cli/streams.h"
#include "cli/values.h"
#include "sim/machine.h"
#include "sim/check/checker.h"
#include "sim/observers/core_file.h"
#include "sim/core/clock.h"
#include "sim/core/report.h"
#include "sim/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

// These outlast run_program, since stderr is one of them.
static Output errors, log_file, core_file;
static const Machine *running;

RunOptions run_defaults(void) {
    return (RunOptions){
        .machine = {.core.environment = environ,
                    .core.engine.level = host_best_level(),
                    .host.owns_process = true,
                    .core.notices = stderr},
        .observers = {.traced_addresses = WHOLE_RANGE, .traced_packets = WHOLE_RANGE},
        .max_packets = UINT64_MAX,
    };
}

bool run_is_urgent(void) {
    return running &&
           (signals_request_to_end() || running->state.halt.kind == HALT_KILLED || host_timed_out(running->host));
}

static bool open_log(const char *path, Failure *failure) {
    int descriptor = standard_stream_at(path);
    if (descriptor < 0) descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) return fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s", path, strerror(errno));
    return output_adopt(&log_file, descriptor, path, run_is_urgent, failure);
}

_Static_assert(INPUT_FILES >= 6 + MAX_LOADED_FILES, "there is room for all that a run reads");

static Inputs inputs_of(const RunOptions *options) {
    const MachineOptions *machine = &options->machine;
    Inputs inputs = {.program = machine->core.program,
                     .files = {options->debug.script, machine->standalone.streams[STDIN_FILENO], options->replay.replay,
                               options->gate.save ? NULL : options->gate.check, options->cosim_path,
                               machine->check.suppressions},
                     .arguments = machine->core.arguments ? machine->core.arguments + 1 : NULL,
                     .folders = {machine->host.sandbox, machine->host.sysroot, machine->standalone.search_directory}};
    for (unsigned i = 0; i < MAX_LOADED_FILES; i++)
        inputs.files[INPUT_FILES - 1 - i] = machine->standalone.files[i].path;
    return inputs;
}

static void name_outputs(RunOptions *options) {
    const char *program = options->machine.core.program ?: options->replay.replay;
    for (int i = 0; i < REPORT_COUNT; i++) expand_output_name(&options->observers.paths[i], program);
    expand_output_name(&options->gate.save, program);
    expand_output_name(&options->replay.record, program);
    expand_output_name(&options->core_path, program);
}

// All are checked before the first is opened, so a refused run changes no file.
static bool check_outputs(const RunOptions *options, Failure *failure) {
    const char *const *streams = options->machine.standalone.streams;
    const char *paths[5 + SUMMARY_COUNT + REPORT_COUNT] = {
        NULL, options->machine.core.strace ? options->strace_path : NULL, options->replay.record, options->gate.save,
        options->core_path};
    size_t count = 5;
    for (int i = 0; i < SUMMARY_COUNT; i++) paths[count++] = options->summary_paths[i];
    for (int i = 0; i < REPORT_COUNT; i++) paths[count++] = options->observers.paths[i];
    Inputs inputs = inputs_of(options);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) { // in turn, since these may share a file
        paths[0] = streams[stream];
        if (!outputs_are_safe(paths, count, &inputs, failure)) return false;
    }
    return true;
}

static void open_gate(RunOptions *options) {
    static char *no_variables[] = {NULL};
    static RunTotals totals;
    CoreOptions *core = &options->machine.core;
    bool runs_as_named = core->program == core->arguments[0];
    run_gate_open(&options->gate, (char **)core->arguments, run_is_urgent);
    if (runs_as_named) core->program = core->arguments[0];
    core->deterministic = true;
    core->environment = no_variables;
    if (!options->observers.totals) options->observers.totals = &totals;
}

static void make_environment(RunOptions *options) {
    static Environment merged;
    MachineOptions *machine = &options->machine;
    bool inherits = !machine->host.sandbox && !options->replay.record && !options->core_path;
    if (inherits && !options->variables.count) return;
    if (inherits) environment_add_all(&merged, machine->core.environment);
    if (options->variables.count) environment_add_all(&merged, options->variables.entries);
    machine->core.environment = environment_entries(&merged);
}

// A plain stream would forget why it failed, and wait for ever for a reader, whatever signal came.
static bool open_streams(RunOptions *options, Failure *failure) {
    reserve_standard_streams();
    if (!output_adopt(&errors, STDERR_FILENO, "standard error", run_is_urgent, failure)) return false;
    if (options->machine.core.notices == stderr) options->machine.core.notices = errors.stream;
    options->machine.check.log = stderr = errors.stream;
    if (!check_outputs(options, failure)) return false;
    if (options->core_path && !output_open(&core_file, options->core_path, run_is_urgent, failure)) return false;
    if (options->observers.summary) options->observers.summary = stderr;
    if (!options->machine.core.strace) return true;
    if (options->strace_path && !open_log(options->strace_path, failure)) return false;
    options->machine.core.strace = log_file.stream ?: stderr;
    return true;
}

static Output *strace_output(const RunOptions *options) {
    return !options->machine.core.strace ? NULL : log_file.stream ? &log_file : &errors;
}

static unsigned findings_passed(const RunOptions *options, const Machine *machine) {
    return options->machine.check.keeps_going ? checker_findings(machine).count : 0;
}

static int exit_status(const RunOptions *options, const Machine *machine, MachineHalt halt) {
    switch (halt.kind) {
    case HALT_EXITED: return findings_passed(options, machine) ? EXIT_SIGNAL + SIGABRT : halt.status;
    case HALT_FAULT:
    case HALT_KILLED: return EXIT_SIGNAL + halt.signal;
    case HALT_FAILED: return (int)machine->failure.kind;
    default: return EXIT_LIMIT;
    }
}

// Like a shell, we keep quiet about a closed pipe; and what a child is killed by is for its parent to judge.
static bool deserves_report(const Machine *machine, MachineHalt halt) {
    if (halt.kind == HALT_KILLED) return halt.signal == SIGABRT || (!machine->forked && halt.signal != SIGPIPE);
    return halt.kind != HALT_EXITED;
}

// Giving back the machine piece by piece would only take time.
static _Noreturn void leave(int status) {
    fflush(NULL);
    _exit(status);
}

// Whoever waits for the process must be able to tell a crash from an exit, whatever status the test expects.
static _Noreturn void leave_after(const RunOptions *options, const Machine *machine, int signal, int status) {
    if (signal && status == EXIT_SIGNAL + signal && (options->die_of_signal || machine->forked)) {
        fflush(NULL);
        die_of(signal);
    }
    leave(status);
}

static MachineHalt killed_by(int signal) { return (MachineHalt){.kind = HALT_KILLED, .signal = signal}; }

// Says what has gone wrong with a file. The machine counts as failed, unless that came of its being cut short.
static MachineHalt note_failure(Machine *machine, MachineHalt halt) {
    report_halt(machine, (MachineHalt){.kind = HALT_FAILED}, stderr);
    return halt_cut_short(halt).text[0] ? halt : (MachineHalt){.kind = HALT_FAILED};
}

static void debug(const RunOptions *options, Machine *machine) {
    signals_redirect(options->debug.mode == DEBUG_AT_PROMPT && isatty(STDIN_FILENO) ? TO_PROMPT : TO_DEBUGGER);
    int status = options->debugger(machine, &options->debug), request = signals_request_to_end();
    Output *strace = strace_output(options);
    if (request)
        machine_halt(machine, killed_by(request));
    else if (strace && !output_flush(strace, &machine->failure))
        machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    else if (status != DEBUGGER_LEFT && machine->state.halt.kind != HALT_FAILED)
        leave_after(options, machine, machine->state.halt.signal, status);
    signals_redirect(options->replay.replay ? TO_DEBUGGER : TO_GUEST);
}

static bool measures_one_pass(const RunOptions *run) {
    for (int kind = 0; kind < REPORT_COUNT; kind++)
        if (run->observers.paths[kind]) return true;
    return run->observers.summary || run->observers.annotation || run->max_cycles || gate_is_on(&run->gate) ||
           run->max_packets != UINT64_MAX;
}

static int refuse(const RunOptions *options, Machine *machine, const Failure *failure) {
    fprintf(stderr, "hexsim: %s\n", failure->text);
    int status = options->load_failure_status ?: (int)failure->kind;
    if (machine && host_timed_out(machine->host)) status = EXIT_LIMIT;
    int request = signals_request_to_end();
    if (request && options->die_of_signal) die_of(request);
    if (request) status = EXIT_SIGNAL + request;
    signals_pass_to(NULL);
    running = NULL;
    machine_destroy(machine);
    replay_abandon(&options->machine);
    return status;
}

static void show_engine(const Machine *machine) {
    EngineStatistics did = engine_statistics(machine->engine);
    fprintf(stderr,
            "engine: %" PRIu64 " packets, %" PRIu64 " fast, %" PRIu64
            " compiled; %u blocks, %u regions, %u vector stretches\n",
            machine->state.counters.packets, did.fast_packets, did.compiled_packets, did.blocks, did.regions,
            did.stretches);
}

// The status stays that of the crash, which matters more than a core that is lost.
static void write_core(Machine *machine, MachineHalt halt) {
    if (!core_file.stream || machine->forked || halt.kind == HALT_EXITED || halt.kind == HALT_FAILED) return;
    Failure failure;
    bool whole = core_file_write(machine, halt.signal, core_file.stream, &failure);
    if (!output_close(&core_file, whole, &failure) || !whole) fprintf(stderr, "hexsim: %s\n", failure.text);
}

// A limit in cycles is approached in steps so short that even the slowest packets seldom overshoot it.
static MachineHalt run_to_limit(const RunOptions *options, const Machine *machine, Observers *observers) {
    enum { SLOW_PACKET_CYCLES = 256 };
    if (!options->max_cycles) return observers_run(observers, options->max_packets);
    MachineHalt halt = {.kind = HALT_NONE};
    while (!halt.kind && clock_cycles(machine) < options->max_cycles &&
           machine->state.counters.packets < options->max_packets)
        halt = observers_run(observers, MIN((options->max_cycles - clock_cycles(machine)) / SLOW_PACKET_CYCLES + 1,
                                            options->max_packets - machine->state.counters.packets));
    return halt;
}

static MachineHalt run_to_end(const RunOptions *options, Machine *machine, Observers *observers) {
    Output *strace = strace_output(options);
    MachineHalt halt = run_to_limit(options, machine, observers);
    if (options->replay.replay && halt.kind == HALT_INTERRUPTED && signals_request_to_end())
        machine_halt(machine, halt = killed_by(signals_request_to_end()));
    if (strace && !strace->abandoned && !output_flush(strace, &machine->failure))
        machine_halt(machine, halt = (MachineHalt){.kind = HALT_FAILED});
    if (deserves_report(machine, halt)) report_halt(machine, halt, stderr);
    unsigned findings = findings_passed(options, machine);
    if (findings) fprintf(stderr, "hexsim: the checker has made %u finding%s\n", findings, findings == 1 ? "" : "s");
    if (options->findings && checker_findings(machine).count) *options->findings = checker_findings(machine);
    write_core(machine, halt);
    if (options->shows_engine && machine->engine) show_engine(machine);
    bool written = observers_finish(observers, halt, &machine->failure);
    if (!written) halt = note_failure(machine, halt);
    if (options->result && !machine->forked)
        *options->result = (RunResult){machine->state.counters.packets, !written || halt.kind == HALT_FAILED, halt};
    if (halt.kind == HALT_FAILED) return halt;
    Output *wanted = strace ?: options->observers.summary || options->observers.annotation ? &errors : NULL;
    return !wanted || output_flush(wanted, &machine->failure) ? halt : note_failure(machine, halt);
}

// Redirecting the guest's output closes the process's, which a report may still name as /dev/stdout.
static Machine *create_machine(const MachineOptions *options, Failure *failure) {
    int kept = options->standalone.streams[STDOUT_FILENO] ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    Machine *machine = machine_create(options, failure);
    if (kept < 0) return machine;
    fcntl(kept, F_DUPFD_CLOEXEC, STDOUT_FILENO);
    close(kept);
    return machine;
}

static bool needs_timing(const RunOptions *options) {
    return shows_loops(&options->observers) || (gate_is_on(&options->gate) && options->gate.kind == TABLE_CYCLES);
}

static bool is_asked_to_end(void) { return signals_request_to_end(); }

int run_program(RunOptions *options) {
    if (options->debugger && measures_one_pass(options))
        usage_error("a debugged run goes back and forth, so it can have no packet limit, statistics, coverage, profile "
                    "or trace");
    if (options->debugger && options->core_path) usage_error("a debugged run writes no core; leave out --core");
    if (options->debugger && options->replay.record)
        usage_error("a debugged run cannot be recorded; record it first, and then debug its --replay");
    mallopt(M_MMAP_THRESHOLD, 32 << 10); // a machine's tables are mostly unused, and so need not be cleared
    Failure failure;
    name_outputs(options);
    if (!open_streams(options, &failure)) return refuse(options, NULL, &failure);
    if (gate_is_on(&options->gate)) open_gate(options);
    if (!options->replay.replay && needs_timing(options) && !options->machine.core.timing)
        options->machine.core.timing = "";
    make_environment(options);
    signals_catch(&options->machine.core, options->debugger);
    if (!replay_prepare(&options->replay, &options->machine, &options->debug, run_is_urgent, &failure))
        return refuse(options, NULL, &failure);
    if (options->replay.replay && needs_timing(options) && !options->machine.core.timing)
        usage_error("--annotate and --report need a recording that was made with --timing");
    if (options->replay.replay) signals_redirect(TO_DEBUGGER); // the guest gets the recorded ones
    Machine *machine = create_machine(&options->machine, &failure);
    if (!machine) return refuse(options, NULL, &failure);
    running = machine;
    signals_pass_to(machine);
    options->observers.is_urgent = run_is_urgent;
    options->debug.must_end = is_asked_to_end;
    options->debug.inputs = inputs_of(options);
    if (strace_output(options)) strace_output(options)->interrupts = machine->host;
    if (options->before && !options->before(machine, &failure)) return refuse(options, machine, &failure);
    Observers *observers = observers_start(machine, &options->observers, &failure);
    if (!observers) return refuse(options, machine, &failure);
    if (!replay_begin(&options->replay, &options->machine, &failure)) {
        observers_finish(observers, (MachineHalt){.kind = HALT_FAILED}, &(Failure){0});
        return refuse(options, machine, &failure);
    }
    if (options->debugger) debug(options, machine);

    MachineHalt halt = run_to_end(options, machine, observers);
    int status = exit_status(options, machine, halt);
    if (!options->replay.replay || !signals_request_to_end())
        status = replay_end(&options->replay, machine, halt, status);
    bool is_gated = !status && !machine->forked && gate_is_on(&options->gate);
    if (options->after && !machine->forked && halt.kind != HALT_FAILED) {
        status = options->after(machine, halt, status);
        if (!status && !output_flush(&errors, &failure)) status = FAILURE_SIMULATOR;
    }
    if (is_gated && !status) status = run_gate_close(options->observers.totals); // no front end may hide this
    leave_after(options, machine, halt.signal, status);
}
