// Where an expression is evaluated.
#pragma once

#include "debugger/values/stack.h"

// What names mean, and what went wrong.
typedef struct Scope {
    const Machine *machine;
    const Cpu *cpu;
    StackFrame frame;
    bool dry;        // only the form and the names count, and not whether the values can be read
    bool types_only; // with `dry`: nor whether the variables have values
    char error[512];
} Scope;

// How the search for a name's value has ended.
typedef enum Lookup {
    LOOKUP_MISSING,
    LOOKUP_FOUND,
    LOOKUP_OPTIMISED_OUT,
    LOOKUP_NOT_SAVED,   // it was in a register that a callee has been free to change
    LOOKUP_IN_PROLOGUE, // its frame is not set up yet
    LOOKUP_UNREADABLE,
    LOOKUP_NO_THREAD_POINTER,
    LOOKUP_UNSUPPORTED,
    LOOKUP_AMBIGUOUS,
} Lookup;

// Of the thread's innermost frame.
static inline Scope scope_of(const Machine *machine, const Thread *thread) {
    return (Scope){.machine = machine, .cpu = &thread->cpu, .frame = stack_innermost(&thread->cpu)};
}

static inline uint32_t scope_pc(const Scope *scope) { return scope->frame.real.pc; }
static inline Blocks scope_blocks(const Scope *scope) { return stack_blocks(scope->machine, &scope->frame); }
