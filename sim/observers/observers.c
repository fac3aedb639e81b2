#include "sim/observers/observers.h"

#include "sim/observers/counting.h"
#include "sim/observers/trace.h"
#include "sim/core/clock.h"
#include "sim/core/notices.h"
#include "sim/core/report.h"
#include "sim/core/scheduler.h"
#include "sim/core/stepping.h"
#include "sim/core/symbolizer.h"
#include "loader/demangle.h"
#include "base/host_clock.h"
#include "base/suggest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct Observers {
    Machine *machine;
    ObserverOptions options;
    Output outputs[REPORT_COUNT];
    double start;
    char folder[PATH_MAX]; // in which the run started, if a report needs it
    Observer tracer;
    uint64_t next_packet;          // that the tracer will see
    const Symbol *traced_function; // if the program itself has it
    const Symbol *last_function;   // that the tracer has met
    bool traces_last_function;
    bool ended, is_child;
    Counting counting;
};

// Tracing.

static bool contains(Range range, uint64_t value) { return value >= range.first && value <= range.last; }

static bool is_traced(Observers *observers, uint32_t address) {
    const ObserverOptions *options = &observers->options;
    if (!contains(options->traced_addresses, address)) return false;
    if (!options->traced_function) return true;
    const Symbol *symbol = machine_symbol_at(observers->machine, address), *alias = observers->traced_function;
    if (symbol && symbol != observers->last_function) {
        observers->last_function = symbol;
        bool is_c_name = alias && !strcmp(alias->name, options->traced_function);
        observers->traces_last_function =
            (alias && alias->address == symbol->address) ||
            name_match(symbol->name, options->traced_function) >= (is_c_name ? MATCH_WHOLE : MATCH_PART);
    }
    return symbol && observers->traces_last_function;
}

static bool is_tracing(const Observers *observers) {
    const Output *trace = &observers->outputs[REPORT_TRACE];
    return trace->stream && !trace->error && !observers->machine->forked;
}

static bool trace_if_wanted(void *context, const Cpu *cpu, const PacketRecord *record) {
    (void)cpu;
    Observers *observers = context;
    Machine *machine = observers->machine;
    const Output *trace = &observers->outputs[REPORT_TRACE];
    uint64_t number = observers->next_packet++;
    if (is_tracing(observers) && is_traced(observers, record->packet.address))
        trace_packet(machine, number, record, trace->stream);
    if (is_tracing(observers)) return true;
    machine->observer = NULL;
    return false;
}

// Only the packets that may be traced run on the reference engine.
MachineHalt observers_run(Observers *observers, uint64_t packets) {
    Machine *machine = observers->machine;
    Range traced = observers->options.traced_packets;
    Output *trace = &observers->outputs[REPORT_TRACE];
    for (;;) {
        uint64_t now = observers->next_packet = machine->state.counters.packets, part = packets;
        machine->observer = is_tracing(observers) && contains(traced, now) ? &observers->tracer : NULL;
        if (now < traced.first && traced.first - now < part) part = traced.first - now;
        if (machine->observer && traced.last - now < part) part = traced.last - now + 1;
        MachineHalt halt = machine_run(machine, part);
        machine->observer = NULL;
        if (trace->error && !trace->abandoned && !output_close(trace, false, &machine->failure))
            machine_halt(machine, halt = (MachineHalt){.kind = HALT_FAILED});
        packets -= part;
        if (halt.kind != HALT_NONE || !packets) return halt;
    }
}

// The end.

static bool lack_memory(Failure *failure) { return fail(failure, FAILURE_SIMULATOR, "out of memory for the reports"); }

static ReportStreams report_streams(const Observers *observers) {
    const Output *outputs = observers->outputs;
    return (ReportStreams){observers->options.summary,
                           outputs[REPORT_COVERAGE].stream,
                           outputs[REPORT_PROFILE].stream,
                           outputs[REPORT_JSON].stream,
                           outputs[REPORT_HISTOGRAM].stream,
                           outputs[REPORT_COBERTURA].stream,
                           outputs[REPORT_ANNOTATION].stream ?: observers->options.annotation,
                           outputs[REPORT_PAGE].stream};
}

static bool hand_over(Observers *observers) {
    ReportStreams wanted = report_streams(observers);
    return counting_hand_over(&observers->counting, &wanted);
}

