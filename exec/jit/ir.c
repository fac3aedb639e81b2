#include "exec/jit/ir.h"

#define NODE(ref) (&ir->nodes[ref])

static uint64_t mask_of(bool wide) { return wide ? UINT64_MAX : UINT32_MAX; }
static unsigned width_of(bool wide) { return wide ? 64 : 32; }
static int64_t extend(uint64_t value, unsigned bits) { return (int64_t)(value << (64 - bits)) >> (64 - bits); }
static uint64_t ones_up_to(uint64_t value) { return value ? UINT64_MAX >> __builtin_clzll(value) : 0; }

static bool is_narrow(const Ir *ir, Ref ref) { return NODE(ref)->bits <= UINT32_MAX; }
static bool is_value(const Ir *ir, Ref ref, uint64_t value) { return ir_is_constant(ir, ref) && NODE(ref)->k == value; }
static bool has_constant(const Ir *ir, Ref ref, IrOp op, bool wide) {
    return NODE(ref)->op == op && NODE(ref)->wide == wide && ir_is_constant(ir, NODE(ref)->b);
}
static uint64_t constant_of(const Ir *ir, Ref ref) { return NODE(NODE(ref)->b)->k; }

// One of two constants, as a predicate or a truth is.
static bool is_choice(const Ir *ir, Ref ref) {
    return NODE(ref)->op == IR_SELECT && ir_is_constant(ir, NODE(ref)->b) && ir_is_constant(ir, NODE(ref)->c);
}

// Nodes as they are.

static uint64_t possible_bits(const Ir *ir, const Node *node) {
    uint64_t a = NODE(node->a)->bits, b = NODE(node->b)->bits, all = mask_of(node->wide), sum;
    bool fixed = ir_is_constant(ir, node->b);
    unsigned count = NODE(node->b)->k % width_of(node->wide);
    switch (node->op) {
    case IR_CONSTANT: return node->k;
    case IR_AND: return a & b;
    case IR_OR:
    case IR_XOR: return a | b;
    case IR_ADD: return __builtin_add_overflow(a, b, &sum) ? all : ones_up_to(sum) & all;
    case IR_SHL: return fixed ? a << count & all : all;
    case IR_SHR: return fixed ? a >> count : ones_up_to(a);
    case IR_PAIR: return a | b << 32;
    case IR_LOW: return (uint32_t)a;
    case IR_SELECT: return b | NODE(node->c)->bits;
    case IR_COUNT_ONES ... IR_TRAILING_ZEROS: return 0x7f;
    case IR_TRUTH: return 1;
    case IR_PEEK:
    case IR_LOAD: return node->aux < sizeof(uint32_t) ? (1U << 8 * node->aux) - 1 : all;
    default: return all;
    }
}

Ref ir_append(Ir *ir, Node node) {
    node.bits = possible_bits(ir, &node);
    ir->nodes[ir->count] = node;
    if (node.op == IR_STORE || node.op == IR_CALL || node.op == IR_VECTORS) ir->last_store = (Ref)ir->count;
    return (Ref)ir->count++;
}

static Ref intern(Ir *ir, Node node) {
    uint64_t key = node.k + (node.op | (uint64_t)node.aux << 8 | (uint64_t)node.a << 16 | (uint64_t)node.b << 32 |
                             (uint64_t)node.c << 48);
    Ref *known = &ir->known[(key * 0x9e3779b97f4a7c15 >> 48) % IR_KNOWN_NODES];
    const Node *old = NODE(*known);
    bool same = old->op == node.op && old->wide == node.wide && old->aux == node.aux && old->a == node.a &&
                old->b == node.b && old->c == node.c && old->k == node.k;
    if (!same || *known < ir->start || *known >= ir->count) *known = ir_append(ir, node);
    return *known;
}

Ref ir_constant(Ir *ir, uint64_t value) { return intern(ir, (Node){IR_CONSTANT, .k = value}); }

static Ref with(Ir *ir, IrOp op, bool wide, Ref a, uint64_t constant) {
    return ir_binary(ir, op, wide, a, ir_constant(ir, constant & mask_of(wide)));
}

static Ref extended(Ir *ir, bool wide, unsigned bits, Ref value) {
    return ir_make(ir, (Node){IR_EXTEND, wide, (uint8_t)bits, .a = value});
}

// Halves. A pair of registers seldom needs to be joined, so operations are pushed into its halves where they can be.

static bool is_extension(const Ir *ir, Ref ref) { return NODE(ref)->op == IR_EXTEND && NODE(ref)->wide; }
static bool has_halves(const Ir *ir, Ref ref) {
    return NODE(ref)->op == IR_PAIR || ir_is_constant(ir, ref) || is_narrow(ir, ref);
}
static bool is_signed_word(const Ir *ir, Ref ref) {
    return is_extension(ir, ref) || NODE(ref)->bits <= INT32_MAX ||
           (ir_is_constant(ir, ref) && (int64_t)NODE(ref)->k == extend(NODE(ref)->k, 32));
}

