// Exceptions, interrupts and resets.
#pragma once

#include "sim/standalone/board.h"

// Sends the thread to its handler for what Cpu.event describes, or halts the machine if it cannot have one.
void take_exception(Machine *machine, Thread *thread, CpuStop stop);

// Sends threads to the resets, imprecise events and interrupts that they can take now.
void take_pending_events(Machine *machine);

void note_return(Thread *thread);

// The guest's handler has given up: puts the thread back where it faulted and halts. False if it has not faulted.
bool halt_at_open_exception(Machine *machine, Thread *thread);

// Derives from SSR the thread's privilege, its right to HVX and whether it runs a packet at a time.
void adopt_ssr(Thread *thread);

// What SSR.CAUSE becomes for a stop.
unsigned architectural_cause(CpuStop stop, const Event *event);
