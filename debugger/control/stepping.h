// The ways to move one thread: by packets, by lines, and out of a function, each in both directions. Other threads take
// their turns meanwhile.
#pragma once

#include "debugger/control/control.h"

typedef enum Direction { FORWARDS, BACKWARDS } Direction;

typedef enum StepKind {
    STEP_PACKET,
    STEP_PACKET_OVER_CALLS,
    STEP_LINE,
    STEP_LINE_OVER_CALLS,
    STEP_OUT_OF_LOOP, // as the last, but on to a line that lies further down the code
} StepKind;

DebugStop control_resume(Control *control, Direction direction, Goal goal);

// Where there is no line information, a line is a packet. Lines are those of the frame that has `inlined` frames of
// inlined calls below it.
DebugStop step_thread(Control *control, const Thread *thread, Direction direction, StepKind kind, uint64_t count,
                      unsigned inlined);

// The goal at which the frame's real function has returned, or is about to be called. False if its caller is unknown.
bool goal_in_caller(const Machine *machine, const Thread *thread, Frame frame, Direction direction, Goal *goal);

// To just outside the code of an inlined function's frame.
DebugStop leave_inlined(Control *control, const Thread *thread, const StackFrame *frame, Direction direction);