Ref ir_low(Ir *ir, Ref value) {
    const Node *node = NODE(value);
    if (is_narrow(ir, value)) return value;
    if (node->op == IR_CONSTANT) return ir_constant(ir, (uint32_t)node->k);
    if (node->op == IR_PAIR) return node->a;
    if (node->op == IR_EXTEND) return extended(ir, false, node->aux, node->a);
    if (has_constant(ir, value, IR_SHL, true))
        return with(ir, IR_SHL, false, ir_low(ir, node->a), constant_of(ir, value));
    if (is_choice(ir, value))
        return ir_select(ir, (Condition){node->a, false}, ir_low(ir, node->b), ir_low(ir, node->c));
    return intern(ir, (Node){IR_LOW, .a = value});
}

Ref ir_high(Ir *ir, Ref value) { return with(ir, IR_SHR, true, value, 32); }

Ref ir_pair(Ir *ir, Ref low, Ref high) {
    if (is_value(ir, high, 0)) return low;
    if (ir_is_constant(ir, low) && ir_is_constant(ir, high)) return ir_constant(ir, NODE(low)->k | NODE(high)->k << 32);
    bool is_top = has_constant(ir, high, IR_SHR, true) && constant_of(ir, high) == 32;
    if (is_top && NODE(low)->op == IR_LOW && NODE(low)->a == NODE(high)->a) return NODE(low)->a;
    if (has_constant(ir, high, IR_SAR, false) && constant_of(ir, high) == 31 && NODE(high)->a == low)
        return extended(ir, true, 32, low);
    return intern(ir, (Node){IR_PAIR, true, .a = low, .b = high});
}

// A 64-bit shift as one of 32 bits, or 0.
static Ref shift_half(Ir *ir, IrOp op, Ref value, unsigned count) {
    const Node *node = NODE(value);
    if (op == IR_SHL && count >= 32)
        return ir_pair(ir, ir_constant(ir, 0), with(ir, IR_SHL, false, ir_low(ir, value), count - 32));
    if (op == IR_SHL) return node->bits <= UINT32_MAX >> count ? with(ir, IR_SHL, false, value, count) : 0;
    if (is_narrow(ir, value)) return count < 32 ? with(ir, IR_SHR, false, value, count) : ir_constant(ir, 0);
    if (op == IR_SAR && is_extension(ir, value))
        return extended(ir, true, 32, with(ir, IR_SAR, false, ir_low(ir, value), count < 32 ? count : 31));
    if (count < 32 || (node->op != IR_PAIR && !is_extension(ir, value))) return 0;
    Ref high = node->op == IR_PAIR ? node->b : with(ir, IR_SAR, false, ir_low(ir, value), 31);
    Ref shifted = with(ir, op, false, high, count - 32);
    return op == IR_SAR ? extended(ir, true, 32, shifted) : shifted;
}

// Conditions.

Ref ir_given(const Ir *ir, Condition condition, Ref value) {
    const Node *node = NODE(value);
    return node->op == IR_SELECT && node->a == condition.compare ? (condition.negated ? node->c : node->b) : value;
}

static Condition settled(const Ir *ir, Condition condition) {
    int8_t truth = NODE(condition.compare)->truth;
    return truth ? (Condition){0, condition.negated != (truth < 0)} : condition;
}

Ref ir_select(Ir *ir, Condition condition, Ref a, Ref b) {
    condition = settled(ir, condition);
    if (!condition.compare) return condition.negated ? b : a;
    if (condition.negated) return ir_select(ir, opposite(condition), b, a);
    a = ir_given(ir, condition, a);
    b = ir_given(ir, opposite(condition), b);
    if (a == b) return a;
    if ((is_extension(ir, a) || is_extension(ir, b)) && is_signed_word(ir, a) && is_signed_word(ir, b))
        return extended(ir, true, 32, ir_select(ir, condition, ir_low(ir, a), ir_low(ir, b)));
    return intern(ir,
                  (Node){IR_SELECT, !is_narrow(ir, a) || !is_narrow(ir, b), .a = condition.compare, .b = a, .c = b});
}

Condition ir_condition(Ir *ir, Ref value) {
    const Node *node = NODE(value);
    if (node->op == IR_CONSTANT) return (Condition){0, !node->k};
    if (is_choice(ir, value) && !NODE(node->b)->k != !NODE(node->c)->k)
        return settled(ir, (Condition){node->a, !NODE(node->b)->k});
    return opposite(ir_condition(ir, with(ir, IR_EQUAL, !is_narrow(ir, value), value, 0)));
}

