// Following a thread's stack pointer: new frames are undefined, and a stack has an end.
#pragma once

#include "sim/check/private.h"

// Finds out which stack the thread at hand is on.
void stack_enter(Checker *checker);

// Before a packet that lowers the stack pointer by at most so much.
bool stack_grow(Checker *checker, uint32_t bytes);

// Before an instruction that sets it as only its run can tell: for alloca, longjmp or a switch of context.
bool stack_move(Checker *checker, const Insn *insn, uint32_t pointer);

// Whether the packet at hand may have been scheduled on the wrong side of a change of the stack pointer.
bool stack_moves_nearby(const Checker *checker);

int stack_pointer_writer(const Packet *packet); // its index, or -1

// Whether the address lies below the stack pointer, even once that has been lowered by `growth`.
bool stack_is_dead_at(const Cpu *cpu, uint32_t address, uint32_t growth);
