// The objects that qXfer reads: the registers' description, the auxiliary vector and the list of libraries.
#pragma once

#include "debugger/gdb/request.h"

Handler read_description, read_auxiliary_vector, read_libraries;

// While a program stands at its first packet.
void note_program(Stub *stub);

// Whether the list has changed since the debugger last read it.
bool has_new_libraries(const Stub *stub);
