// User DMA: each thread's engine, which walks a list of descriptors in the thread's address space. It works only within
// the instructions that start or poll it, and the first of them finishes any list of a usual size.
#pragma once

#include "exec/cpu/state.h"

typedef struct DmaFault {
    Cause cause; // CAUSE_INVALID_PACKET for a kind of descriptor that is not simulated
    uint32_t address;
} DmaFault;

void dma_start(Cpu *cpu, uint32_t descriptor);
DmaFault dma_link(Cpu *cpu, uint32_t tail, uint32_t descriptor); // it faults if the tail cannot be written
uint32_t dma_status(const Cpu *cpu);
uint32_t dma_pause(Cpu *cpu);
void dma_resume(Cpu *cpu, uint32_t status);

static inline bool dma_is_running(const Cpu *cpu) { return cpu->dma.state == DMA_RUNNING; }

// Goes on, also after a fault, which a handler may have cured. Gives the fault that stops it now, if any.
DmaFault dma_advance(Cpu *cpu);

// Copies bytes 0 to `last` without the engine. What comes before a fault has been copied.
DmaFault dma_copy(Cpu *cpu, uint32_t to, uint32_t from, uint32_t last);
