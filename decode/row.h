// The vocabulary of the generated instruction table: registers, operands and rows.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A core, numbered as in an ELF header's e_flags.
typedef enum Arch {
    ARCH_V5 = 0x04,
    ARCH_V55 = 0x05,
    ARCH_V60 = 0x60,
    ARCH_V62 = 0x62,
    ARCH_V65 = 0x65,
    ARCH_V66 = 0x66,
    ARCH_V67 = 0x67,
    ARCH_V68 = 0x68,
    ARCH_V69 = 0x69,
    ARCH_V71 = 0x71,
    ARCH_V73 = 0x73,
    ARCH_V75 = 0x75,
    ARCH_V79 = 0x79,
    ARCH_V81 = 0x81,
    ARCH_LATEST = ARCH_V81,
} Arch;

// One numbering for every register that an operand can name. A pair is two of these.
enum {
    REG_R0 = 0,
    REG_SP = 29,
    REG_FP,
    REG_LR,
    REG_C0,
    REG_SA0 = REG_C0,
    REG_LC0,
    REG_SA1,
    REG_LC1,
    REG_P3_0,
    REG_M0 = REG_C0 + 6,
    REG_M1,
    REG_USR,
    REG_PC,
    REG_UGP,
    REG_GP,
    REG_CS0,
    REG_CS1,
    REG_UPCYCLELO,
    REG_UPCYCLEHI,
    REG_FRAMELIMIT,
    REG_FRAMEKEY,
    REG_PKTCOUNTLO,
    REG_PKTCOUNTHI,
    REG_UTIMERLO = REG_C0 + 30,
    REG_UTIMERHI,
    REG_P0,
    REG_P1,
    REG_P2,
    REG_P3,
    REG_LPCFG,       // USR's loop field, kept apart so that loops do not depend on the flags
    REG_RESERVATION, // the address of the last locked load with bit 0 set, and bit 1 for a doubleword; or 0
    REG_SCALAR_END,

    REG_V0 = 128,
    REG_Q0 = REG_V0 + 32,
    REG_Z0 = REG_Q0 + 4,   // the two halves of V66's Z register
    REG_VTMP = REG_Z0 + 2, // a gather's result; when read, the packet's .tmp load until the decoder has found it
    REG_X0 = REG_VTMP + 2, // the extension bits that each vector register has from V79 on, for qfloat
    REG_VECTOR_END = REG_X0 + 32,
};

static inline bool reg_is_general(unsigned reg) { return reg < REG_C0; }
static inline bool reg_is_control(unsigned reg) { return reg >= REG_C0 && reg < REG_P0; }
static inline bool reg_is_predicate(unsigned reg) { return reg >= REG_P0 && reg <= REG_P3; }
static inline bool reg_is_vector(unsigned reg) { return reg >= REG_V0; }
static inline bool reg_is_mask(unsigned reg) { return reg >= REG_Q0 && reg < REG_Z0; }
static inline bool reg_is_extension(unsigned reg) { return reg >= REG_X0 && reg < REG_VECTOR_END; }
static inline bool has_extension(Arch arch, unsigned reg) { return arch >= ARCH_V79 && reg >= REG_V0 && reg < REG_Q0; }
static inline uint8_t extension_of(unsigned reg) { return (uint8_t)(reg - REG_V0 + REG_X0); }
static inline uint8_t extended_by(unsigned extension) { return (uint8_t)(extension - REG_X0 + REG_V0); }

typedef enum OperandKind {
    OPERAND_REGISTER,   // base + field
    OPERAND_COMPACT,    // r0-r7 and r16-r23
    OPERAND_NEW_SCALAR, // the field is the distance to the producer
    OPERAND_NEW_VECTOR,
    OPERAND_UNSIGNED, // this kind and those after it are immediates
    OPERAND_SIGNED,
    OPERAND_RELATIVE,
    OPERAND_SYSTEM, // the number of a system register
    OPERAND_GUEST,  // the number of a guest register
    OPERAND_PC,
    OPERAND_NEXT_PC,
} OperandKind;

typedef struct Operand {
    uint32_t field; // its bits in the word; 0 for an implicit operand
    uint8_t kind;   // OperandKind
    uint8_t index;  // where it lands in Insn.reg or Insn.imm
    uint8_t base;   // the register that a field of 0 names
    uint8_t shift;  // of an immediate, or of the number of a quad
    bool pair;      // a register pair takes two places in Insn.reg, low half first
    bool extendable;
} Operand;

static inline bool operand_is_immediate(const Operand *operand) { return operand->kind >= OPERAND_UNSIGNED; }

// Four vectors are two pairs, of which the upper is implicit.
static inline bool operand_is_quad(const Operand *operand) { return operand->pair && operand->shift; }

// A register operand's places in Insn.reg, as a set of bits.
static inline uint8_t operand_places(const Operand *operand) { return (operand->pair ? 3 : 1) << operand->index; }

