#include "cli/replay.h"

#include "cli/recorded_settings.h"
#include "sim/hexsim.h"
#include "sim/host/recorder.h"
#include "sim/host/replayer.h"
#include "base/escape.h"

#include <inttypes.h>

enum { SHOWN_CHILDREN = 10 };

static bool prepare_recorder(const char *path, MachineOptions *machine, Urgency *is_urgent, Failure *failure) {
    Text settings = settings_write(machine);
    machine->host.recorder = recorder_create(path, settings.bytes, settings.size, is_urgent, failure);
    machine->core.offers_debugger = false; // the next run need not be the same
    free(settings.bytes);
    return machine->host.recorder;
}

bool replay_prepare(const ReplayOptions *options, MachineOptions *machine, DebugOptions *debug, Urgency *is_urgent,
                    Failure *failure) {
    if (options->record) return prepare_recorder(options->record, machine, is_urgent, failure);
    if (!options->replay) return true;
    Replayer *replayer = machine->host.replayer = replayer_open(options->replay, options->child, failure);
    if (!replayer) return false;
    replayer_extract_to(replayer, options->extract);
    const Ending *ending = &replayer_recording(replayer)->ending;
    if (!debug->stops_at && (ending->kind != ENDING_OWN || ending->debug_packet)) {
        debug->stops_at = true;
        debug->packet = ending->debug_packet;
    }
    size_t size;
    const char *settings = replayer_settings(replayer, &size);
    return settings_read(machine, settings, size, options->replay, failure);
}

static void begin_line(const char *path) {
    fputs("hexsim: ", stderr);
    put_string(path, SYNTAX_LINE, stderr);
    fputs(": ", stderr);
}

bool replay_begin(const ReplayOptions *options, const MachineOptions *machine, Failure *failure) {
    if (machine->host.replayer && !replayer_recording(machine->host.replayer)->ending.kind) {
        begin_line(options->replay);
        fputs("truncated, or its run was killed: only what it holds is replayed\n", stderr);
    }
    return !machine->host.recorder || recorder_publish(machine->host.recorder, failure);
}

void replay_abandon(const MachineOptions *machine) {
    recorder_destroy(machine->host.recorder);
    if (machine->host.replayer) free((void *)machine->core.arguments);
    replayer_close(machine->host.replayer);
}

static Ending ending_of(const Machine *machine, MachineHalt halt, int status) {
    uint64_t packets = machine->state.counters.packets;
    Ending ending = {ENDING_OWN, status, packets, packets};
    if (halt.kind == HALT_NONE) ending.kind = ENDING_PACKET_LIMIT;
    if (halt.kind == HALT_TIMEOUT) ending.kind = ENDING_TIME_LIMIT;
    // Trouble with the host is no part of the run, and would not happen again.
    if (halt.kind == HALT_INTERRUPTED || (halt.kind == HALT_FAILED && machine->failure.kind == FAILURE_SIMULATOR))
        ending.kind = ENDING_UNKNOWN;
    if (halt.kind == HALT_EXITED) ending.debug_packet = 0;
    if (halt.kind == HALT_FAULT) ending.debug_packet -= halt.packets_since + (halt.stop != STOP_FAULT);
    if (halt.kind == HALT_KILLED || halt.kind == HALT_FAILED) ending.debug_packet -= packets > 0;
    return ending;
}

static void put_replay_option(const char *path) {
    fputs(" --replay=", stderr);
    put_word(path, stderr);
}

static int end_recording(const char *path, Machine *machine, MachineHalt halt, int status) {
    Failure failure;
    if (!recorder_finish(host_recorder(machine->host), ending_of(machine, halt, status), &failure)) {
        fprintf(stderr, "hexsim: %s\n", failure.text);
        return machine->forked || halt.kind != HALT_EXITED ? status : FAILURE_SIMULATOR;
    }
    if (machine->forked || halt.kind != HALT_FAULT) return status;
    fputs("  To stop there, run: hexsim --debug", stderr);
    put_replay_option(path);
    fputc('\n', stderr);
    return status;
}

static void mention_children(const char *path, const Recording *recording) {
    unsigned shown = 0;
    for (size_t i = 0; i < recording->process_count && shown < SHOWN_CHILDREN; i++) {
        const RecordedProcess *process = &recording->processes[i];
        if (!process->is_descendant || process->ending.kind != ENDING_OWN || !process->ending.debug_packet) continue;
        fprintf(stderr, "hexsim: child %u ended with status %d; to see how, run: hexsim", process->number,
                process->ending.status);
        put_replay_option(path);
        fprintf(stderr, " --replay-child=%u\n", process->number);
        shown++;
    }
}

static int end_replay(const char *path, Machine *machine, MachineHalt halt, int status) {
    Replayer *replayer = host_replayer(machine->host);
    const Recording *recording = replayer_recording(replayer);
    const Ending *recorded = &recording->ending;
    ReplayState state = replayer_state(replayer);
    Ending ending = ending_of(machine, halt, status);
    if (state == REPLAY_GOING && ending.kind != ENDING_OWN) return status; // this run has limits of its own
    if (state == REPLAY_DIVERGED ||
        (recorded->kind == ENDING_OWN && (ending.packets != recorded->packets || status != recorded->status))) {
        size_t size;
        begin_line(path);
        fputs("the run went otherwise when it was recorded, by ", stderr);
        put_string(replayer_settings(replayer, &size), SYNTAX_LINE, stderr);
        fputs("; this is hexsim=" HEXSIM_VERSION "\n", stderr);
        return FAILURE_SIMULATOR;
    }
    replayer_print_rest(replayer);
    mention_children(path, recording);
    return recorded->kind == ENDING_UNKNOWN ? FAILURE_SIMULATOR : status;
}

int replay_end(const ReplayOptions *options, Machine *machine, MachineHalt halt, int status) {
    if (options->record) return end_recording(options->record, machine, halt, status);
    return options->replay ? end_replay(options->replay, machine, halt, status) : status;
}
