#include "sim/observers/observers.h"

#include "sim/core/report.h"
#include "sim/core/symbolizer.h"
#include "sim/observers/counts.h"
#include "sim/observers/trace.h"
#include "sim/os.h"
#include "base/host_clock.h"

#include <inttypes.h>
#include <stdlib.h>

struct Observers {
    Machine *machine;
    ObserverOptions options;
    Output outputs[REPORT_COUNT];
    double start;
    Observer tracer;
    uint64_t next_packet;          // that the tracer will see
    const Symbol *traced_function; // if the program itself has it
    bool ended;
};

// Tracing.

static bool contains(Range range, uint64_t value) { return value >= range.first && value <= range.last; }

static bool is_traced(const Observers *observers, uint32_t address) {
    const ObserverOptions *options = &observers->options;
    if (!contains(options->traced_addresses, address)) return false;
    if (!options->traced_function) return true;
    const Symbol *symbol = machine_symbol_at(observers->machine, address), *alias = observers->traced_function;
    return symbol && ((alias && alias->address == symbol->address) || !strcmp(symbol->name, options->traced_function));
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

static bool write_coverage(Machine *machine, const Counts *counts, FILE *out) {
    Coverage coverage = {.cut_short = counts->cut_short};
    bool counted = counts_add_to_coverage(counts, &coverage);
    if (counted && !coverage.files && !machine->images[0]->omission)
        machine_notice(machine, "%s has no source lines, so its coverage is empty; compile it with -g",
                       machine->options.program);
    if (counted) coverage_write(&coverage, out);
    coverage_release(&coverage);
    return counted;
}

// False if the host is out of memory.
static bool write_counts(Observers *observers, const char *cut_short) {
    Machine *machine = observers->machine;
    double seconds = host_seconds() - observers->start;
    if (machine->engine) engine_count(machine->engine, NULL, 0);
    Counts counts = {.machine = machine, .cut_short = cut_short};
    counts.packets = profile_finish(machine->profile, &counts.packet_count);
    bool done = counts.packets;
    FILE *out;
    if (done && (out = observers->options.summary)) done = counts_write_summary(&counts, seconds, out);
    if (done && (out = observers->outputs[REPORT_COVERAGE].stream)) done = write_coverage(machine, &counts, out);
    if (done && (out = observers->outputs[REPORT_JSON].stream)) done = counts_write_json(&counts, out);
    if (done && (out = observers->outputs[REPORT_PROFILE].stream)) counts_write_profile(&counts, out);
    if (done && (out = observers->outputs[REPORT_HISTOGRAM].stream)) counts_write_histogram(&counts, out);
    free(counts.packets);
    return done;
}

static bool detach(Observers *observers, bool whole, Failure *failure) {
    Machine *machine = observers->machine;
    if (machine->engine) engine_count(machine->engine, NULL, 0);
    profile_destroy(machine->profile);
    machine->profile = NULL;
    machine->before_exec = NULL;
    observers->ended = true;
    bool closed = true;
    for (ReportKind report = 0; report < REPORT_COUNT; report++)
        closed &= output_close(&observers->outputs[report], whole, failure);
    return whole && closed;
}

static bool end(Observers *observers, MachineHalt halt, Failure *failure) {
    Machine *machine = observers->machine;
    if (observers->ended) return true;
    if (machine->forked || halt.kind == HALT_FAILED) { // then the machine has said why
        detach(observers, false, &(Failure){0});
        return true;
    }
    if (observers->options.totals) *observers->options.totals = (RunTotals){machine->state.counters.packets, false};
    FILE *trace = observers->outputs[REPORT_TRACE].stream;
    CutShort cause = halt_cut_short(halt);
    if (trace && *cause.text) fprintf(trace, "cut short by %s\n", cause.text);
    if (trace) fprintf(trace, "end after %" PRIu64 " packets\n", machine->state.counters.packets);
    bool counted = !machine->profile || write_counts(observers, *cause.text ? cause.text : NULL);
    bool whole = (counted && (!(trace || machine->profile) || report_omissions(machine))) ||
                 fail(failure, FAILURE_SIMULATOR, "out of memory for the reports");
    return detach(observers, whole, failure);
}

static bool end_before_exec(void *context) {
    Observers *observers = context;
    Machine *machine = observers->machine;
    if (!machine->forked) machine_notice(machine, "the program executes another, which is not traced or counted");
    return end(observers, (MachineHalt){.kind = HALT_NONE}, &machine->failure);
}

bool observers_finish(Observers *observers, MachineHalt halt, Failure *failure) {
    bool done = end(observers, halt, failure);
    free(observers);
    return done;
}

// The start.

static bool enters_function(void *machine, uint32_t from, uint32_t to) {
    const Symbol *symbol = machine_symbol_at(machine, to);
    return symbol && symbol->kind == SYMBOL_FUNCTION && symbol->address == to &&
           symbol != machine_symbol_at(machine, from);
}

static bool open_outputs(Observers *observers, Failure *failure) {
    const char *const *paths = observers->options.paths;
    for (ReportKind report = 0; report < REPORT_COUNT; report++) {
        if (!paths[report]) continue;
        if (is_same_file(paths[report], observers->machine->options.program))
            return fail(failure, FAILURE_SIMULATOR, "will not write over %s, which is the program", paths[report]);
        Output *output = &observers->outputs[report];
        if (!output_open(output, paths[report], observers->options.is_urgent, failure)) return false;
        for (const Output *other = observers->outputs; other < output; other++)
            if (other->stream && outputs_collide(output, other))
                return fail(failure, FAILURE_SIMULATOR, "%s is named for two reports", paths[report]);
    }
    Output *trace = &observers->outputs[REPORT_TRACE];
    trace->interrupts = observers->machine->host;
    if (trace->stream) output_skip_draft(trace);
    return true;
}

static bool attach(Observers *observers, Failure *failure) {
    Machine *machine = observers->machine;
    const ObserverOptions *options = &observers->options;
    Image *program = machine->images[0];
    if (options->traced_function) observers->traced_function = symbol_named(program, options->traced_function);
    if (program->omission == OMISSION_MEMORY) return image_is_complete(program, failure);
    if (options->traced_function && !observers->traced_function && !program->interpreter)
        return fail(failure, FAILURE_SIMULATOR, "%s has no function %s to trace", program->path,
                    options->traced_function);
    bool counts = options->summary;
    for (ReportKind report = REPORT_TRACE + 1; report < REPORT_COUNT; report++)
        counts |= options->paths[report] != NULL;
    ProfileOptions tallying = {options->paths[REPORT_PROFILE], enters_function, machine};
    if (counts && !(machine->profile = profile_create(&tallying)))
        return fail(failure, FAILURE_SIMULATOR, "out of memory");
    if (counts || options->paths[REPORT_TRACE]) machine->before_exec = end_before_exec;
    machine->exec_context = observers;
    return open_outputs(observers, failure);
}

Observers *observers_start(Machine *machine, const ObserverOptions *options, Failure *failure) {
    Observers *observers = malloc(sizeof *observers);
    if (!observers) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *observers = (Observers){machine, *options, .tracer = {.committed = trace_if_wanted, .context = observers}};
    observers->start = host_seconds();
    if (attach(observers, failure)) return observers;
    detach(observers, false, failure);
    free(observers);
    return NULL;
}