// An empty file would pass for a report, and replace a good one.
static bool check_coverage(const Observers *observers, Filtered filtered, Failure *failure) {
    Machine *machine = observers->machine;
    const char *program = machine->options.program, *path = coverage_path(&observers->options);
    if (machine->images[0]->omission)
        return fail(failure, FAILURE_SIMULATOR, "%s is not written, since the source lines of %s cannot be read", path,
                    machine->images[0]->path);
    if (filtered == FILTERED_SOME || (filtered == FILTERED_NO_MATCH && observers->options.coverage_is_part))
        return true;
    if (filtered == FILTERED_NO_MATCH)
        return fail(failure, FAILURE_SIMULATOR, "%s is not written, since the filters leave no source file of %s", path,
                    program);
    if (!observers->options.coverage_is_part)
        return fail(failure, FAILURE_SIMULATOR, "%s is not written, since %s has no source lines%s; compile it with -g",
                    path, program,
                    filtered == FILTERED_ONLY_TOOLCHAIN ? " but those of the toolchain's libraries" : "");
    machine_notice(machine, "%s has no source lines, so its coverage is empty; compile it with -g", program);
    return true;
}

static bool detach(Observers *observers, bool whole, Failure *failure) {
    counting_stop(&observers->counting);
    observers->ended = true;
    bool closed = true;
    for (ReportKind report = 0; report < REPORT_COUNT; report++)
        closed &= output_close(&observers->outputs[report], whole, failure);
    return whole && closed;
}

static RunTotals collect_totals(Counting *counting) {
    if (!counting->shared)
        return (RunTotals){counting->machine->state.counters.packets, clock_cycles(counting->machine), false};
    counting_share_packets(counting);
    bool partial = !shared_counts_await(counting->shared);
    return (RunTotals){counting->shared->packets, counting->shared->cycles, partial};
}

// `cut_short` may be empty.
static bool end_first_process(Observers *observers, const char *cut_short, Failure *failure) {
    Machine *machine = observers->machine;
    RunTotals totals = collect_totals(&observers->counting);
    if (observers->options.totals) *observers->options.totals = totals;
    if (observers->ended) return true; // at an execve that then failed
    FILE *trace = observers->outputs[REPORT_TRACE].stream;
    if (trace && *cut_short) fprintf(trace, "cut short by %s\n", cut_short);
    if (trace) fprintf(trace, "end after %" PRIu64 " packets\n", machine->state.counters.packets);
    if (!*cut_short) cut_short = totals.partial ? "an unfinished child process" : NULL;
    if (totals.partial && machine->profile)
        machine_notice(machine, "a child process was killed or has not finished, so the reports lack its counts");
    ReportStreams streams = report_streams(observers);
    RunEnd end = {.cut_short = cut_short,
                  .seconds = host_seconds() - observers->start,
                  .filter = &observers->options.coverage_filter,
                  .folder = *observers->folder ? observers->folder : NULL};
    Filtered filtered = FILTERED_NO_LINES;
    bool counted = counting_write(&observers->counting, &streams, end, &filtered);
    bool whole = (counted && (!(trace || machine->profile) || report_omissions(machine))) || lack_memory(failure);
    bool covered = !whole || !coverage_path(&observers->options) || check_coverage(observers, filtered, failure);
    for (ReportKind report = REPORT_COVERAGE; !covered && report <= REPORT_COBERTURA; report++)
        output_close(&observers->outputs[report], false, &(Failure){0});
    return detach(observers, whole, failure) && covered;
}

// A crash is an end like any other, as far as a child's counts go: it may be just what its parent tests.
static void end_child(Observers *observers, MachineHalt halt) {
    bool is_own_end = halt.kind == HALT_EXITED || halt.kind == HALT_FAULT || halt.kind == HALT_KILLED;
    if (halt.kind != HALT_FAILED && hand_over(observers) && is_own_end) observers->counting.shared->unfinished--;
}

static bool end(Observers *observers, MachineHalt halt, Failure *failure) {
    if (observers->is_child) end_child(observers, halt);
    if (!observers->machine->forked && halt.kind != HALT_FAILED)
        return end_first_process(observers, halt_cut_short(halt).text, failure);
    detach(observers, false, &(Failure){0}); // a machine that has failed has said why
    return true;
}

bool observers_finish(Observers *observers, MachineHalt halt, Failure *failure) {
    bool done = end(observers, halt, failure);
    observers->machine->on_event = NULL;
    shared_counts_destroy(observers->counting.shared);
    free(observers);
    return done;
}

// Forks and execs.