static Ref compare(Ir *ir, Node node) {
    const Node *a = NODE(node.a);
    bool both_words = is_narrow(ir, node.a) && is_narrow(ir, node.b);
    if (node.op != IR_FLOAT_COMPARE) {
        if (node.wide && both_words)
            return ir_binary(ir, node.op == IR_LESS ? IR_BELOW : node.op, false, node.a, node.b);
        if (node.wide && is_signed_word(ir, node.a) && is_signed_word(ir, node.b))
            return ir_binary(ir, node.op, false, ir_low(ir, node.a), ir_low(ir, node.b));
        if (node.a == node.b) return ir_constant(ir, node.op == IR_EQUAL);
        if (node.op == IR_BELOW && is_value(ir, node.b, 0)) return node.b;
        if (node.op == IR_EQUAL && is_value(ir, node.b, 0) && a->op == IR_AND)
            node = (Node){IR_DISJOINT, a->wide, .a = a->a, .b = a->b};
    }
    return ir_select(ir, (Condition){intern(ir, node), false}, ir_constant(ir, 1), ir_constant(ir, 0));
}

// Arithmetic.

static uint64_t evaluate(const Node *node, uint64_t a, uint64_t b) {
    unsigned width = width_of(node->wide), count = b % width;
    switch (node->op) {
    case IR_ADD: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_AND: return a & b;
    case IR_OR: return a | b;
    case IR_XOR: return a ^ b;
    case IR_SHL: return a << count;
    case IR_SHR: return a >> count;
    case IR_SAR: return (uint64_t)(extend(a, width) >> count);
    case IR_ROL: return a << count | a >> (-count % width);
    case IR_EXTEND: return (uint64_t)extend(a, node->aux);
    case IR_COUNT_ONES: return (uint64_t)__builtin_popcountll(a);
    case IR_LEADING_ZEROS: return a ? (uint64_t)__builtin_clzll(a) - (64 - width) : width;
    case IR_TRAILING_ZEROS: return a ? (uint64_t)__builtin_ctzll(a) : width;
    case IR_SWAP_BYTES: return __builtin_bswap64(a) >> (64 - width);
    case IR_EQUAL: return a == b;
    case IR_LESS: return extend(a, width) < extend(b, width);
    case IR_BELOW: return a < b;
    case IR_FLOAT_NEGATE: return a ^ 1ULL << (width - 1);
    default: return a & ~(1ULL << (width - 1)); // IR_FLOAT_ABS
    }
}

// If its operands are constants, or choices between constants on one comparison. Otherwise 0.
static Ref fold_constants(Ir *ir, const Node *node) {
    bool chooses_a = is_choice(ir, node->a), chooses_b = is_choice(ir, node->b);
    if (!(chooses_a || ir_is_constant(ir, node->a)) || !(chooses_b || !node->b || ir_is_constant(ir, node->b)))
        return 0;
    if (chooses_a && chooses_b && NODE(node->a)->a != NODE(node->b)->a) return 0;
    Condition condition = {chooses_a ? NODE(node->a)->a : chooses_b ? NODE(node->b)->a : 0, false};
    Ref results[2] = {0};
    for (unsigned side = 0; side <= !!condition.compare; side++) {
        Condition given = {condition.compare, side};
        uint64_t result = evaluate(node, NODE(ir_given(ir, given, node->a))->k, NODE(ir_given(ir, given, node->b))->k);
        results[side] = ir_constant(ir, result & mask_of(node->wide));
    }
    return ir_select(ir, condition, results[0], results[1]);
}

static Ref fold_extension(Ir *ir, Node node) {
    const Node *a = NODE(node.a);
    uint64_t kept = (1ULL << node.aux) - 1;
    if (a->bits <= kept >> 1 || node.aux == width_of(node.wide)) return node.a;
    if (a->op == IR_EXTEND) return extended(ir, node.wide, a->aux < node.aux ? a->aux : node.aux, a->a);
    if (has_constant(ir, node.a, IR_AND, false) && (constant_of(ir, node.a) & kept) == kept)
        return extended(ir, node.wide, node.aux, a->a);
    bool loads_signed = a->op == IR_LOAD && a->aux & LOAD_SIGNED && 8 * (a->aux - LOAD_SIGNED) <= node.aux;
    if (loads_signed && !node.wide) return node.a;
    if (a->op == IR_LOAD && 8 * a->aux == node.aux && !node.wide && node.a > ir->last_store)
        return ir_append(ir, (Node){IR_LOAD, .aux = a->aux | LOAD_SIGNED, .a = a->a, .k = a->k});
    return intern(ir, node);
}

