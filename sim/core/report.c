#include "sim/core/report.h"

#include "sim/core/backtrace.h"
#include "sim/core/diagnosis.h"
#include "sim/core/notices.h"
#include "sim/core/os_ops.h"
#include "sim/core/symbolizer.h"
#include "sim/host/replayer.h"
#include "decode/disassemble.h"
#include "base/escape.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { SHOWN_CALLERS = 20, MAX_FRAMES = 1 << 21, PACKET_INDENT = 6 };

static void print_program(const Machine *machine, FILE *out) {
    put_string(machine->images[0]->path, SYNTAX_LINE, out);
    fputs(machine->forked ? " (child process): " : ": ", out);
}

static void print_title(const Machine *machine, const char *title, unsigned thread, uint64_t packet, FILE *out) {
    print_program(machine, out);
    fprintf(out, "%s in thread %u, packet %" PRIu64 "\n", title, thread, packet);
}

// What called main is of no interest.
static bool next_caller(const Machine *machine, const Cpu *cpu, Frame *frame) {
    const Symbol *function = machine_symbol_at(machine, frame->pc);
    return !(function && !strcmp(function->name, "main")) && frame_unwind(machine, cpu, frame);
}

// The first caller shares the line of the place itself. Calls from one place in a row are counted instead of repeated.
static void print_whereabouts(const Machine *machine, const Cpu *cpu, uint32_t pc, FILE *out) {
    fprintf(out, "  %s", place_code(machine, pc).text);
    Frame frame = frame_innermost(cpu, pc);
    bool more = next_caller(machine, cpu, &frame);
    unsigned left = MAX_FRAMES / machine->state.thread_count;
    for (unsigned shown = 0; more && left && shown < SHOWN_CALLERS; shown++) {
        uint32_t site = frame.pc, times = 1;
        fprintf(out, "%s%s %s", shown ? "\n  " : ", ", frame.calling ? "called from" : "interrupting",
                place_caller(machine, site).text);
        while ((more = next_caller(machine, cpu, &frame)) && --left && frame.pc == site) times++;
        if (times > 1) fprintf(out, " (%u times)", times);
    }
    fputs(more ? "\n  and from further callers\n" : "\n", out);
}

static void print_caret(unsigned column, const Diagnosis *diagnosis, FILE *out) {
    fprintf(out, "%*s^ %s\n", (int)(PACKET_INDENT + column), "", diagnosis->reason);
}

typedef struct Line {
    InsnText text;
    bool guilty;
} Line;

// A line for each instruction, and then for each word that could not be decoded. Gives their number.
static unsigned list_packet(const Machine *machine, const Diagnosis *diagnosis, Line *lines) {
    const Packet *packet = &diagnosis->packet;
    TargetNamer namer = place_namer(machine);
    unsigned count = 0, word = 0;
    bool unblamed = diagnosis->insn < 0;
    for (int i = 0; i < packet->insn_count; i++) {
        const Insn *insn = &packet->insns[i];
        if (insn->hidden) continue;
        Line other = {disassemble_unknown_half(packet, insn), unblamed};
        if (*other.text.text && !insn->slot) lines[count++] = other;
        lines[count++] = (Line){disassemble_insn(insn, &namer), i == diagnosis->insn};
        if (*other.text.text && insn->slot) lines[count++] = other;
        unblamed &= !*other.text.text;
        word = insn->word + 1;
    }
    for (; word < packet->word_count; word++) {
        bool excused = word_is_extender(packet->words[word]) && packet->error != PACKET_STRAY_EXTENDER;
        lines[count] = (Line){.guilty = unblamed && !excused};
        unblamed &= excused;
        snprintf(lines[count++].text.text, INSN_TEXT_BYTES, ".word 0x%08x", packet->words[word]);
    }
    if (unblamed && count) lines[count - 1].guilty = true;
    return count;
}

static void print_packet(const Machine *machine, const Diagnosis *diagnosis, FILE *out) {
    Line lines[PACKET_MAX_INSNS + PACKET_MAX_WORDS];
    unsigned count = diagnosis->packet.word_count ? list_packet(machine, diagnosis, lines) : 0;
    if (count == 0) fprintf(out, "    %s\n", diagnosis->reason);
    for (unsigned i = 0; i < count; i++) {
        fprintf(out, "%*s%s", PACKET_INDENT, i ? "" : "{ ", lines[i].text.text);
        if (i == count - 1) fprintf(out, " }%s", disassemble_suffix(&diagnosis->packet));
        fputc('\n', out);
        if (lines[i].guilty) print_caret(diagnosis->column, diagnosis, out);
    }
}

