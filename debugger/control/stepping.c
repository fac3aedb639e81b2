#include "debugger/control/stepping.h"

#include "debugger/values/lines.h"
#include "sim/core/backtrace.h"
#include "sim/core/symbolizer.h"

// Threads come and go, and move in memory when the past is restored, so one is known by its number.
typedef struct Stepper {
    Control *control;
    unsigned thread;
    StepKind kind;
    Blocks start; // around the place where the step began
} Stepper;

static const Cpu *cpu_of(const Stepper *stepper) {
    const Thread *thread = thread_numbered(stepper->control->machine, stepper->thread);
    return thread ? &thread->cpu : NULL;
}

static bool goes_on(const Stepper *stepper, DebugStop stop) { return stop.reason == REASON_ARRIVED && cpu_of(stepper); }

static const SourceLine *line_of(const Stepper *stepper, uint32_t address) {
    return machine_line_at(stepper->control->machine, address);
}

// How many inlined calls have been entered at the address, as seen from where the step began.
static unsigned calls_entered(const Stepper *stepper, uint32_t address) {
    if (stepper->start.count < 2) return 0;
    Blocks blocks = blocks_around(stepper->control->machine, address);
    unsigned shared = 0;
    while (shared < blocks.count && shared < stepper->start.count &&
           blocks.dies[shared].addr == stepper->start.dies[shared].addr)
        shared++;
    return shared < 2 ? 0 : inlined_after(&blocks, shared - 1);
}

// To a step over calls, all the code of an inlined call lies on the line of the call.
static const SourceLine *line_seen(const Stepper *stepper, uint32_t address, SourceLine *line) {
    StackFrame frame = {.real.pc = address, .inlined = stepper->kind > STEP_LINE ? calls_entered(stepper, address) : 0};
    return stack_line(stepper->control->machine, &frame, line) ? line : NULL;
}

static bool enters(const Stepper *stepper, uint32_t function) {
    return stepper->kind == STEP_PACKET || (stepper->kind == STEP_LINE && line_of(stepper, function));
}

static DebugStop by_packets(const Stepper *stepper, Direction direction, uint64_t count) {
    uint64_t done = cpu_of(stepper)->counters.packets;
    Goal goal = {GOAL_COUNT, stepper->thread, .count = done + count};
    if (direction == FORWARDS) return control_forward(stepper->control, goal);
    if (!done) return (DebugStop){.reason = REASON_NO_HISTORY};
    goal.count = count < done ? done - count : 0;
    return control_backward(stepper->control, goal);
}

// One packet, and the whole of any call that it makes and that is not to be entered.
static DebugStop packet_forwards(const Stepper *stepper, bool *entered) {
    DebugStop stop = by_packets(stepper, FORWARDS, 1);
    const PastPacket *step = &stepper->control->last;
    const PacketRecord *record = &step->record;
    const Cpu *cpu = cpu_of(stepper);
    *entered = stop.reason == REASON_ARRIVED && cpu && step->known && step->thread == stepper->thread &&
               record->taken >= 0 && insn_is(&record->packet.insns[record->taken], ROW_CALL);
    if (!*entered || enters(stepper, cpu->reg[REG_PC])) return stop;
    *entered = false;
    return control_forward(stepper->control, (Goal){GOAL_ADDRESS, stepper->thread, .address = cpu->reg[REG_LR],
                                                    .stack = cpu->reg[REG_SP]});
}

static DebugStop line_forwards(const Stepper *stepper) {
    uint32_t start = cpu_of(stepper)->reg[REG_PC], stack = cpu_of(stepper)->reg[REG_SP], body = 0;
    SourceLine first, reached;
    const SourceLine *from = line_seen(stepper, start, &first);
    const Symbol *function = machine_symbol_at(stepper->control->machine, start);
    for (;;) {
        bool entered;
        DebugStop stop = packet_forwards(stepper, &entered);
        if (!from || !goes_on(stepper, stop)) return stop;
        uint32_t pc = cpu_of(stepper)->reg[REG_PC];
        const Symbol *inside = machine_symbol_at(stepper->control->machine, pc);
        const SourceLine *line = line_of(stepper, pc);
        if (entered) body = after_prologue(stepper->control->machine, pc);
        if (body && pc >= body) return stop;
        if (body || (stepper->kind == STEP_OUT_OF_LOOP && inside == function && pc <= start)) continue;
        if (inside != function && (line || cpu_of(stepper)->reg[REG_SP] > stack)) return stop; // it has returned
        if (line && line->address == pc && line->starts_statement &&
            !is_same_line(line_seen(stepper, pc, &reached), from))
            return stop;
    }
}

static Goal goal_in(const Thread *thread, const Frame *frame, Direction direction) {
    return (Goal){GOAL_ADDRESS, thread->number, .address = direction == FORWARDS ? frame->resume : frame->pc,
                  .stack = frame->reg[REG_SP]};
}

