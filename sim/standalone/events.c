#include "sim/standalone/events.h"

#include "sim/standalone/guest_mode.h"
#include "sim/core/handler_entry.h"

typedef enum Vector {
    VECTOR_RESET = 0,
    VECTOR_IMPRECISE = 1,
    VECTOR_PRECISE = 2,
    VECTOR_FETCH_MISS = 4,
    VECTOR_DATA_MISS = 6,
    VECTOR_TRAP0 = 8,
    VECTOR_TRAP1 = 9,
    VECTOR_FLOAT_TRAP = 11,
    VECTOR_DEBUG = 12,
    VECTOR_FIRST_INTERRUPT = 16,
} Vector;

enum { FLOAT_TRAP_CAUSE = 0xbf, FIRST_INTERRUPT_CAUSE = 0xc0 };
enum { SCHEDCFG_INTERRUPT = 0x1f, SCHEDCFG_ON = 1 << 8, NOBODY_WAITS = 0x1ff };

static const uint32_t NO_ADDRESS_MARK = 0xbadabada;

void adopt_ssr(Thread *thread) {
    uint32_t ssr = *ssr_of(thread);
    bool monitor = ssr & SSR_EX || !(ssr & SSR_UM);
    thread->cpu.privilege = monitor ? PRIVILEGE_MONITOR : ssr & SSR_GM ? PRIVILEGE_GUEST : PRIVILEGE_USER;
    thread->cpu.hvx_enabled = ssr >> SSR_XE_SHIFT;
    thread->cpu.runs_slowly = (ssr & SSR_SS && !monitor) || system_counts_hvx_packets(thread->cpu.system);
}

static void enter_monitor(Thread *thread, unsigned vector, unsigned cause) {
    Cpu *cpu = &thread->cpu;
    system_write(cpu, cpu->hardware_thread, SREG_ELR, cpu->reg[REG_PC]);
    *ssr_of(thread) = (*ssr_of(thread) & ~SSR_CAUSE) | SSR_EX | cause;
    cpu->reg[REG_PC] = cpu->system->reg[SREG_EVB] + 4 * vector;
}

static void enter(Thread *thread, bool for_guest, Vector vector, unsigned cause, HandlerEntry entry) {
    Cpu *cpu = &thread->cpu;
    entry.from = cpu->reg[REG_PC];
    (for_guest ? enter_guest : enter_monitor)(thread, vector, cause);
    entry.handler = cpu->reg[REG_PC];
    entry.packets = cpu->counters.packets;
    thread->entry = entry;
    cpu->reg[REG_RESERVATION] = 0;
    system_resume(cpu, 1U << cpu->hardware_thread);
    adopt_ssr(thread);
}

static HandlerEntry by_exception(Vector vector, unsigned cause) {
    static const char names[][20] = {
        [VECTOR_IMPRECISE] = "imprecise",       [VECTOR_PRECISE] = "error",    [VECTOR_FETCH_MISS] = "fetch miss",
        [VECTOR_DATA_MISS] = "data miss",       [VECTOR_TRAP0] = "trap0",      [VECTOR_TRAP1] = "trap1",
        [VECTOR_FLOAT_TRAP] = "floating point", [VECTOR_DEBUG] = "single step"};
    return (HandlerEntry){ENTRY_BY_EXCEPTION, cause, names[vector], .line = -1};
}

// Whether the open exception would explain a crash better than this later one.
static bool outranks(const OpenException *open, const Thread *thread, CpuStop stop) {
    if (open->stop != STOP_FAULT) return false;
    if (*ssr_of(thread) & SSR_EX) return true;
    // A handler that has cleared EX may miss the TLB on its way to report. Anything else means that it has moved on.
    return stop == STOP_FAULT && cause_is_miss(thread->cpu.event.cause);
}

static void open_exception(const Machine *machine, Thread *thread, CpuStop stop) {
    OpenException *open = &task_of(thread)->exception;
    if (outranks(open, thread, stop)) {
        open->nested++;
        return;
    }
    *open = (OpenException){.stop = stop, .event = thread->cpu.event, .packet = machine->state.counters.packets};
    memcpy(open->reg, thread->cpu.reg, sizeof open->reg);
    memcpy(open->system_reg, system_thread(&thread->cpu)->reg, sizeof open->system_reg);
}

void note_return(Thread *thread) {
    OpenException *open = &task_of(thread)->exception;
    if (open->nested)
        open->nested--;
    else
        open->stop = STOP_NONE;
}

