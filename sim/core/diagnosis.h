// Works out why a thread faulted, from the state in which the fault left it.
#pragma once

#include "sim/core/state.h"

typedef struct Diagnosis {
    const char *title; // "misaligned load"
    Packet packet;     // the one to show, if its word_count is not 0
    int insn;          // the guilty one in it, or -1
    unsigned column;   // of the guilty part in that instruction's text
    char reason[2048]; // "r2 = 0x00041002 <samples+2>, but memw needs a multiple of 4"
    char advice[8192]; // whole sentences, in one or more lines, or ""
} Diagnosis;

void diagnose(const Machine *machine, const Cpu *cpu, CpuStop stop, Diagnosis *diagnosis);