static Ref fold_shift(Ir *ir, Node node, unsigned count) {
    unsigned kept = width_of(node.wide) - count;
    if (!count) return node.a;
    Ref half = node.wide && node.op != IR_ROL ? shift_half(ir, node.op, node.a, count) : 0;
    if (half) return half;
    if (node.op == IR_SAR && NODE(node.a)->bits <= mask_of(node.wide) >> 1)
        return with(ir, IR_SHR, node.wide, node.a, count);
    if (node.op != IR_SHL && node.op != IR_ROL && has_constant(ir, node.a, IR_SHL, node.wide) &&
        constant_of(ir, node.a) == count) {
        if (node.op == IR_SHR) return with(ir, IR_AND, node.wide, NODE(node.a)->a, mask_of(node.wide) >> count);
        if (!node.wide && (kept == 8 || kept == 16)) return extended(ir, false, kept, NODE(node.a)->a);
    }
    node.b = ir_constant(ir, count);
    return intern(ir, node);
}

// Its second operand is k. 0 if nothing comes of that.
static Ref fold_with_constant(Ir *ir, Node node, uint64_t k) {
    const Node *a = NODE(node.a);
    if (node.op <= IR_XOR && has_constant(ir, node.a, node.op, node.wide))
        return with(ir, node.op, node.wide, a->a, evaluate(&node, constant_of(ir, node.a), k));
    switch (node.op) {
    case IR_SUB: return with(ir, IR_ADD, node.wide, node.a, -k);
    case IR_ADD:
    case IR_OR:
    case IR_XOR: return k ? 0 : node.a;
    case IR_MUL:
        return !k ? node.b : k & (k - 1) ? 0 : with(ir, IR_SHL, node.wide, node.a, (unsigned)__builtin_ctzll(k));
    case IR_AND:
        if (!(a->bits & k) || !(a->bits & ~k)) return a->bits & k ? node.a : ir_constant(ir, 0);
        if (a->op == IR_EXTEND && !a->wide && k >> a->aux == 0) return with(ir, IR_AND, false, a->a, k);
        return node.wide && k <= UINT32_MAX ? with(ir, IR_AND, false, ir_low(ir, node.a), k) : 0;
    case IR_SHL ... IR_ROL: return fold_shift(ir, node, k % width_of(node.wide));
    default: return 0;
    }
}

static Ref fold_sum(Ir *ir, Node node) {
    for (unsigned side = 0; side < 2; side++) {
        Ref one = side ? node.a : node.b, other = side ? node.b : node.a;
        const Node *term = NODE(one);
        if (has_constant(ir, one, IR_SHL, node.wide) && constant_of(ir, one) <= 3)
            return intern(ir,
                          (Node){IR_ADD_SCALED, node.wide, (uint8_t)constant_of(ir, one), .a = other, .b = term->a});
        if (is_choice(ir, one) && !NODE(term->c)->k) // as a loop's count is, which its branch then settles
            return ir_select(ir, (Condition){term->a, false}, ir_binary(ir, IR_ADD, node.wide, other, term->b), other);
    }
    return intern(ir, node);
}

static Ref fold_logic(Ir *ir, Node node) {
    if (node.a == node.b) return node.op == IR_XOR ? ir_constant(ir, 0) : node.a;
    if (!node.wide || !has_halves(ir, node.a) || !has_halves(ir, node.b)) return intern(ir, node);
    Ref low = ir_binary(ir, node.op, false, ir_low(ir, node.a), ir_low(ir, node.b));
    return ir_pair(ir, low, ir_binary(ir, node.op, false, ir_high(ir, node.a), ir_high(ir, node.b)));
}

Ref ir_make(Ir *ir, Node node) {
    if (node.op == IR_SELECT) return ir_select(ir, ir_condition(ir, node.a), node.b, node.c);
    if (node.op == IR_LOW) return ir_low(ir, node.a);
    Ref folded = node.op == IR_FLOAT_COMPARE ? 0 : fold_constants(ir, &node);
    if (folded) return folded;
    if ((node.op <= IR_XOR || node.op == IR_EQUAL) && ir_is_constant(ir, node.a))
        node = (Node){node.op, node.wide, .a = node.b, .b = node.a};
    if (ir_is_comparison(&node)) return compare(ir, node);
    if (ir_is_constant(ir, node.b) && (folded = fold_with_constant(ir, node, NODE(node.b)->k))) return folded;
    switch (node.op) {
    case IR_ADD: return fold_sum(ir, node);
    case IR_AND ... IR_XOR: return fold_logic(ir, node);
    case IR_EXTEND: return fold_extension(ir, node);
    default: return intern(ir, node);
    }
}
