// Where an expression is evaluated.
#pragma once

#include "sim/core/state.h"

// What names mean, and what went wrong.
typedef struct Scope {
    const Machine *machine;
    const Cpu *cpu;
    uint32_t pc;
    bool dry; // only check the form and the names: read nothing
    char error[512];
} Scope;

static inline Scope scope_of(const Machine *machine, const Thread *thread) {
    return (Scope){machine, &thread->cpu, thread->cpu.reg[REG_PC], false, ""};
}
