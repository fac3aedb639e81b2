// When an instruction reads and writes its registers. A consumer issues at least as many cycles after its producer as
// the stage of the write is later than that of the read. The numbers are those of LLVM's scheduler, which ends at V73.
#pragma once

#include "decode/isa.h"

typedef struct Stages {
    uint8_t read[MAX_REGS], write[MAX_REGS]; // as Insn.reg; 0 where there is none, or it comes from within the packet
    bool has_bubbles;                        // it holds the pipeline up, whatever follows
} Stages;

enum { EARLIEST_SCALAR_READ = 1, EARLIEST_VECTOR_READ = 3 };

Stages row_stages(const Row *row, Arch arch);
