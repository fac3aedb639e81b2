#include "exec/jit/x86/assembler.h"

Stream asm_switch(Assembler *as, Stream stream) {
    Stream before = as->stream;
    as->memory->ends[before] = as->at;
    as->at = as->memory->ends[as->stream = stream];
    return before;
}

// The fourth bits of the three register numbers, as REX has them.
static unsigned high_bits(int reg, Rm rm) {
    return (unsigned)((reg & 8) >> 1 | (rm.index < 0 ? 0 : (rm.index & 8) >> 2) |
                      (rm.base < 0 ? 0 : (rm.base & 8) >> 3));
}

// An offset of one byte counts in `unit`s. If that is 0, there is none.
static void put_operands(Assembler *as, int reg, Rm rm, unsigned tail, int unit) {
    enum { WITH_SIB = 4, NO_BASE = 5, NO_INDEX = 4 };
    unsigned field = (reg & 7) << 3, base = rm.base < 0 ? NO_BASE : rm.base & 7;
    if (!rm.is_memory) {
        asm_bytes(as, 0xc0 | field | base, 1);
    } else if (rm.address) {
        asm_bytes(as, field | NO_BASE, 1);
        asm_bytes(as, (uint64_t)((const uint8_t *)rm.address - (asm_here(as) + 4 + tail)), 4);
    } else {
        bool is_short = unit && rm.offset == (int8_t)(rm.offset / unit) * unit;
        unsigned mode = rm.base < 0 || (!rm.offset && base != NO_BASE) ? 0 : is_short ? 1 : 2;
        bool has_sib = rm.index >= 0 || base == WITH_SIB;
        asm_bytes(as, mode << 6 | field | (has_sib ? WITH_SIB : base), 1);
        if (has_sib) asm_bytes(as, rm.scale_bits << 6 | (rm.index < 0 ? NO_INDEX : rm.index & 7) << 3 | base, 1);
        asm_bytes(as, (uint64_t)(mode == 1 ? rm.offset / unit : rm.offset), mode == 2 || rm.base < 0 ? 4 : mode);
    }
}

void asm_op(Assembler *as, unsigned opcode, bool wide, int reg, Rm rm, unsigned tail) {
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned prefix = opcode >> 12 & 3, rex = (unsigned)wide << 3 | high_bits(reg, rm);
    if (prefix) asm_bytes(as, prefixes[prefix], 1);
    if (rex || (opcode & BYTE_REGISTER && (reg >= RSP || (!rm.is_memory && rm.base >= RSP))))
        asm_bytes(as, 0x40 | rex, 1);
    if (opcode & MAP_0F) asm_bytes(as, 0x0f, 1);
    asm_bytes(as, opcode & 0xff, 1);
    put_operands(as, reg, rm, tail, 1);
}

void asm_vex(Assembler *as, unsigned opcode, bool wide, int reg, int other, Rm rm, unsigned tail) {
    unsigned map = opcode >> 8 & 3, high = high_bits(reg, rm), last = (~(unsigned)other & 15) << 3 | (opcode >> 12 & 7);
    if (map == 1 && !wide && !(high & 3))
        asm_bytes(as, 0xc5 | ((~high & 4) << 5 | last) << 8, 2);
    else
        asm_bytes(as, 0xc4 | ((~high & 7) << 5 | map) << 8 | ((unsigned)wide << 7 | last) << 16, 3);
    asm_bytes(as, opcode & 0xff, 1);
    put_operands(as, reg, rm, tail, 1);
}

void asm_evex(Assembler *as, unsigned opcode, bool wide, int reg, int other, Rm rm, unsigned tail, int rm_bytes) {
    enum { FIXED_BIT = 4, LENGTH_512 = 0x40 };
    unsigned high = high_bits(reg, rm) | (rm.is_memory ? 0 : (rm.base & 16U) >> 3);
    asm_bytes(as, 0x62, 1);
    asm_bytes(as, (~high & 7) << 5 | (~(unsigned)reg & 16) | (opcode >> 8 & 3), 1);
    asm_bytes(as, (unsigned)wide << 7 | (~(unsigned)other & 15) << 3 | FIXED_BIT | (opcode >> 12 & 3), 1);
    asm_bytes(as, LENGTH_512 | (~(unsigned)other & 16) >> 1, 1);
    asm_bytes(as, opcode & 0xff, 1);
    put_operands(as, reg, rm, tail, rm_bytes);
}

