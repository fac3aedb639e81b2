// What a scalar instruction does, as a straight list of steps. The build makes these from the definitions (gen/lower).
#pragma once

#include <stdbool.h>
#include <stdint.h>

// An operation is 32 or 64 bits wide, and a narrow value always has zeros above it. A float is its bit pattern.
typedef enum IrOp {
    IR_NOTHING,
    IR_CONSTANT,
    IR_GET, // `aux` is an operand in a template, and a slot elsewhere

    IR_ADD, // these five commute
    IR_MUL,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SUB,
    IR_SHL, // counts are taken modulo the width
    IR_SHR,
    IR_SAR,
    IR_ROL,
    IR_ADD_SCALED, // a + (b << aux)
    IR_PAIR,       // a | b << 32
    IR_LOW,
    IR_EXTEND, // the sign of the low `aux` bits
    IR_COUNT_ONES,
    IR_LEADING_ZEROS,
    IR_TRAILING_ZEROS,
    IR_SWAP_BYTES,
    IR_SELECT, // a ? b : c

    IR_EQUAL, // a template gets 0 or 1 from these; elsewhere only IR_SELECT, IR_TRUTH and IR_EXIT take them
    IR_LESS,
    IR_BELOW,
    IR_DISJOINT,      // (a & b) == 0
    IR_FLOAT_COMPARE, // `aux` is a FloatRelation

    IR_FLOAT_NEGATE,
    IR_FLOAT_ABS,
    IR_LOAD, // `aux` bytes at a

    // From here on they have effects, if only on the floating-point flags, so they stay where they are.
    IR_FLOAT_ADD,
    IR_FLOAT_MUL,
    IR_FLOAT_FMA,      // a * b + c
    IR_FLOAT_RESIZE,   // from the other width
    IR_FLOAT_TO_INT,   // to 64 bits; `aux` says that it truncates
    IR_FLOAT_FROM_INT, // from 64 bits
    IR_TRUTH,          // 0 or 1 from a comparison of floats
    IR_STORE,          // `aux` bytes of b at a
    IR_SET,

    // Only in templates.
    IR_IMMEDIATE,
    IR_BAIL_OUT, // if a: leaves the whole instruction to the interpreter
    IR_JUMP,     // if a: to b

    // Only outside them. The first four reach the checker's shadows, at a past the guest's memory or else in the Cpu.
    IR_PEEK,     // `aux` bytes
    IR_POKE,     // `aux` bytes of b
    IR_SCAN,     // whether any of `aux` times SCAN_BYTES is not zero
    IR_WIPE,     // makes them zero
    IR_ARGUMENT, // `aux` bytes of a, for the stretch that follows
    IR_WATCH,    // these three are a tool's
    IR_BANK_CHECK,
    IR_PASSAGE,
    IR_CHECK,
    IR_VECTORS, // a stretch
    IR_CALL,
    IR_RELOAD, // the slot `aux` as a call has left it
    IR_EXIT,
} IrOp;

typedef enum FloatRelation {
    RELATION_GREATER,
    RELATION_AT_LEAST,
    RELATION_DIFFERENT, // and ordered
    RELATION_UNORDERED,
} FloatRelation;

enum { TEMPLATE_USR = 8, TEMPLATE_MAX_STEPS = 255 }; // the first is the operand that stands for *usr

// Steps count from 1, and 0 is no step. A wide IR_GET or IR_SET names a pair. A constant is number a + 256 * b.
typedef struct TemplateStep {
    uint8_t op, wide, aux, a, b, c;
} TemplateStep;

typedef struct Template {
    uint32_t first;
    uint8_t count;
    bool is_lowered; // otherwise compiled code calls the interpreter's handler
} Template;
