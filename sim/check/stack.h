// Following a thread's stack pointer: new frames are undefined, and a stack has an end.
#pragma once

#include "sim/check/private.h"

// Finds out which stack the thread at hand is on.
void stack_enter(Checker *checker);

// Before a packet that lowers the stack pointer by at most so much.
bool stack_grow(Checker *checker, uint32_t bytes);

// For an instruction that sets the stack pointer as only its run can tell: whether that makes room on the same stack,
// as alloca does. Otherwise it changes stacks or unwinds.
bool stack_is_extended_by(const Checker *checker, const Insn *insn);

// Whether the address lies below the stack pointer, even once that has been lowered by `growth`.
bool stack_is_dead_at(const Cpu *cpu, uint32_t address, uint32_t growth);