// False if the host is out of memory.
static bool follow(Observers *observers, ProcessEvent event) {
    Counting *counting = &observers->counting;
    switch (event) {
    case PROCESS_WILL_FORK:
        if (is_tracing(observers))
            machine_notice(observers->machine, "the program forks, and the trace does not follow its children");
        if (!counting_prepare_to_share(counting)) return false;
        counting->shared->unfinished++;
        break;
    case PROCESS_FORK_FAILED: counting->shared->unfinished--; break;
    case PROCESS_IS_CHILD: observers->is_child = true; return counting_restart_as_child(counting);
    case PROCESS_TURN_ENDED:
        if (observers->is_child) counting_share_packets(counting);
        break;
    case PROCESS_WILL_EXEC: // The counts can be put in words only while their program is there.
        observers->traced_function = observers->last_function = NULL;
        return counting_prepare_to_share(counting) && hand_over(observers) && counting_restart(counting);
    case PROCESS_WILL_EXEC_HOST:
        if (!hand_over(observers)) return false;
        counting->shared->unfinished--;
        break;
    case PROCESS_HOST_EXEC_FAILED:
        if (!observers->is_child) break;
        counting->shared->unfinished++;
        return counting_restart_as_child(counting);
    }
    return true;
}

static bool on_event(void *context, ProcessEvent event) {
    Observers *observers = context;
    Failure *failure = &observers->machine->failure;
    if (event == PROCESS_WILL_EXEC_HOST && !observers->is_child)
        return end_first_process(observers, "the execve of a host program", failure);
    return follow(observers, event) || lack_memory(failure);
}

// The start.

static bool open_outputs(Observers *observers, Failure *failure) {
    const char *const *paths = observers->options.paths;
    for (ReportKind report = 0; report < REPORT_COUNT; report++)
        if (paths[report] &&
            !output_open(&observers->outputs[report], paths[report], observers->options.is_urgent, failure))
            return false;
    Output *trace = &observers->outputs[REPORT_TRACE];
    trace->interrupts = observers->machine->host;
    if (trace->stream) output_skip_draft(trace);
    return true;
}

static bool refuse_function(Image *program, const char *typed, Failure *failure) {
    Suggestion suggestion = suggestion_for(typed);
    size_t count;
    const Symbol *symbols = symbols_all(program, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].kind == SYMBOL_VARIABLE) continue;
        Demangled buffer;
        const char *name = demangle_without_parameters(symbols[i].name, &buffer);
        for (; name; name = strstr(name, "::") ? strstr(name, "::") + 2 : NULL) suggestion_consider(&suggestion, name);
    }
    return fail(failure, FAILURE_SIMULATOR, "%s has no function %s to trace.%s", program->path, typed, suggestion.text);
}

static bool attach(Observers *observers, Failure *failure) {
    Machine *machine = observers->machine;
    const ObserverOptions *options = &observers->options;
    Image *program = machine->images[0];
    const Symbol *overload;
    if (options->traced_function)
        observers->traced_function = symbol_meant(program, options->traced_function, &overload);
    if (program->omission == OMISSION_MEMORY) return image_is_complete(program, failure);
    if (options->traced_function && !observers->traced_function && !program->interpreter)
        return refuse_function(program, options->traced_function, failure);
    Counting *counting = &observers->counting;
    counting->counts = options->summary || options->annotation;
    counting->times_calls = options->paths[REPORT_PROFILE];
    counting->needs_lines = counting->times_calls || coverage_path(options);
    if (options->paths[REPORT_COBERTURA] && !getcwd(observers->folder, sizeof observers->folder))
        *observers->folder = 0;
    for (ReportKind report = REPORT_TRACE + 1; report < REPORT_COUNT; report++)
        counting->counts |= options->paths[report] != NULL;
    if (!counting_restart(counting)) return lack_memory(failure);
    if (!open_outputs(observers, failure)) return false;
    if (machine->profile || options->paths[REPORT_TRACE] || options->totals) machine->on_event = on_event;
    machine->event_context = observers;
    return true;
}

Observers *observers_start(Machine *machine, const ObserverOptions *options, Failure *failure) {
    Observers *observers = malloc(sizeof *observers);
    if (!observers) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *observers = (Observers){machine, *options, .tracer = {.committed = trace_if_wanted, .context = observers},
                             .counting.machine = machine};
    observers->start = host_seconds();
    if (attach(observers, failure)) return observers;
    detach(observers, false, failure);
    free(observers);
    return NULL;
}
