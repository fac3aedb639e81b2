// What a machine needs from an operating system.
#pragma once

#include "sim/core/state.h"
#include "loader/vector_evidence.h"

typedef enum CallUseKind {
    USE_REGISTER, // whose number is in `address`
    USE_READ,
    USE_TEXT,  // as far as its zero
    USE_WRITE, // of at most so many bytes
    USE_EXIT,  // the program ends
} CallUseKind;

// Something that a call to the system takes from the program.
typedef struct CallUse {
    CallUseKind kind;
    const char *call;
    uint32_t address, size;
} CallUse;

typedef bool CallUseVisitor(void *context, const CallUse *use);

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

    // What the program was told at its start, and the size of that in bytes. May be NULL.
    const void *(*auxiliary_vector)(const Machine *machine, size_t *size);

    // Sees the state that is about to replace its own, in case it has caches to drop. May be NULL.
    void (*will_restore)(Machine *machine, const void *state);

    // For the checker. The first visits what a trap0 of that number would use, as long as the visitor gives true. The
    // others, which are NULL where all memory is there anyway, give and take whole pages of 64 KB; 0 is no room.
    bool (*list_uses)(Machine *machine, Thread *thread, uint32_t trap, CallUseVisitor *visit, void *context);
    uint32_t (*map)(Machine *machine, uint64_t size);
    void (*unmap)(Machine *machine, uint32_t address, uint64_t size);

    // For a system that has a say in the vector length; otherwise both are NULL. The first changes nothing, and gives
    // the length, or 0 with the reason. The second gives the threads MachineState.vector_bytes.
    unsigned (*choose_vector_length)(Machine *machine, VectorEvidence evidence, const char **why);
    void (*adopt_vector_length)(Machine *machine);
} Os;