bool halt_at_open_exception(Machine *machine, Thread *thread) {
    OpenException *open = &task_of(thread)->exception;
    if (!open->stop) return false;
    thread->cpu.event = open->event;
    memcpy(thread->cpu.reg, open->reg, sizeof open->reg);
    memcpy(system_thread(&thread->cpu)->reg, open->system_reg, sizeof open->system_reg);
    machine_select(machine, thread);
    machine_halt(machine, (MachineHalt){.kind = HALT_FAULT,
                                        .signal = signal_for_stop(open->stop, &open->event),
                                        .stop = open->stop,
                                        .packets_since = machine->state.counters.packets - open->packet});
    *open = (OpenException){0};
    return true;
}

static bool has_two_stores(const Cpu *cpu) {
    Packet packet;
    unsigned stores = 0;
    if (!cpu_fetch(cpu, cpu->event.packet, &packet, &(Event){0})) return false;
    FOR_EACH_INSN(insn, &packet) stores += insn_is(insn, ROW_STORE);
    return stores == 2;
}

// The later cores mark the register that they do not use, and give the first of two stores BADVA0.
static void record_address(Thread *thread) {
    const Cpu *cpu = &thread->cpu;
    uint32_t *reg = system_thread(cpu)->reg;
    bool is_later = system_is_later(cpu->system), second = (cpu->event.slot == 1) != (is_later && has_two_stores(cpu));
    if (is_later) reg[SREG_BADVA0] = reg[SREG_BADVA1] = NO_ADDRESS_MARK;
    reg[second ? SREG_BADVA1 : SREG_BADVA0] = cpu->event.address;
    reg[SREG_SSR] = (reg[SREG_SSR] & ~(SSR_V0 | SSR_V1 | SSR_BVS)) | (second ? SSR_V1 | SSR_BVS : SSR_V0);
}

static Vector vector_for(CpuStop stop, Cause cause) {
    switch (stop) {
    case STOP_TRAP0: return VECTOR_TRAP0;
    case STOP_TRAP1: return VECTOR_TRAP1;
    case STOP_FLOAT_TRAP: return VECTOR_FLOAT_TRAP;
    default:
        return !cause_is_miss(cause) ? VECTOR_PRECISE : cause_is_of_fetch(cause) ? VECTOR_FETCH_MISS : VECTOR_DATA_MISS;
    }
}

unsigned architectural_cause(CpuStop stop, const Event *event) {
    return stop == STOP_FAULT ? event->cause : stop == STOP_FLOAT_TRAP ? FLOAT_TRAP_CAUSE : event->number;
}

void take_exception(Machine *machine, Thread *thread, CpuStop stop) {
    System *system = thread->cpu.system;
    const Event *event = &thread->cpu.event;
    uint32_t ssr = *ssr_of(thread);
    unsigned cause = architectural_cause(stop, event);
    Vector vector = vector_for(stop, event->cause);
    bool for_guest = is_left_to_guest(thread, vector == VECTOR_TRAP0     ? CCR_GTE
                                              : vector == VECTOR_PRECISE ? CCR_GEE
                                                                         : 0);
    // A guest whose handler faults at once would go round for ever without running a packet.
    for_guest &= !handler_entry(thread, &thread->cpu);
    if (!for_guest) open_exception(machine, thread, stop);
    // So would the handler of a double exception.
    if (!for_guest &&
        (!system->has_vectors || (ssr & SSR_EX && (ssr & SSR_CAUSE) == CAUSE_DOUBLE_EXCEPTION && stop == STOP_FAULT))) {
        halt_at_open_exception(machine, thread);
        return;
    }
    if (ssr & SSR_EX) {
        system->reg[SREG_DIAG] = cause;
        vector = VECTOR_PRECISE;
        cause = CAUSE_DOUBLE_EXCEPTION;
    }
    HandlerEntry entry = by_exception(vector, cause);
    entry.has_address = event->size && event->cause != CAUSE_INVALID_PACKET && event->cause != CAUSE_DOUBLE_WRITE;
    entry.address = event->address;
    if (entry.has_address && for_guest) system_write(&thread->cpu, thread->number, SREG_GBADVA, event->address);
    if (entry.has_address && !for_guest) record_address(thread);
    enter(thread, for_guest, vector, cause, entry);
}

static void interrupt(Thread *thread, Vector vector, unsigned cause, HandlerEntry entry) {
    OpenException *open = &task_of(thread)->exception;
    if (open->stop) open->nested++;
    enter(thread, false, vector, cause, entry);
}

static bool is_on(const Thread *thread) { return thread->cpu.system->reg[SREG_MODECTL] >> thread->number & 1; }

