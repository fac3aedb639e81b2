// Encodes x86-64 instructions.
#pragma once

#include "exec/jit/code_memory.h"

#include <string.h>

// One numbering for both files.
typedef enum HostRegister {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0,
    XMM15 = XMM0 + 15,
    NO_REGISTER = -1,
} HostRegister;

static inline bool is_xmm(int reg) { return reg >= XMM0; }

// Flipping bit 0 gives the opposite.
typedef enum ConditionCode {
    CC_BELOW = 2,
    CC_NOT_BELOW,
    CC_EQUAL,
    CC_NOT_EQUAL,
    CC_NOT_ABOVE,
    CC_ABOVE,
    CC_SIGN,
    CC_PARITY = 10,
    CC_LESS = 12,
    CC_NOT_LESS,
    CC_NOT_GREATER,
    CC_GREATER,
    CC_ALWAYS,
} ConditionCode;

// The opcode extensions of the arithmetic and the shift groups.
enum { ALU_ADD, ALU_OR, ALU_SUB_BORROW = 3, ALU_AND, ALU_SUB, ALU_XOR, ALU_CMP };
enum { SHIFT_LEFT = 4, SHIFT_RIGHT, SHIFT_SIGNED = 7 };

// An opcode is its last byte, with its map and its prefix above.
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 12,
    PREFIX_F3 = 2 << 12,
    PREFIX_F2 = 3 << 12
};
enum { BYTE_REGISTER = 1 << 16 }; // so that sil is not taken for dh
enum { VEX_256 = 1 << 14 };

typedef enum Opcode86 {
    X86_SUB_FROM = 0x29,
    X86_MOVSXD = 0x63,
    X86_PUSH_IMM = 0x68,
    X86_IMUL_IMM = 0x69,
    X86_ALU_IMM = 0x81,
    X86_ALU_IMM8 = 0x83,
    X86_CMP_BYTE = 0x38 | BYTE_REGISTER,
    X86_TEST = 0x85,
    X86_XCHG = 0x87,
    X86_STORE_BYTE = 0x88 | BYTE_REGISTER,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_LEA = 0x8d,
    X86_SHIFT_IMM = 0xc1,
    X86_RETURN = 0xc3,
    X86_STORE_IMM_BYTE = 0xc6,
    X86_STORE_IMM = 0xc7,
    X86_CALL = 0xe8,
    X86_TEST_IMM_BYTE = 0xf6 | BYTE_REGISTER,
    X86_UNARY = 0xf7,    // test with an immediate, not, neg
    X86_INDIRECT = 0xff, // inc, call, jmp
    X86_CMOV = MAP_0F | 0x40,
    X86_IMUL = MAP_0F | 0xaf,
    X86_MOVZX_BYTE = MAP_0F | 0xb6 | BYTE_REGISTER,
    X86_MOVZX_HALF = MAP_0F | 0xb7,
    X86_MOVSX_BYTE = MAP_0F | 0xbe | BYTE_REGISTER,
    X86_MOVSX_HALF = MAP_0F | 0xbf,
    X86_POPCNT = PREFIX_F3 | MAP_0F | 0xb8,
    X86_TZCNT = PREFIX_F3 | MAP_0F | 0xbc,
    X86_LZCNT = PREFIX_F3 | MAP_0F | 0xbd,

    // These are encoded with VEX. Those without a prefix take one for their width.
    VEX_ANDN = MAP_0F38 | 0xf2,
    VEX_PEXT = PREFIX_F3 | MAP_0F38 | 0xf5,
    VEX_SHLX = PREFIX_66 | MAP_0F38 | 0xf7,
    VEX_SARX = PREFIX_F3 | MAP_0F38 | 0xf7,
    VEX_SHRX = PREFIX_F2 | MAP_0F38 | 0xf7,
    VEX_RORX = PREFIX_F2 | MAP_0F3A | 0xf0,
    VEX_MOVAPS = MAP_0F | 0x28,
    VEX_FROM_INT = MAP_0F | 0x2a,
    VEX_TRUNCATE = MAP_0F | 0x2c,
    VEX_ROUND = MAP_0F | 0x2d,
    VEX_UCOMIS = MAP_0F | 0x2e,
    VEX_ANDPS = MAP_0F | 0x54,
    VEX_XORPS = MAP_0F | 0x57,
    VEX_ADD = MAP_0F | 0x58,
    VEX_MUL = MAP_0F | 0x59,
    VEX_RESIZE = MAP_0F | 0x5a,
    VEX_MOVD_IN = PREFIX_66 | MAP_0F | 0x6e,
    VEX_MOVD_OUT = PREFIX_66 | MAP_0F | 0x7e,
    VEX_INSERTPS = PREFIX_66 | MAP_0F3A | 0x21,
    VEX_FMADD231 = PREFIX_66 | MAP_0F38 | 0xb9,
} Opcode86;
enum { UNARY_TEST, UNARY_NOT = 2, UNARY_NEG, INDIRECT_INC = 0, INDIRECT_CALL = 2, INDIRECT_JUMP = 4 };