void asm_alu(Assembler *as, unsigned operation, bool wide, int reg, Rm rm) {
    asm_op(as, operation << 3 | 3, wide, reg, rm, 0);
}

void asm_alu_imm(Assembler *as, unsigned operation, bool wide, Rm rm, int32_t value) {
    unsigned size = value == (int8_t)value ? 1 : 4;
    asm_op(as, size == 1 ? X86_ALU_IMM8 : X86_ALU_IMM, wide, (int)operation, rm, size);
    asm_bytes(as, (uint64_t)value, size);
}

void asm_shift(Assembler *as, unsigned operation, bool wide, int reg, unsigned count) {
    asm_op(as, X86_SHIFT_IMM, wide, (int)operation, rm_register(reg), 1);
    asm_bytes(as, count, 1);
}

static void put_with_register(Assembler *as, unsigned opcode, bool wide, int reg) {
    if (wide || reg & 8) asm_bytes(as, 0x40 | (unsigned)wide << 3 | (unsigned)reg >> 3, 1);
    asm_bytes(as, opcode | (reg & 7), 1);
}

void asm_push(Assembler *as, int reg) { put_with_register(as, 0x50, false, reg); }
void asm_pop(Assembler *as, int reg) { put_with_register(as, 0x58, false, reg); }

void asm_move(Assembler *as, bool wide, int to, Rm from) {
    if (!from.is_memory && is_xmm(from.base) && is_xmm(to))
        asm_vex(as, VEX_MOVAPS, false, to, 0, from, 0);
    else if (!from.is_memory && is_xmm(from.base))
        asm_store(as, wide, rm_register(to), from.base);
    else if (is_xmm(to))
        asm_vex(as, VEX_MOVD_IN, wide, to, 0, from, 0);
    else
        asm_op(as, X86_LOAD, wide, to, from, 0);
}

void asm_store(Assembler *as, bool wide, Rm to, int from) {
    if (is_xmm(from))
        asm_vex(as, VEX_MOVD_OUT, wide, from, 0, to, 0);
    else
        asm_op(as, X86_STORE, wide, from, to, 0);
}

Rm asm_pooled(Assembler *as, uint64_t value) { return rm_data(code_memory_constant(as->memory, value)); }

void asm_constant(Assembler *as, int to, uint64_t value) {
    if (is_xmm(to)) {
        asm_move(as, true, to, asm_pooled(as, value));
        return;
    }
    put_with_register(as, 0xb8, value > UINT32_MAX, to);
    asm_bytes(as, value, value > UINT32_MAX ? 8 : 4);
}

uint8_t *asm_jump(Assembler *as, ConditionCode condition, const void *to) {
    asm_bytes(as, condition == CC_ALWAYS ? 0xe9 : 0x800f | (unsigned)condition << 8, condition == CC_ALWAYS ? 1 : 2);
    as->at += sizeof(int32_t);
    asm_aim(as, as->at - sizeof(int32_t), to);
    return as->at - sizeof(int32_t);
}

void asm_aim(const Assembler *as, uint8_t *distance, const void *to) {
    int32_t bytes = (int32_t)((uintptr_t)to - (uintptr_t)(distance + as->memory->to_executable) - sizeof bytes);
    memcpy(distance, &bytes, sizeof bytes);
}

void asm_align(Assembler *as, unsigned boundary) {
    static const uint64_t nops[] = {0, 0x90, 0x9066, 0x001f0f, 0x401f0f, 0x441f0f, 0x441f0f66, 0x801f0f, 0x841f0f};
    for (unsigned left; (left = -(uintptr_t)as->at % boundary);)
        asm_bytes(as, nops[left < 8 ? left : 8], left < 8 ? left : 8);
}