// docs/instructions.md explains those that are written as attributes.
typedef enum RowFlag {
    ROW_SOLO = 1 << 0,
    ROW_SOLO_AX = 1 << 1,
    ROW_LATE_PRED = 1 << 2,
    ROW_NO_SLOT1_STORE = 1 << 3,
    ROW_SLOT1_ALU_ONLY = 1 << 4,
    ROW_MUST_EXTEND = 1 << 5,
    ROW_ONE_BRANCH = 1 << 6,
    ROW_FLAGS = 1 << 7,
    ROW_FLOAT = 1 << 8,
    ROW_MONITOR = 1 << 9,
    ROW_GUEST = 1 << 10,
    ROW_SYSTEM = 1 << 11,
    ROW_ALL_VECTORS = 1 << 12,
    ROW_HIDDEN = 1 << 13,
    ROW_HVX = 1 << 14,
    ROW_LOAD = 1 << 15,
    ROW_STORE = 1 << 16,
    ROW_FAULTS = 1 << 17, // it loads, stores or may raise a fault of its own
    ROW_BRANCH = 1 << 18,
    ROW_DIRECT = 1 << 19,      // a branch to imm[0]
    ROW_CALL = 1 << 20,        // a branch that links
    ROW_CONDITIONAL = 1 << 21, // a branch that may fall through
    ROW_GUARDED = 1 << 22,     // Row.guard is the predicate that can cancel it
    ROW_NEGATED = 1 << 23,     // its guard, or its compound jump's, has a "!"
    ROW_COMPOUND = 1 << 24,    // the decoder adds the jump as a hidden instruction
    ROW_CUR = 1 << 25,
    ROW_TMP = 1 << 26,
    ROW_EXTENDABLE = 1 << 27,
    ROW_UNIMPLEMENTED = 1 << 28,
    ROW_LANEWISE = 1 << 29,
    ROW_LIKELY = 1 << 30, // its jump has the hint ":t"
    ROW_RETURN = 1ULL << 31,
    ROW_LOOP_SETUP = 1ULL << 32,
    ROW_TRANSLATES = 1ULL << 33, // an address, without an access
    ROW_SATURATES = 1ULL << 34,  // of HVX, which has no flag for that
} RowFlag;

// At which stages of the pipeline a row reads and writes its operands. decode/stages.c has the numbers.
typedef enum TimingClass {
    TIMING_SIMPLE,
    TIMING_TWO_STEP,
    TIMING_HALF_ADD,
    TIMING_AVERAGE,
    TIMING_COMPARE,
    TIMING_CALL,
    TIMING_MULTIPLY,
    TIMING_MULTIPLY_ADD,
    TIMING_SEARCH,
    TIMING_FLOAT,
    TIMING_STALLING,
    TIMING_TRANSFER,
    TIMING_SYNC,
    TIMING_CARRY,
    TIMING_CODEC,
    TIMING_PIPELINED_LOOP,
    TIMING_MEMORY,
    TIMING_ALLOCFRAME,
    TIMING_DEALLOCFRAME,
    TIMING_RETURN,
    TIMING_NEW_VALUE_JUMP,
    TIMING_VECTOR,
    TIMING_VECTOR_EARLY,
    TIMING_VECTOR_IN_PLACE,
    TIMING_VECTOR_SATURATE,
    TIMING_CLASS_COUNT,
} TimingClass;

// A lanewise row is compiled for this length alone, and takes a longer vector in pieces.
enum { LANEWISE_BYTES = 64 };

enum { MAX_OPERANDS = 7, MAX_REGS = 8, MAX_IMMS = 2 };

typedef struct Row {
    uint32_t mask, match; // the fixed bits, without the parse field
    uint64_t flags;       // RowFlag
    uint16_t action;      // its semantic function, which rows that mean the same share
    uint8_t unit;         // Unit
    uint8_t timing;       // TimingClass
    uint8_t slots;        // bit n: may issue in slot n
    uint8_t since, until; // Arch
    uint8_t operand_count, reg_count;
    uint8_t reads, writes, news;    // bit n: Insn.reg[n] is read, is written, is read as the packet leaves it
    uint8_t addressing;             // bit n: Insn.reg[n] is part of an address
    uint8_t guard;                  // index into Insn.reg
    Operand operands[MAX_OPERANDS]; // those of the syntax in its order, then the implicit ones
} Row;

static inline bool row_ends_loop(const Row *row) { return row->flags & ROW_HIDDEN && row->flags & ROW_BRANCH; }

// `reg` has its operands. A jump through a register is a return only if that is LR.
static inline bool row_returns(const Row *row, const uint8_t *reg) {
    bool names_lr = false;
    for (unsigned i = 0; i < row->reg_count; i++) names_lr |= reg[i] == REG_LR;
    return row->flags & ROW_RETURN && (row->flags & ROW_LOAD || names_lr);
}

// For sets of operands, and the like.
#define FOR_EACH_BIT(index, set)                                                                                      \
    for (unsigned rest_##index = (set), index; rest_##index && (index = (unsigned)__builtin_ctz(rest_##index), true); \
         rest_##index &= rest_##index - 1)

typedef enum DuplexGroup { DUPLEX_L1, DUPLEX_L2, DUPLEX_S1, DUPLEX_S2, DUPLEX_A, DUPLEX_GROUPS } DuplexGroup;

// The top bits of a word, or of a duplex's half, pick a short list of rows to try.
enum {
    WORD_BUCKET_SHIFT = 21,
    WORD_BUCKETS = 1 << (32 - WORD_BUCKET_SHIFT),
    HALF_BUCKET_SHIFT = 8,
    HALF_BUCKETS = 1 << (13 - HALF_BUCKET_SHIFT),
    BUCKET_COUNT = WORD_BUCKETS + DUPLEX_GROUPS * HALF_BUCKETS,
};