void report_fault(const Machine *machine, const Cpu *cpu, CpuStop stop, unsigned thread, uint64_t packet, FILE *out) {
    Diagnosis diagnosis;
    diagnose(machine, cpu, stop, &diagnosis);
    print_title(machine, diagnosis.title, thread, packet, out);
    print_whereabouts(machine, cpu, cpu->event.packet, out);
    print_packet(machine, &diagnosis, out);
    for (char *rest, *line = strtok_r(diagnosis.advice, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        fprintf(out, "  %s\n", line);
    bool was_fetched = diagnosis.packet.word_count && diagnosis.packet.address == cpu->event.packet;
    const char *effect = stop != STOP_FAULT ? "The packet has run." : was_fetched ? "The packet changed nothing." : "";
    if (stop == STOP_FAULT && cpu->event.cause == CAUSE_FINDING) effect = "The packet has not run yet.";
    if (machine->options.offers_debugger && !machine->forked)
        fprintf(out, "  %s%s, add: --debug --stop-at %" PRIu64 "\n", effect,
                *effect ? " To stop just before it" : "To stop there", packet);
    else if (*effect)
        fprintf(out, "  %s\n", effect);
}

static void print_thread(Machine *machine, Thread *thread, FILE *out) {
    fprintf(out, "thread %u %s", thread->number, thread->waiting ? "waits in " : "can run");
    if (thread->waiting) machine->os->describe_wait(machine, thread, out);
    fputc('\n', out);
    print_whereabouts(machine, &thread->cpu, thread->waiting ? thread->cpu.event.packet : thread->cpu.reg[REG_PC], out);
}

static void report_threads(Machine *machine, const char *title, FILE *out) {
    print_program(machine, out);
    fprintf(out, "%s at packet %" PRIu64 "\n", title, machine->state.counters.packets);
    for (unsigned i = 0; i < machine->state.thread_count; i++) print_thread(machine, machine->threads[i], out);
}

static CutShort signal_name(int signal) {
    CutShort name;
    if (sigabbrev_np(signal))
        snprintf(name.text, sizeof name.text, "SIG%s", sigabbrev_np(signal));
    else
        snprintf(name.text, sizeof name.text, "signal %d", signal);
    return name;
}

CutShort halt_cut_short(MachineHalt halt) {
    switch (halt.kind) {
    case HALT_NONE: return (CutShort){"the packet limit"};
    case HALT_TIMEOUT: return (CutShort){"the time limit"};
    case HALT_INTERRUPTED: return (CutShort){"an interruption"};
    case HALT_DEADLOCK: return (CutShort){"a deadlock"};
    case HALT_FAULT:
    case HALT_KILLED: return signal_name(halt.signal);
    default: return (CutShort){""};
    }
}

static void report_kill(const Machine *machine, int signal, FILE *out) {
    const Thread *thread = machine_thread(machine);
    char title[96];
    snprintf(title, sizeof title, "killed by %s", signal_name(signal).text);
    print_title(machine, title, thread->number, machine->state.counters.packets, out);
    print_whereabouts(machine, &thread->cpu, thread->cpu.reg[REG_PC], out);
}

bool report_omissions(Machine *machine) {
    bool had_memory = true;
    for (unsigned i = 0; i < machine->image_count; i++) {
        Failure why;
        if (!image_is_complete(machine->images[i], &why)) machine_notice(machine, "%s", why.text);
        had_memory &= machine->images[i]->omission != OMISSION_MEMORY;
    }
    return had_memory;
}

static const char *timeout_title(const Machine *machine) {
    const Replayer *replayer = host_replayer(machine->host);
    return (replayer ? replayer_stop_reason(replayer) : NULL) ?: "stopped by the time limit";
}

void report_halt(Machine *machine, MachineHalt halt, FILE *out) {
    const Thread *thread = machine_thread(machine);
    uint64_t packets = machine->state.counters.packets - halt.packets_since;
    switch (halt.kind) {
    case HALT_NONE: report_threads(machine, "stopped by the packet limit", out); break;
    case HALT_TIMEOUT: report_threads(machine, timeout_title(machine), out); break;
    case HALT_INTERRUPTED: report_threads(machine, "interrupted", out); break;
    case HALT_DEADLOCK: report_threads(machine, "deadlock of all threads", out); break;
    case HALT_FAULT:
        report_fault(machine, &thread->cpu, halt.stop, thread->number, packets - (halt.stop != STOP_FAULT), out);
        break;
    case HALT_KILLED: report_kill(machine, halt.signal, out); break;
    case HALT_FAILED: fprintf(out, "hexsim: %s\n", machine->failure.text); break;
    case HALT_EXITED: break;
    }
    report_omissions(machine);
}
