#include "debugger/control/stepping.h"

#include "debugger/control/source.h"
#include "sim/core/backtrace.h"
#include "sim/core/symbolizer.h"

// Threads come and go, and move in memory when the past is restored, so one is known by its number.
typedef struct Mover {
    Control *control;
    unsigned thread;
    Stride stride;
} Mover;

static const Cpu *cpu_of(const Mover *mover) {
    const Thread *thread = thread_numbered(mover->control->machine, mover->thread);
    return thread ? &thread->cpu : NULL;
}

static bool goes_on(const Mover *mover, Pause pause) { return pause.reason == REASON_ARRIVED && cpu_of(mover); }

static const SourceLine *line_of(const Mover *mover, uint32_t address) {
    return machine_line_at(mover->control->machine, address);
}

static bool enters(const Mover *mover, uint32_t function) {
    return mover->stride == STRIDE_PACKET || (mover->stride == STRIDE_LINE && line_of(mover, function));
}

static Pause by_packets(const Mover *mover, Direction direction, uint64_t count) {
    uint64_t done = cpu_of(mover)->counters.packets;
    Goal goal = {GOAL_COUNT, mover->thread, .count = done + count};
    if (direction == FORWARDS) return control_forward(mover->control, goal);
    if (!done) return (Pause){.reason = REASON_NO_HISTORY};
    goal.count = count < done ? done - count : 0;
    return control_backward(mover->control, goal);
}

// One packet, and the whole of any call that it makes and that is not to be entered.
static Pause packet_forwards(const Mover *mover, bool *entered) {
    Pause pause = by_packets(mover, FORWARDS, 1);
    const PastPacket *step = &mover->control->last;
    const PacketRecord *record = &step->record;
    const Cpu *cpu = cpu_of(mover);
    *entered = pause.reason == REASON_ARRIVED && cpu && step->known && step->thread == mover->thread &&
               record->taken >= 0 && insn_is(&record->packet.insns[record->taken], ROW_CALL);
    if (!*entered || enters(mover, cpu->reg[REG_PC])) return pause;
    *entered = false;
    return control_forward(mover->control,
                           (Goal){GOAL_ADDRESS, mover->thread, .address = cpu->reg[REG_LR], .stack = cpu->reg[REG_SP]});
}

static Pause line_forwards(const Mover *mover) {
    uint32_t start = cpu_of(mover)->reg[REG_PC], stack = cpu_of(mover)->reg[REG_SP], body = 0;
    const SourceLine *from = line_of(mover, start);
    const Symbol *function = machine_symbol_at(mover->control->machine, start);
    for (;;) {
        bool entered;
        Pause pause = packet_forwards(mover, &entered);
        if (!from || !goes_on(mover, pause)) return pause;
        uint32_t pc = cpu_of(mover)->reg[REG_PC];
        const Symbol *inside = machine_symbol_at(mover->control->machine, pc);
        const SourceLine *line = line_of(mover, pc);
        if (entered) body = after_prologue(mover->control->machine, pc);
        if (body && pc >= body) return pause;
        if (body || (mover->stride == STRIDE_OUT_OF_LOOP && inside == function && pc <= start)) continue;
        if (inside != function && (line || cpu_of(mover)->reg[REG_SP] > stack)) return pause; // it has returned
        if (line && line->address == pc && line->starts_statement && !is_same_line(line, from)) return pause;
    }
}

bool goal_in_caller(const Machine *machine, const Thread *thread, Direction direction, Goal *goal) {
    Frame frame = frame_innermost(&thread->cpu, thread->cpu.reg[REG_PC]);
    if (!frame_unwind(machine, &thread->cpu, &frame)) return false;
    *goal = (Goal){GOAL_ADDRESS, thread->number, .address = direction == FORWARDS ? frame.resume : frame.pc,
                   .stack = frame.reg[REG_SP]};
    return true;
}

// After a packet back from `resume`: whether that packet is a return that is not to be entered, and if so, its call.
static bool skips_call(const Mover *mover, uint32_t resume, uint32_t stack, Goal *call) {
    const Cpu *cpu = cpu_of(mover);
    Frame frame = frame_innermost(cpu, cpu->reg[REG_PC]);
    Packet packet;
    Event ignored;
    if (enters(mover, frame.pc) || !cpu_fetch(cpu, frame.pc, &packet, &ignored) || !(packet.flags & ROW_BRANCH) ||
        packet.flags & ROW_CALL || !frame_unwind(mover->control->machine, cpu, &frame) || frame.resume != resume ||
        frame.reg[REG_SP] > stack)
        return false;
    *call = (Goal){GOAL_ADDRESS, mover->thread, .address = frame.pc, .stack = stack};
    return true;
}

// To the first packet of the line that ran last. Finding it takes one step too many, which is then taken back.
static Pause stride_backwards(const Mover *mover, bool whole_line) {
    const SourceLine *line = NULL;
    for (Moment start_of_line = 0;;) {
        uint32_t resume = cpu_of(mover)->reg[REG_PC], stack = cpu_of(mover)->reg[REG_SP];
        Pause pause = by_packets(mover, BACKWARDS, 1);
        if (pause.reason == REASON_NO_HISTORY && line) return control_go_to(mover->control, start_of_line);
        if ((pause.reason != REASON_ARRIVED && pause.reason != REASON_POINT) || !cpu_of(mover)) return pause;
        Goal call;
        bool skips = skips_call(mover, resume, stack, &call);
        uint32_t pc = skips ? call.address : cpu_of(mover)->reg[REG_PC];
        const SourceLine *reached = line_of(mover, pc);
        const Machine *machine = mover->control->machine;
        bool left = machine_symbol_at(machine, pc) != machine_symbol_at(machine, resume);
        if (line && (left || (reached && !is_same_line(reached, line)))) {
            if (pause.point) pause.point->hits--;
            return control_go_to(mover->control, start_of_line);
        }
        if (skips && !pause.point) pause = control_backward(mover->control, call);
        if (!whole_line || !goes_on(mover, pause) || (left && !reached)) return pause;
        if (reached) line = reached, start_of_line = control_now(mover->control);
    }
}

static Pause one_stride(const Mover *mover, Direction direction) {
    bool whole_line = mover->stride >= STRIDE_LINE, entered;
    if (direction == FORWARDS) return whole_line ? line_forwards(mover) : packet_forwards(mover, &entered);
    return stride_backwards(mover, whole_line && line_of(mover, cpu_of(mover)->reg[REG_PC]));
}

Pause move_to(Control *control, Direction direction, Goal goal) {
    return (direction == FORWARDS ? control_forward : control_backward)(control, goal);
}

Pause move(Control *control, const Thread *thread, Direction direction, Stride stride, uint64_t count) {
    Mover mover = {control, thread->number, stride};
    if (stride == STRIDE_PACKET) return by_packets(&mover, direction, count);
    for (;;) {
        Pause pause = one_stride(&mover, direction);
        if (!--count || !goes_on(&mover, pause)) return pause;
    }
}