// A register, or memory.
typedef struct Rm {
    bool is_memory;
    int8_t base, index; // or NO_REGISTER
    uint8_t scale_bits;
    int32_t offset;
    const void *address; // in the code memory, in place of all that
} Rm;

static inline Rm rm_register(int reg) { return (Rm){false, (int8_t)reg, NO_REGISTER, 0, 0, NULL}; }
static inline Rm rm_indexed(int base, int index, unsigned scale_bits, int32_t offset) {
    return (Rm){true, (int8_t)base, (int8_t)index, (uint8_t)scale_bits, offset, NULL};
}
static inline Rm rm_offset(int base, int32_t offset) { return rm_indexed(base, NO_REGISTER, 0, offset); }
static inline Rm rm_data(const void *address) { return (Rm){true, NO_REGISTER, NO_REGISTER, 0, 0, address}; }

typedef struct Assembler {
    uint8_t *at;
    Stream stream;
    CodeMemory *memory;
} Assembler;

static inline const uint8_t *asm_here(const Assembler *as) { return as->at + as->memory->to_executable; }

static inline void asm_bytes(Assembler *as, uint64_t value, unsigned count) {
    memcpy(as->at, &value, sizeof value); // what it overruns is not yet code
    as->at += count;
}

// Gives the stream that was being written.
Stream asm_switch(Assembler *as, Stream stream);

// An immediate of `tail` bytes must follow.
void asm_op(Assembler *as, unsigned opcode, bool wide, int reg, Rm rm, unsigned tail);
void asm_vex(Assembler *as, unsigned opcode, bool wide, int reg, int other, Rm rm, unsigned tail);

// Of 512 bits. Short offsets count in `rm_bytes`, the size of the operand in memory; 0 does without them.
void asm_evex(Assembler *as, unsigned opcode, bool wide, int reg, int other, Rm rm, unsigned tail, int rm_bytes);

// Code of SSE would otherwise wait for the upper halves of the vector registers.
static inline void asm_clear_uppers(Assembler *as) { asm_bytes(as, 0x77f8c5, 3); }

static inline bool fits_imm32(bool wide, uint64_t value) { return !wide || (int64_t)value == (int32_t)value; }
void asm_alu(Assembler *as, unsigned operation, bool wide, int reg, Rm rm);
void asm_alu_imm(Assembler *as, unsigned operation, bool wide, Rm rm, int32_t value);
void asm_shift(Assembler *as, unsigned operation, bool wide, int reg, unsigned count);
void asm_push(Assembler *as, int reg);
void asm_pop(Assembler *as, int reg);

// These three take registers of either file, and leave the flags alone.
void asm_move(Assembler *as, bool wide, int to, Rm from);
void asm_store(Assembler *as, bool wide, Rm to, int from);
void asm_constant(Assembler *as, int to, uint64_t value);

Rm asm_pooled(Assembler *as, uint64_t value);

// Gives the place of the distance, which asm_aim can change.
uint8_t *asm_jump(Assembler *as, ConditionCode condition, const void *to);
void asm_aim(const Assembler *as, uint8_t *distance, const void *to);

void asm_align(Assembler *as, unsigned boundary);
