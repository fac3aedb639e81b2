// A thread's frames as the source has them: a call that was inlined is a frame too.
#pragma once

#include "debugger/values/entries.h"
#include "debugger/values/location.h"
#include "sim/core/backtrace.h"
#include "sim/core/symbolizer.h"
#include "loader/source_line.h"

typedef struct StackFrame {
    Frame real;       // of the function that holds the code
    unsigned level;   // 0 for the innermost
    unsigned inlined; // how many of the frames below it share `real`
    bool is_outer;    // `real` is not the thread's innermost

    // Bit n is for rn.
    uint32_t known; // real.reg has its value
    uint32_t live;  // which the thread's register still holds
    uint32_t saved; // which a callee has put at saved_at[n]
    uint32_t saved_at[32];
} StackFrame;

StackFrame stack_innermost(const Cpu *cpu);

// These give false if there is no such frame. The second passes over the frames that share `real`, and leaves `level`
// as it is.
bool stack_up(const Machine *machine, const Cpu *cpu, StackFrame *frame);
bool stack_real_caller(const Machine *machine, const Cpu *cpu, StackFrame *frame);

// The outermost, if the stack is not that deep.
StackFrame stack_frame_at(const Machine *machine, const Cpu *cpu, uint64_t level);

// The blocks around its place, without those of the calls that are inlined there.
Blocks stack_blocks(const Machine *machine, const StackFrame *frame);

// The line that it is at, which is that of the call for the caller of an inlined function. False if it has none.
bool stack_line(const Machine *machine, const StackFrame *frame, SourceLine *line);

// As place_code, or for an inlined function "0x000204a8 <clamp, inlined> at fir.c:3".
Place place_frame(const Machine *machine, const StackFrame *frame);

// Where the frame's copy of some bytes of the general registers is kept. In SPACE_NONE if that is not one place.
Location stack_register_location(const StackFrame *frame, Location registers);