bool goal_in_caller(const Machine *machine, const Thread *thread, Frame frame, Direction direction, Goal *goal) {
    if (!frame_unwind(machine, &thread->cpu, &frame)) return false;
    *goal = goal_in(thread, &frame, direction);
    return true;
}

// After a packet back from `resume`: whether that packet is a return that is not to be entered, and if so, its call.
static bool skips_call(const Stepper *stepper, uint32_t resume, uint32_t stack, Goal *call) {
    const Cpu *cpu = cpu_of(stepper);
    Frame frame = frame_innermost(cpu, cpu->reg[REG_PC]);
    Packet packet;
    Event ignored;
    if (enters(stepper, frame.pc) || !cpu_fetch(cpu, frame.pc, &packet, &ignored) || !(packet.flags & ROW_BRANCH) ||
        packet.flags & ROW_CALL || !frame_unwind(stepper->control->machine, cpu, &frame) || frame.resume != resume ||
        frame.reg[REG_SP] > stack)
        return false;
    *call = (Goal){GOAL_ADDRESS, stepper->thread, .address = frame.pc, .stack = stack};
    return true;
}

// To the first packet of the line that ran last. Finding it takes one step too many, which is then taken back.
static DebugStop step_backwards(const Stepper *stepper, bool whole_line) {
    SourceLine kept, seen;
    const SourceLine *line = NULL;
    for (Moment start_of_line = 0;;) {
        uint32_t resume = cpu_of(stepper)->reg[REG_PC], stack = cpu_of(stepper)->reg[REG_SP];
        DebugStop stop = by_packets(stepper, BACKWARDS, 1);
        if (stop.reason == REASON_NO_HISTORY && line) return control_go_to(stepper->control, start_of_line);
        if ((stop.reason != REASON_ARRIVED && stop.reason != REASON_BREAKPOINT) || !cpu_of(stepper)) return stop;
        Goal call;
        bool skips = skips_call(stepper, resume, stack, &call);
        uint32_t pc = skips ? call.address : cpu_of(stepper)->reg[REG_PC];
        const SourceLine *reached = line_seen(stepper, pc, &seen);
        const Machine *machine = stepper->control->machine;
        bool left = machine_symbol_at(machine, pc) != machine_symbol_at(machine, resume);
        if (line && (left || (reached && !is_same_line(reached, line)))) {
            if (stop.breakpoint) stop.breakpoint->hits--;
            return control_go_to(stepper->control, start_of_line);
        }
        if (skips && !stop.breakpoint) stop = control_backward(stepper->control, call);
        if (!whole_line || !goes_on(stepper, stop) || (left && !reached)) return stop;
        if (reached) kept = seen, line = &kept, start_of_line = control_now(stepper->control);
    }
}

static DebugStop step_once(const Stepper *stepper, Direction direction) {
    bool whole_line = stepper->kind >= STEP_LINE, entered;
    if (direction == FORWARDS) return whole_line ? line_forwards(stepper) : packet_forwards(stepper, &entered);
    return step_backwards(stepper, whole_line && line_of(stepper, cpu_of(stepper)->reg[REG_PC]));
}

DebugStop control_resume(Control *control, Direction direction, Goal goal) {
    return (direction == FORWARDS ? control_forward : control_backward)(control, goal);
}

// Like GDB, it steps into an inlined call that is about to start without running a packet.
DebugStop step_thread(Control *control, const Thread *thread, Direction direction, StepKind kind, uint64_t count,
                      unsigned inlined) {
    Stepper stepper = {control, thread->number, .kind = kind};
    if (kind == STEP_PACKET) return by_packets(&stepper, direction, count);
    for (DebugStop stop = {.level = inlined};;) {
        StackFrame frame = {.real.pc = cpu_of(&stepper)->reg[REG_PC], .inlined = stop.level};
        if (kind > STEP_LINE) stepper.start = stack_blocks(control->machine, &frame);
        if (kind == STEP_LINE && direction == FORWARDS && stop.level)
            stop.level--;
        else
            stop = step_once(&stepper, direction);
        if (!goes_on(&stepper, stop)) return stop;
        if (kind > STEP_LINE) stop.level = calls_entered(&stepper, cpu_of(&stepper)->reg[REG_PC]);
        if (!--count) return stop;
    }
}

DebugStop leave_inlined(Control *control, const Thread *thread, const StackFrame *frame, Direction direction) {
    Stepper stepper = {control, thread->number, STEP_PACKET_OVER_CALLS, stack_blocks(control->machine, frame)};
    Dwarf_Die *function = &stepper.start.dies[function_index(&stepper.start)];
    uint32_t bias = stepper.start.image->bias;
    DebugStop stop = {0};
    if (frame->is_outer) stop = control_resume(control, direction, goal_in(thread, &frame->real, direction));
    while (goes_on(&stepper, stop) && dwarf_haspc(function, cpu_of(&stepper)->reg[REG_PC] - bias) == 1)
        stop = step_once(&stepper, direction);
    if (goes_on(&stepper, stop)) stop.level = calls_entered(&stepper, cpu_of(&stepper)->reg[REG_PC]);
    return stop;
}
