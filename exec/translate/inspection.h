// What fast code must do for the checker in each packet.
#pragma once

#include "exec/translate/plan.h"
#include "exec/cpu/inspector.h"

// For a packet that sets the stack pointer in a way that only its run can tell.
#define STACK_MOVES UINT32_MAX

// The most by which the packet lowers the stack pointer, or STACK_MOVES.
uint32_t stack_growth(const Packet *packet);

static inline bool row_scatters_or_gathers(const Row *row) {
    return row->unit == UNIT_CVI_SCATTER || row->unit == UNIT_CVI_SCATTER_DV || row->unit == UNIT_CVI_GATHER ||
           row->unit == UNIT_CVI_GATHER_DV;
}

// The operands that decide where an instruction goes or what it reaches.
unsigned deciding_operands(const Row *row, const uint8_t *slot);

// Makes the packet at the start of a function a return from it.
void packet_make_return(Packet *packet, uint32_t address, Arch arch);

typedef struct InspectionPlan {
    uint32_t growth;
    unsigned required_count;
    uint8_t required[MAX_REGS]; // registers that must be defined before the packet, or it is a slow one
} InspectionPlan;

// Also gives each operation its duties. False if the packet is one for the reference engine.
bool plan_inspection(InspectionPlan *inspection, unsigned checks, const Packet *packet, Plan *plan);
