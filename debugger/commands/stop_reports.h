// What the debugger says when the machine stops.
#pragma once

#include "debugger/commands/session.h"

// It also selects the thread that stopped. Gives true, since a guest that faults or ends is no failure of a command.
bool show_pause(Session *session, Pause pause, Direction direction, bool by_packets);
