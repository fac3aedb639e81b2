#include "sim/standalone/events.h"

typedef enum Vector {
    VECTOR_RESET = 0,
    VECTOR_IMPRECISE = 1,
    VECTOR_PRECISE = 2,
    VECTOR_FETCH_MISS = 4,
    VECTOR_DATA_MISS = 6,
    VECTOR_TRAP0 = 8,
    VECTOR_TRAP1 = 9,
    VECTOR_FLOAT_TRAP = 11,
    VECTOR_FIRST_INTERRUPT = 16,
} Vector;

enum { FLOAT_TRAP_CAUSE = 0xbf, FIRST_INTERRUPT_CAUSE = 0xc0 };

void adopt_ssr(Thread *thread) {
    uint32_t ssr = *ssr_of(thread);
    bool monitor = ssr & SSR_EX || !(ssr & SSR_UM);
    thread->cpu.privilege = monitor ? PRIVILEGE_MONITOR : ssr & SSR_GM ? PRIVILEGE_GUEST : PRIVILEGE_USER;
    thread->cpu.hvx_enabled = ssr >> SSR_XE_SHIFT;
}

static void enter(Thread *thread, Vector vector, unsigned cause) {
    Cpu *cpu = &thread->cpu;
    system_write(cpu, cpu->hardware_thread, SREG_ELR, cpu->reg[REG_PC]);
    *ssr_of(thread) = (*ssr_of(thread) & ~SSR_CAUSE) | SSR_EX | cause;
    cpu->reg[REG_RESERVATION] = 0;
    cpu->reg[REG_PC] = cpu->system->reg[SREG_EVB] + 4 * vector;
    system_resume(cpu, 1U << cpu->hardware_thread);
    adopt_ssr(thread);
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

static void record_address(Thread *thread) {
    const Event *event = &thread->cpu.event;
    bool second = event->slot == 1;
    system_thread(&thread->cpu)->reg[second ? SREG_BADVA1 : SREG_BADVA0] = event->address;
    *ssr_of(thread) = (*ssr_of(thread) & ~(SSR_V0 | SSR_V1 | SSR_BVS)) | (second ? SSR_V1 | SSR_BVS : SSR_V0);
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
    open_exception(machine, thread, stop);
    // When even the handler of a double exception faults, the thread would go round for ever without running a packet.
    if (!system->has_vectors || (ssr & SSR_EX && (ssr & SSR_CAUSE) == CAUSE_DOUBLE_EXCEPTION && stop == STOP_FAULT)) {
        halt_at_open_exception(machine, thread);
        return;
    }
    unsigned cause = architectural_cause(stop, event);
    bool has_address = event->size && event->cause != CAUSE_INVALID_PACKET && event->cause != CAUSE_DOUBLE_WRITE;
    if (has_address) record_address(thread);
    if (ssr & SSR_EX) {
        system->reg[SREG_DIAG] = cause;
        enter(thread, VECTOR_PRECISE, CAUSE_DOUBLE_EXCEPTION);
    } else {
        enter(thread, vector_for(stop, event->cause), cause);
    }
}

static void interrupt(Thread *thread, Vector vector, unsigned cause) {
    OpenException *open = &task_of(thread)->exception;
    if (open->stop) open->nested++;
    enter(thread, vector, cause);
}

static bool is_interruptible(Thread *thread) {
    const Cpu *cpu = &thread->cpu;
    return cpu->system->reg[SREG_MODECTL] >> cpu->hardware_thread & 1 && !(*ssr_of(thread) & SSR_EX) &&
           !system_thread(cpu)->wanted && !task_of(thread)->blocked;
}

// Of the threads that accept it: one that waits, or else one of the worst priority, or else the lowest in number.
static Thread *choose_thread(const Machine *machine, unsigned number) {
    Thread *chosen = NULL;
    unsigned best = 0;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        const uint32_t *reg = system_thread(&thread->cpu)->reg;
        if (!is_interruptible(thread) || !(reg[SREG_SSR] & SSR_IE) || reg[SREG_IMASK] >> number & 1) continue;
        unsigned waits = thread->cpu.system->reg[SREG_MODECTL] >> (MODECTL_WAITING_SHIFT + thread->number) & 1;
        unsigned priority = reg[SREG_STID] >> STID_PRIORITY_SHIFT & 0xff;
        unsigned rank = waits << 16 | priority << 8 | (HARDWARE_THREADS - thread->number);
        if (rank > best) best = rank, chosen = thread;
    }
    return chosen;
}

void take_pending_events(Machine *machine) {
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        SystemThread *own = system_thread(&thread->cpu);
        if (own->starting) {
            own->starting = false;
            own->reg[SREG_SSR] = 0;
            *task_of(thread) = (Task){0};
            enter(thread, VECTOR_RESET, 0);
        } else if (own->imprecise && is_interruptible(thread)) {
            interrupt(thread, VECTOR_IMPRECISE, own->imprecise);
            own->imprecise = CAUSE_NONE;
        }
    }
    uint32_t *reg = board_of(machine)->system.reg;
    for (uint32_t due = reg[SREG_SYSCFG] & SYSCFG_GIE ? reg[SREG_IPEND] & ~reg[SREG_IAD] : 0; due; due &= due - 1) {
        unsigned number = __builtin_ctz(due);
        Thread *thread = choose_thread(machine, number);
        if (!thread) continue;
        reg[SREG_IPEND] &= ~(1U << number);
        reg[SREG_IAD] |= 1U << number;
        interrupt(thread, VECTOR_FIRST_INTERRUPT + number, FIRST_INTERRUPT_CAUSE + number);
    }
}
