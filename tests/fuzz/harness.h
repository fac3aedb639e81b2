// Machines that cannot touch the host. tests/fuzz.mk links the stand-ins of harness.c in place of the real functions.
#pragma once

#include "debugger/commands/session.h"

// NULL on failure. Ctrl-C is pressed for it, again and again, whenever it has been busy for a while.
Machine *harmless_machine(const char *program, Failure *failure);

// With one of the programs that tests/fuzz.mk builds.
Machine *harmless_guest(unsigned number);

Session *quiet_session(Machine *machine); // that may move the machine

// Of the registers and counters of all threads.
uint64_t machine_digest(const Machine *machine);