static bool is_interruptible(Thread *thread) {
    return is_on(thread) && !(*ssr_of(thread) & SSR_EX) && !system_thread(&thread->cpu)->wanted &&
           !task_of(thread)->blocked;
}

static unsigned priority_of(const Thread *thread) {
    return system_thread(&thread->cpu)->reg[SREG_STID] >> STID_PRIORITY_SHIFT & 0xff;
}

static bool schedules(const System *system) {
    return system_is_later(system) && system->reg[SREG_SCHEDCFG] & SCHEDCFG_ON;
}

// CCR can give the guest the interrupts of the L2VIC's groups from 1 on.
static bool is_for_guest(const Thread *thread, unsigned number) {
    unsigned group = number - FIRST_GROUP_INTERRUPT;
    return group >= 1 && group < L2VIC_GROUPS && system_is_later(thread->cpu.system) &&
           system_thread(&thread->cpu)->reg[SREG_CCR] >> (CCR_VV1_SHIFT + group - 1) & 1;
}

static bool accepts(Thread *thread, unsigned number) {
    const uint32_t *reg = system_thread(&thread->cpu)->reg;
    return is_interruptible(thread) && reg[SREG_SSR] & SSR_IE && !(reg[SREG_IMASK] >> number & 1) &&
           (!is_for_guest(thread, number) || is_left_to_guest(thread, CCR_GIE));
}

// Of the threads that accept it: one that waits, or else one of the worst priority, or else the lowest in number. The
// core's scheduler puts priority first.
static Thread *choose_thread(const Machine *machine, unsigned number) {
    const System *system = &board_of(machine)->system;
    Thread *chosen = NULL;
    unsigned best = 0;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        if (!accepts(thread, number)) continue;
        unsigned waits = system->reg[SREG_MODECTL] >> (MODECTL_WAITING_SHIFT + thread->number) & 1;
        unsigned rank =
            waits << (schedules(system) ? 8 : 24) | priority_of(thread) << 16 | (MAX_HARDWARE_THREADS - thread->number);
        if (rank > best) best = rank, chosen = thread;
    }
    return chosen;
}

static void take_interrupt(Board *board, Thread *thread, unsigned number) {
    const L2vic *vic = &board->subsystem.vic;
    HandlerEntry entry = {ENTRY_BY_INTERRUPT, number, .line = vic->serving == 1U << number ? (int)vic->served : -1};
    board->system.pending &= ~(1U << number);
    board->system.disabled |= 1U << number;
    if (is_for_guest(thread, number))
        enter(thread, true, VECTOR_FIRST_INTERRUPT, l2vic_vid(&board->system, number - FIRST_GROUP_INTERRUPT), entry);
    else
        interrupt(thread, VECTOR_FIRST_INTERRUPT + number, FIRST_INTERRUPT_CAUSE + number, entry);
}

// The scheduler raises its interrupt when BESTWAIT says that a task of better priority than some thread's is waiting.
static void ask_for_rescheduling(const Machine *machine, System *system) {
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        if (!is_on(machine->threads[i]) || priority_of(machine->threads[i]) <= system->reg[SREG_BESTWAIT]) continue;
        system->reg[SREG_BESTWAIT] = NOBODY_WAITS;
        system->pending |= 1U << (system->reg[SREG_SCHEDCFG] & SCHEDCFG_INTERRUPT);
    }
}

void take_pending_events(Machine *machine) {
    Board *board = board_of(machine);
    System *system = &board->system;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        SystemThread *own = system_thread(&thread->cpu);
        if (own->starting) {
            own->starting = false;
            own->reg[SREG_SSR] = 0;
            *task_of(thread) = (Task){0};
            enter(thread, false, VECTOR_RESET, 0, (HandlerEntry){.kind = ENTRY_NONE});
        } else if (own->imprecise && is_interruptible(thread)) {
            Vector vector = own->imprecise == CAUSE_SINGLE_STEP ? VECTOR_DEBUG : VECTOR_IMPRECISE;
            interrupt(thread, vector, own->imprecise, by_exception(vector, own->imprecise));
            own->imprecise = CAUSE_NONE;
        }
    }
    if (schedules(system)) ask_for_rescheduling(machine, system);
    uint32_t due = system->reg[SREG_SYSCFG] & SYSCFG_GIE ? system->pending & ~system->disabled : 0;
    for (; due; due &= due - 1) {
        Thread *thread = choose_thread(machine, __builtin_ctz(due));
        if (thread) take_interrupt(board, thread, __builtin_ctz(due));
    }
}
