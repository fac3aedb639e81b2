// The compiler's SSA form: a list of nodes, each made only if it cannot be folded or found among those before it.
#pragma once

#include "exec/jit/template.h"

typedef uint16_t Ref; // the index of a node, or 0

typedef struct Node {
    uint8_t op; // IrOp
    bool wide;
    uint8_t aux;
    int8_t truth; // of a comparison: 1 or -1 once the code has branched on it
    Ref a, b, c;
    uint64_t k;    // a constant, an access's offset, or the index of what a check, a call or an exit is about
    uint64_t bits; // those that may be ones
} Node;

enum { IR_MAX_NODES = UINT16_MAX, IR_KNOWN_NODES = 512 };
enum { LOAD_SIGNED = 0x10 }; // in the `aux` of a load
enum { SCAN_BYTES = 32 };

typedef struct Ir {
    unsigned count;
    Ref start;      // of the trace that is being made; nothing before it is reused
    Ref last_store; // or call
    Ref known[IR_KNOWN_NODES];
    Node nodes[IR_MAX_NODES];
} Ir;

// A comparison, or its opposite. With no comparison it holds unless it is negated.
typedef struct Condition {
    Ref compare;
    bool negated;
} Condition;

static inline bool ir_is_constant(const Ir *ir, Ref ref) { return ir->nodes[ref].op == IR_CONSTANT; }
static inline bool ir_has_effect(const Node *node) { return node->op >= IR_FLOAT_ADD && node->op != IR_RELOAD; }
static inline bool ir_is_comparison(const Node *node) { return node->op >= IR_EQUAL && node->op <= IR_FLOAT_COMPARE; }
static inline bool ir_takes_floats(const Node *node) {
    return node->op >= IR_FLOAT_COMPARE && node->op <= IR_FLOAT_TO_INT && node->op != IR_LOAD;
}
static inline Condition opposite(Condition condition) { return (Condition){condition.compare, !condition.negated}; }

// Adds a node as it is. The caller sees to it that there is room.
Ref ir_append(Ir *ir, Node node);

Ref ir_constant(Ir *ir, uint64_t value);

// Any node that has no effect, but for IR_GET and IR_LOAD. As in a template, a comparison gives 0 or 1.
Ref ir_make(Ir *ir, Node node);

static inline Ref ir_binary(Ir *ir, IrOp op, bool wide, Ref a, Ref b) {
    return ir_make(ir, (Node){op, wide, .a = a, .b = b});
}

Ref ir_low(Ir *ir, Ref value);
Ref ir_high(Ir *ir, Ref value);
Ref ir_pair(Ir *ir, Ref low, Ref high);

// That the value is not zero.
Condition ir_condition(Ir *ir, Ref value);
Ref ir_select(Ir *ir, Condition condition, Ref a, Ref b);

// What the value is where the condition holds, as far as its own node shows.
Ref ir_given(const Ir *ir, Condition condition, Ref value);
