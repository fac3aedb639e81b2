// What the debugger says when the machine stops.
#pragma once

#include "debugger/commands/session.h"

void show_breakpoint_name(const Breakpoint *breakpoint, FILE *out); // "Breakpoint 1"

// It also selects the thread that stopped. Gives true, since a guest that faults or ends is no failure of a command.
bool report_stop(Session *session, DebugStop stop, Direction direction, bool by_packets);
