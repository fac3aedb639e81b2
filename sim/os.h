// What a machine needs from an operating system, and what it offers one.
#pragma once

#include "sim/core/state.h"
#include "loader/vector_evidence.h"

typedef struct Os {
    size_t state_bytes, thread_bytes; // of plain data, which starts as zeros
    uint64_t quantum;                 // packets in a turn, when there are several threads

    // Loads images[0] and creates the first thread.
    bool (*start)(Machine *machine, Failure *failure);

    // Serves the current thread's trap or fault.
    void (*handle)(Machine *machine, Thread *thread, CpuStop stop);

    // Takes a signal that was sent to the simulator.
    void (*receive)(Machine *machine, const HostSignal *signal);

    // Between turns: ends the waits that are over.
    void (*tick)(Machine *machine);

    // After a tick that left every thread waiting: sleeps until that may have changed, or halts the machine.
    void (*idle)(Machine *machine);

    // Writes what a thread waits for, as the end of the sentence "thread 1 waits in ".
    void (*describe_wait)(Machine *machine, Thread *thread, FILE *out);

    // If a backtrace has reached a frame that the system made, steps to what it interrupted. May be NULL.
    bool (*unwind)(const Machine *machine, uint32_t registers[32], uint32_t *pc);

    // Sees the state that is about to replace its own, in case it has caches to drop. May be NULL.
    void (*will_restore)(Machine *machine, const void *state);

    // For a system that has a say in the vector length; otherwise both are NULL. The first changes nothing, and gives
    // the length, or 0 with the reason. The second gives the threads MachineState.vector_bytes.
    unsigned (*choose_vector_length)(Machine *machine, VectorEvidence evidence, const char **why);
    void (*adopt_vector_length)(Machine *machine);
} Os;

// A new thread, last in the order of turns: a copy of `model` but for its counters, or else one for cpu_init to set up.
// NULL when the host is out of memory. The caller keeps to the limit on threads.
Thread *machine_add_thread(Machine *machine, const Cpu *model);

// The last thread cannot be removed: halt the machine instead.
void machine_remove_thread(Machine *machine, Thread *thread);

// Counts work that took real time but no packets against the turn, so that timers and limits are still seen to.
void machine_shorten_turn(Machine *machine, uint64_t packets);

// Passes the rest of the turn to the next thread.
void machine_yield(Machine *machine);

// Makes the thread the one that a halt is about.
void machine_select(Machine *machine, const Thread *thread);

static inline void machine_halt(Machine *machine, MachineHalt halt) { machine->state.halt = halt; }
static inline bool machine_halted(const Machine *machine) { return machine->state.halt.kind != HALT_NONE; }

// Tells the observers. If they fail, it halts the machine and gives false.
static inline bool machine_announce(Machine *machine, ProcessEvent event) {
    if (!machine->on_event || machine->on_event(machine->event_context, event)) return true;
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    return false;
}

// Halts the machine because the host has no memory for it.
void machine_lack_memory(Machine *machine);

// Whether the guest may ask for that much more memory. If not, it tells the user.
bool machine_allows_memory(Machine *machine, uint64_t bytes);

// Halts the machine if an access has failed for want of memory, since the guest is not to blame for that.
bool machine_check_memory(Machine *machine);

// Says why there is no memory for a file's segments, and gives false.
bool machine_refuse_segments(Machine *machine, const Image *image, Failure *failure);

// Hands any signals that have arrived to Os.receive. The machine does so itself between turns.
void machine_take_signals(Machine *machine);

// Takes over the image, for its symbols.
void machine_add_image(Machine *machine, Image *image);

// Starts afresh with empty memory and this program as the only image, which it takes over. The threads stay.
bool machine_replace_program(Machine *machine, Image *program, Failure *failure);

// Tells the user something about the run, unless it has been said before.
__attribute__((format(printf, 2, 3))) void machine_notice(Machine *machine, const char *format, ...);

// The Linux signal for a stop that nothing serves.
int signal_for_stop(CpuStop stop, const Event *event);
