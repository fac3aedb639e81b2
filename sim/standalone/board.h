// The state of the bare-metal machine, as plain data.
#pragma once

#include "sim/devices/subsystem.h"
#include "sim/os.h"
#include "exec/cpu/system.h"

// A file of vector registers, which SSR.XA selects.
typedef struct VectorContext {
    int holder; // the thread that has its latest contents, or -1 if they are here
    uint8_t registers[REG_VECTOR_END - REG_V0][MAX_VECTOR_BYTES];
} VectorContext;

typedef struct Board {
    System system;
    Subsystem subsystem;
    VectorContext contexts[MAX_HVX_CONTEXTS];
    int8_t context_of[MAX_HARDWARE_THREADS]; // the one whose registers a thread has, or -1
    unsigned vector_bytes;
    bool length_is_fixed; // the core ignores SYSCFG.V2X
    int32_t last_error;   // of a semihosting call
} Board;

// A thread as it was when it took an exception from which it has not returned, in case its handler gives up.
typedef struct OpenException {
    CpuStop stop; // STOP_NONE if there is none
    Event event;
    uint32_t reg[REG_SCALAR_END], system_reg[SREG_EVB];
    uint64_t packet;
    unsigned nested; // events that it has taken since, and not returned from
} OpenException;

// How far a semihosting call had got when it had to wait for a file, a command or a TLB refill.
typedef struct Progress {
    uint32_t packet, block; // these tell it from other calls
    uint32_t bytes;
    int32_t child;
} Progress;

typedef struct Task {
    OpenException exception;
    Progress progress[2]; // outside an event handler, and inside one
    bool blocked;         // in a semihosting call
} Task;

static inline Board *board_of(const Machine *machine) { return machine->os_state; }
static inline Task *task_of(Thread *thread) { return (Task *)thread->os; }
static inline uint32_t *ssr_of(const Thread *thread) { return &system_thread(&thread->cpu)->reg[SREG_SSR]; }
