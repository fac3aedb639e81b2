// The GDB remote protocol, on the debugger's run control.
#pragma once

#include "debugger/gdb/request.h"
#include "debugger/control/front_end.h"

// Waits for a remote debugger and serves it. Gives the exit status, or DEBUGGER_LEFT.
int stub_serve(Control *control, const DebugOptions *options, Monitor monitor);
