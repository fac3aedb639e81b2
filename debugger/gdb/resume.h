// The requests that run the machine and say where it is to stop, and the stop replies.
#pragma once

#include "debugger/gdb/request.h"

Handler insert_breakpoint, remove_breakpoint;
Handler resume_as; // c, C, s and S; it gets the whole packet
Handler resume_backwards, resume_threads;
Handler last_stop, thread_stop;

// Makes the stop reply, and selects the thread that it names. `stepped` is the id of the thread that was, or 0.
void note_stop(Stub *stub, DebugStop stop, uint32_t stepped);
