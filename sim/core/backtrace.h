// A thread's callers. It needs neither symbols nor debug information, but uses them where they help.
#pragma once

#include "sim/core/state.h"

typedef struct Frame {
    uint32_t pc;      // of the packet that is about to run, or in a caller of the one that made the call
    uint32_t resume;  // where it goes on
    uint32_t reg[32]; // of a caller, r29 and r30; r16 to r27 too where call-frame information says how they were kept
    unsigned signals; // that the backtrace has passed to get here
    bool calling;     // it stands at a call; otherwise it is the innermost, or a signal interrupted it
} Frame;

// The innermost frame of a thread that stands before the packet at `pc`.
Frame frame_innermost(const Cpu *cpu, uint32_t pc);

// Steps to the caller. False if there is none that can be trusted.
bool frame_unwind(const Machine *machine, const Cpu *cpu, Frame *frame);

// If a callr has just brought the thread to its PC, gives that instruction's index in *packet, and otherwise -1.
int indirect_call_just_made(const Cpu *cpu, Packet *packet);
