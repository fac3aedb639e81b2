#include "sim/core/stepping.h"

#include "sim/core/clock.h"
#include "sim/core/memory_limit.h"
#include "sim/core/monitor.h"
#include "sim/core/os_ops.h"
#include "sim/core/reservations.h"
#include "sim/core/scheduler.h"
#include "sim/core/vector_length.h"
#include "sim/host/replayer.h"
#include "exec/profile/profile.h"
#include "exec/cpu/system.h"
#include "exec/memory/budget.h"
#include "exec/memory/debug_filter.h"

static bool needs_vector_length(const Machine *machine, const Cpu *cpu, CpuStop stop) {
    return stop == STOP_FAULT && cpu->event.cause == CAUSE_HVX_DISABLED && !machine->state.vector_bytes &&
           (!cpu->system || system_thread(cpu)->reg[SREG_SSR] >> SSR_XE_SHIFT);
}

static uint64_t packets_left_to_replay(const Machine *machine) {
    return host_replayer(machine->host) ? replayer_packets_left(host_replayer(machine->host)) : UINT64_MAX;
}

// Within its turn.
static void run_thread(Machine *machine, uint64_t packets, bool only_fast) {
    uint64_t left = packets_left_to_replay(machine);
    if (packets > left && !(packets = left)) return;
    Thread *thread = machine_thread(machine);
    Counters before = thread->cpu.counters, *total = &machine->state.counters;
    engine_observe(machine->engine, machine->observer);
    engine_count(machine->engine, machine->profile, thread->number);
    CycleModel *model = machine->cycle_model;
    if (model) model->resume(model, machine, thread);
    if (machine->monitor) machine->monitor->resume(machine->monitor, thread);
    clock_show(machine, thread);
    reservation_resume(machine, thread);
    if (packets > machine->state.turn_end - total->packets) packets = machine->state.turn_end - total->packets;
    uint64_t look_at = machine->state.clock.look_at;
    if (look_at && packets > look_at - total->packets) packets = look_at - total->packets;
    memory_take_shortage(machine->memory);
    if (only_fast) engine_run_fast(machine->engine, &thread->cpu, packets);
    CpuStop stop = only_fast ? STOP_NONE : engine_run(machine->engine, &thread->cpu, packets);
    if (stop != STOP_TRAP0) reservation_suspend(machine, thread); // that one ends it in both systems
    total->packets += thread->cpu.counters.packets - before.packets;
    total->instructions += thread->cpu.counters.instructions - before.instructions;
    total->hvx_instructions += thread->cpu.counters.hvx_instructions - before.hvx_instructions;
    if (thread->cpu.system) system_thread(&thread->cpu)->counters = thread->cpu.counters;
    if (model) clock_follow(machine, thread);
    if (model && !model->suspend(model, thread)) {
        fail(&machine->failure, FAILURE_SIMULATOR, "out of memory for the timing model");
        machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
        return;
    }
    if (stop == STOP_NONE || (stop == STOP_FAULT && !machine_check_memory(machine))) return;
    if (needs_vector_length(machine, &thread->cpu, stop)) {
        // The packet is tried again at once, so that a debugger does not stop before it twice.
        if (vector_length_settle(machine, thread)) run_thread(machine, 1, false);
        return;
    }
    if (stop != STOP_LONG_PACKET && thread->cpu.event.cause != CAUSE_FINDING)
        machine->os->handle(machine, thread, stop);
    if (machine->monitor) machine->monitor->served(machine->monitor, stop);
    machine_check_memory(machine);
    if (host_timed_out(machine->host)) machine->state.turn_end = 0; // a turn of slow calls could last for hours
}

MachineHalt machine_settle(Machine *machine) {
    while (!machine_halted(machine)) {
        if (host_take_interrupt(machine->host)) return (MachineHalt){.kind = HALT_INTERRUPTED};
        if (!packets_left_to_replay(machine)) return (MachineHalt){.kind = HALT_TIMEOUT};
        if (machine_thread(machine)->waiting) machine_yield(machine);
        if (!machine_thread(machine)->waiting && machine->state.counters.packets < machine->state.turn_end) break;
        if (host_timed_out(machine->host)) return (MachineHalt){.kind = HALT_TIMEOUT};
        machine_next_turn(machine);
    }
    clock_show(machine, machine_thread(machine)); // for a debugger
    return machine->state.halt;
}

void machine_attempt(Machine *machine) { run_thread(machine, 1, false); }

void machine_run_fast(Machine *machine, uint64_t packets) {
    if (!machine_thread(machine)->waiting && machine->state.counters.packets < machine->state.turn_end)
        run_thread(machine, packets, true);
}

MachineHalt machine_run(Machine *machine, uint64_t packets) {
    MachineState *state = &machine->state;
    if (state->halt.kind < HALT_EXITED) state->halt = (MachineHalt){.kind = HALT_NONE};
    uint64_t end = packets > UINT64_MAX - state->counters.packets ? UINT64_MAX : state->counters.packets + packets;
    while (state->counters.packets < end) {
        MachineHalt halt = machine_settle(machine);
        if (halt.kind != HALT_NONE) return halt;
        run_thread(machine, end - state->counters.packets, false);
    }
    return state->halt;
}
