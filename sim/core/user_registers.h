// A thread's scalar registers as Linux lays them out, in a signal's frame and in a core file.
#pragma once

#include "exec/cpu/cpu.h"

typedef struct UserRegisters {
    uint32_t general[32];
    uint32_t control[10]; // sa0, lc0, sa1, lc1, m0, m1, usr, p3:0, gp, ugp
    uint32_t pc, cause, bad_address, cs0, cs1, padding;
} UserRegisters;

void user_registers_save(const Cpu *cpu, UserRegisters *saved);
void user_registers_restore(Cpu *cpu, const UserRegisters *saved);
