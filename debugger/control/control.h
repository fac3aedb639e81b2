// Run control: takes a machine forwards or backwards to a goal, unless a breakpoint or a watchpoint comes first.
// Between calls, the machine's current thread is about to run the packet at its PC, unless it has halted.
#pragma once

#include "debugger/control/breakpoints.h"
#include "debugger/control/history.h"
#include "debugger/control/packets.h"

typedef enum GoalKind {
    GOAL_NONE,
    GOAL_COUNT,   // the thread has run `count` packets
    GOAL_ADDRESS, // the thread is at `address`, with its stack pointer at or above `stack`
} GoalKind;

typedef struct Goal {
    GoalKind kind;
    unsigned thread;
    uint64_t count;
    uint32_t address, stack;
} Goal;

typedef enum Reason {
    REASON_ARRIVED,
    REASON_POINT, // going forwards, a watchpoint stops after its packet; going backwards, before it
    REASON_HALT,
    REASON_NO_HISTORY, // there is no way further back
    REASON_EXECUTED,   // another program has taken the machine over, and all points are gone
    REASON_FORKED,     // this process is the guest's child, which is to run on by itself
} Reason;

typedef struct Pause {
    Reason reason;
    Point *point;
    MachineHalt halt;
} Pause;

typedef struct Control {
    Machine *machine;
    History history;
    Points points;
    Moment latest;     // that the run has reached; before it, the run is a replay
    unsigned attempts; // at the current packet
    bool settled;
    unsigned fresh_starts; // of the history
    FILE *strace;
    PastPacket last; // kept when it ends a GOAL_COUNT or may set off a watchpoint
} Control;

Control *control_create(Machine *machine);

// A machine that stands at the latest moment is then ready for machine_run.
void control_destroy(Control *control);

static inline Moment control_now(const Control *control) {
    return packet_moment(control->machine->state.counters.packets) + control->attempts;
}

Pause control_forward(Control *control, Goal goal);

// To the last moment before this one at which control_forward would have stopped.
Pause control_backward(Control *control, Goal goal);

// In either direction, past all breakpoints and watchpoints.
Pause control_go_to(Control *control, Moment moment);

// If the halt is that of a standalone program's handler which has given up, goes back to the fault that it took.
bool control_return_to_fault(Control *control, MachineHalt halt);

// In the past: runs the next packet, lets the caller look at the result and at Control.last, and takes it back.
void control_look_ahead(Control *control, void (*look)(void *context), void *context);

// Changes the guest's state. In the past, that drops the future. False if the location cannot be written.
bool control_write(Control *control, Thread *thread, Location location, const void *bytes);
