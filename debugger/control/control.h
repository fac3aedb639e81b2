// Run control: takes a machine forwards or backwards to a goal, unless a breakpoint or a watchpoint comes first.
// Between calls, the machine's current thread is about to run the packet at its PC, unless it has halted.
#pragma once

#include "debugger/control/breakpoints.h"
#include "debugger/control/forks.h"
#include "debugger/control/history.h"
#include "sim/timing/costs.h"
#include "exec/cpu/system.h"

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
    bool at_once; // going forwards, a count is reached even if the packet has passed the turn to another thread
} Goal;

typedef enum DebugStopReason {
    REASON_ARRIVED,
    REASON_BREAKPOINT, // going forwards, a watchpoint stops after its packet; going backwards, before it
    REASON_HALT,
    REASON_NO_HISTORY, // there is no way further back
    REASON_EXECUTED,   // another program has taken the machine over, and all breakpoints are gone
    REASON_LIBRARY,    // one has been loaded, and Control.stops_at_libraries is set
    REASON_FORKED,     // the debugger is in the other process, and this one is to run on by itself
} DebugStopReason;

typedef struct DebugStop {
    DebugStopReason reason;
    Breakpoint *breakpoint;
    MachineHalt halt;
    unsigned level; // of the frame that a step has arrived in, which may be about to run a call that is inlined
} DebugStop;

// A packet that has run.
typedef struct PastPacket {
    bool known;
    unsigned thread;
    uint32_t system[SREG_PCYCLELO]; // a standalone thread's system registers before it, but for the counters
    PacketRecord record;
    PacketTiming timing; // which the record points at, if there is a timing model
} PastPacket;

typedef struct Control {
    Cpu previous;    // the selected thread at the stop before this one, for marking what has changed
    unsigned thread; // the selected one's number
    Machine *machine;
    History history;
    BreakpointTable breakpoints;
    Forks forks;
    Moment latest;      // that the run has reached; before it, the run is a replay
    MachineHalt ending; // how the program ended or faulted, unless the run has gone on from there
    unsigned attempts;  // at the current packet
    bool settled;
    bool stops_at_libraries; // on the way to no goal
    unsigned fresh_starts;   // of the history
    FILE *strace;
    PastPacket last; // kept when it ends a GOAL_COUNT or may set off a watchpoint
} Control;

Control *control_create(Machine *machine);

// A machine that stands at the latest moment is then ready for machine_run.
void control_destroy(Control *control);

static inline Moment control_now(const Control *control) {
    return packet_moment(control->machine->state.counters.packets) + control->attempts;
}

// The selected thread, or the current one if that has ended.
Thread *control_thread(const Control *control);
void control_select(Control *control, const Thread *thread);

DebugStop control_forward(Control *control, Goal goal);

// To the last moment before this one at which control_forward would have stopped.
DebugStop control_backward(Control *control, Goal goal);

// In either direction, past all breakpoints and watchpoints.
DebugStop control_go_to(Control *control, Moment moment);

// If the halt is that of a standalone program's handler which has given up, goes back to the fault that it took.
bool control_return_to_fault(Control *control, MachineHalt halt);

// In the past: runs the next packet, lets the caller look at the result and at Control.last, and takes it back.
void control_look_ahead(Control *control, void (*look)(void *context), void *context);

// Changes the selected thread's state. In the past, that drops the future. False if the location cannot be written.
bool control_write(Control *control, Location location, const void *bytes);

// Sends the program a signal, and so drops the future too. That of the fault at which it stands kills it, since its
// handlers have had their turn.
void control_signal(Control *control, int signal);

// Lets a thread run next, out of its turn. Does nothing if it waits, or in the past, whose turns are settled.
void control_give_turn(Control *control, const Thread *thread);
