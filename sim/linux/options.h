// The settings that only a Linux program has.
#pragma once

#include "sim/core/state.h"

enum { USUAL_STACK_BYTES = 8 << 20 };

typedef struct LinuxOptions {
    uint32_t stack_bytes;       // or 0 for the host's limit
    uint32_t least_stack_bytes; // whatever that limit is
    bool any_trap_calls;        // every trap0 is a system call, whatever its number
    bool qemu_registers;        // see Cpu.has_qemu_registers
    const char *release;        // what uname says, or NULL
} LinuxOptions;

static inline const LinuxOptions *linux_options(const Machine *machine) { return machine->os_options; }
