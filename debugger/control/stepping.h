// The ways to move one thread: by packets, by lines, and out of a function, each in both directions. Other threads take
// their turns meanwhile.
#pragma once

#include "debugger/control/control.h"

typedef enum Direction { FORWARDS, BACKWARDS } Direction;

typedef enum Stride {
    STRIDE_PACKET,
    STRIDE_PACKET_OVER_CALLS,
    STRIDE_LINE,
    STRIDE_LINE_OVER_CALLS,
    STRIDE_OUT_OF_LOOP, // as the last, but on to a line that lies further down the code
} Stride;

Pause move_to(Control *control, Direction direction, Goal goal);

// Where there is no line information, a line is a packet.
Pause move(Control *control, const Thread *thread, Direction direction, Stride stride, uint64_t count);

// The goal at which the thread's function has returned, or is about to be called. False if its caller is unknown.
bool goal_in_caller(const Machine *machine, const Thread *thread, Direction direction, Goal *goal);
