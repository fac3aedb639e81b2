#include "exec/jit/vector/values.h"

#include "exec/jit/vector/evaluate.h"

#include <string.h>

static const uint8_t *bytes_of(const Dag *dag, Value value) {
    return value.pending ? NULL : dag_bytes(dag, value.part);
}

// Shuffles.

Source *new_sources(Values *values) {
    values->pending_count += values->dag.width;
    return values->pending + values->pending_count - values->dag.width;
}

Source source_of(const Dag *dag, Value value, unsigned byte) {
    if (value.pending) return value.pending[byte];
    const uint8_t *bytes = dag_bytes(dag, value.part);
    return bytes && !bytes[byte] ? 0 : source_in(value.part, byte & (dag_period(dag, value.part) - 1));
}

// Puts all its constant bytes into one constant, where they lie in place.
static void gather_constants(Dag *dag, Source *sources) {
    uint8_t bytes[MAX_PART_BYTES];
    uint64_t places = 0;
    for (unsigned i = 0; i < dag->width; i++) {
        const uint8_t *constant = sources[i] ? dag_bytes(dag, source_part(sources[i])) : NULL;
        bytes[i] = constant ? constant[source_byte(sources[i])] : 0;
        places |= (uint64_t)!!constant << i;
    }
    Part constant = places ? dag_constant(dag, bytes) : ZEROS;
    for (; places; places &= places - 1) {
        unsigned i = (unsigned)__builtin_ctzll(places);
        sources[i] = source_in(constant, i);
    }
}

// Whether they are just the bytes of one part, which it gives.
static bool is_whole(const Dag *dag, const Source *sources, Part *part) {
    unsigned first = 0;
    while (first + 1 < dag->width && !sources[first]) first++;
    *part = source_part(sources[first]); // NOLINT(clang-analyzer-core.CallAndMessage): the width is not 0
    for (unsigned i = 0; i < dag->width; i++)
        if (sources[i] != source_of(dag, value_of(*part), i)) return false;
    return true;
}

Part settle(Values *values, Value value) {
    Dag *dag = &values->dag;
    Source near[MAX_PART_BYTES], deep[MAX_PART_BYTES];
    Part whole;
    if (!value.pending) return value.part;
    gather_constants(dag, memcpy(near, value.pending, dag->width * sizeof(Source)));
    if (is_whole(dag, near, &whole)) return whole;
    for (unsigned i = 0; i < dag->width; i++) {
        Part part = source_part(near[i]);
        deep[i] = dag->nodes[part].op == V_SHUFFLE ? deep_sources(dag, part)[source_byte(near[i])] : near[i];
    }
    gather_constants(dag, deep);
    return is_whole(dag, deep, &whole) ? whole : dag_shuffle(dag, deep, near);
}

Value permute(Values *values, Value low, Value high, const uint8_t *indices) {
    const Dag *dag = &values->dag;
    Source *sources = new_sources(values);
    for (unsigned i = 0; i < dag->width; i++)
        sources[i] = indices[i] & ZERO_BYTE
                         ? 0
                         : source_of(dag, indices[i] & dag->width ? high : low, indices[i] & (dag->width - 1));
    Value value = {ZEROS, sources};
    return bytes_of(dag, low) && bytes_of(dag, high) ? value_of(settle(values, value)) : value;
}

static uint64_t shift_count(const uint8_t *bytes) {
    uint64_t count;
    memcpy(&count, bytes, sizeof count);
    return count;
}

// The indices for `permute` that do what the operation does, if its operand `control` makes it only move bytes.
static bool find_indices(const Dag *dag, VectorOp op, Part control, uint8_t *indices) {
    const uint8_t *bytes = dag_bytes(dag, control);
    unsigned width = dag->width, size = op == V_SHL_H || op == V_SHR_H ? 2 : 4;
    if (!bytes) return false;
    uint64_t count = shift_count(bytes);
    switch (op) {
    case V_AND:
    case V_BLEND:
        for (unsigned i = 0; i < width; i++) indices[i] = (uint8_t)(bytes[i] ? i : op == V_AND ? ZERO_BYTE : width + i);
        return dag->nodes[control].is_mask;
    case V_LOOK_UP:
        for (unsigned i = 0; i < width; i++) indices[i] = (uint8_t)((bytes[i] & 0x8f) | (i & -LANE_BYTES));
        return true;
    case V_PERMUTE:
    case V_PERMUTE_TWO:
        for (unsigned i = 0; i < width; i++) indices[i] = bytes[i] & ((op == V_PERMUTE ? width : 2 * width) - 1);
        return true;
    case V_SHL_H ... V_SHR_W:
        if (count % 8 || count >= 8ULL * size) return false;
        for (unsigned i = 0; i < width; i++) {
            unsigned from = op <= V_SHL_W ? i - (unsigned)count / 8 : i + (unsigned)count / 8;
            indices[i] = (uint8_t)((from ^ i) < size ? from : ZERO_BYTE);
        }
        return true;
    default: return false;
    }
}

// Where one has zeros wherever the other has not.
static bool merge(Values *values, Value a, Value b, Value *merged) {
    const Dag *dag = &values->dag;
    if (!(a.pending || bytes_of(dag, a)) || !(b.pending || bytes_of(dag, b)) || (!a.pending && !b.pending))
        return false;
    for (unsigned i = 0; i < dag->width; i++)
        if (source_of(dag, a, i) && source_of(dag, b, i)) return false;
    Source *sources = new_sources(values);
    for (unsigned i = 0; i < dag->width; i++) sources[i] = source_of(dag, a, i) | source_of(dag, b, i);
    *merged = (Value){ZEROS, sources};
    return true;
}

// Arithmetic.

static bool is_ones(const Dag *dag, Part part) {
    const uint8_t *bytes = dag_bytes(dag, part);
    return bytes && dag->nodes[part].is_mask && !memchr(bytes, 0, dag->width);
}

static bool is_complement(const Dag *dag, Part part) {
    return dag->nodes[part].op == V_XOR && is_ones(dag, dag->nodes[part].b);
}

// (x & mask) | (~mask & y)
static bool find_blend(const Dag *dag, Part kept, Part other, PartNode *blend) {
    const PartNode *and = &dag->nodes[kept], *and_not = &dag->nodes[other];
    Part mask = and_not->a;
    if (and->op != V_AND || and_not->op != V_AND_NOT || !dag->nodes[mask].is_mask || (and->a != mask && and->b != mask))
        return false;
    *blend = (PartNode){V_BLEND, .a = mask, .b = and->a == mask ? and->b : and->a, .c = and_not->b};
    return true;
}

static PartNode copy_of(Part part) { return (PartNode){V_COPY, .a = part}; }

static PartNode simplify_logic(const Dag *dag, PartNode node) {
    const PartNode *a = &dag->nodes[node.a], *b = &dag->nodes[node.b];
    if (node.a == node.b) return copy_of(node.op == V_XOR ? ZEROS : node.a);
    if (node.op == V_XOR && is_ones(dag, node.b) && is_complement(dag, node.a)) return copy_of(a->a);
    if (node.op == V_OR && !find_blend(dag, node.a, node.b, &node)) find_blend(dag, node.b, node.a, &node);
    if (node.op == V_AND && is_complement(dag, node.a)) return (PartNode){V_AND_NOT, .a = a->a, .b = node.b};
    if (node.op == V_AND && is_complement(dag, node.b)) return (PartNode){V_AND_NOT, .a = b->a, .b = node.a};
    return node;
}

static PartNode simplify(const Dag *dag, PartNode node) {
    const uint8_t *count = dag_bytes(dag, node.b);
    switch (node.op) {
    case V_SUB_B ... V_SUB_W: return node.a == node.b ? copy_of(ZEROS) : node.b == ZEROS ? copy_of(node.a) : node;
    case V_ADD_B ... V_ADD_W:
    case V_ADD_SAT_B ... V_SUB_SAT_UH: return node.b == ZEROS ? copy_of(node.a) : node;
    case V_OR:
        if (is_ones(dag, node.b)) return copy_of(node.b);
        __attribute__((fallthrough));
    case V_XOR: return node.b == ZEROS ? copy_of(node.a) : simplify_logic(dag, node);
    case V_AND: return simplify_logic(dag, node);
    case V_MUL_H ... V_DOT_B: return node.b == ZEROS ? copy_of(ZEROS) : node;
    case V_MIN_B ... V_MAX_UW: return node.a == node.b ? copy_of(node.a) : node;
    case V_SHL_H ... V_SAR_W:
        if (!count || shift_count(count) > UINT8_MAX) return node;
        return *count ? (PartNode){node.op - V_SHL_H + V_SHL_H_BY, *count, .a = node.a} : copy_of(node.a);
    case V_BLEND:
        if (node.b == node.c) return copy_of(node.b);
        if (node.c == ZEROS) return simplify_logic(dag, (PartNode){V_AND, .a = node.a, .b = node.b});
        if (node.b == ZEROS) return (PartNode){V_AND_NOT, .a = node.a, .b = node.c};
        return is_complement(dag, node.a) ? (PartNode){V_BLEND, .a = dag->nodes[node.a].a, .b = node.c, .c = node.b}
                                          : node;
    default: return node;
    }
}

static Part make(Dag *dag, PartNode node) {
    const uint8_t *operands[] = {dag_bytes(dag, node.a), dag_bytes(dag, node.b), dag_bytes(dag, node.c)};
    if (operands[0] && operands[1] && operands[2] && !needs_float_mode(node.op)) {
        uint8_t result[MAX_PART_BYTES];
        evaluate_part(node.op, dag->width, result, operands);
        return dag_constant(dag, result);
    }
    node = simplify(dag, node);
    bool takes_masks = dag->nodes[node.a].is_mask && dag->nodes[node.b].is_mask;
    node.is_mask = (node.op == V_SAR_W_BY && node.imm == 31) || (node.op >= V_EQUAL_B && node.op <= V_GREATER_W) ||
                   (node.op >= V_OR && node.op <= V_AND_NOT && takes_masks);
    return node.op == V_COPY ? node.a : dag_node(dag, node);
}

// If a constant operand makes it only move bytes.
static bool make_permute(Values *values, VectorOp op, Value a, Value b, Value c, Value *result) {
    uint8_t indices[MAX_PART_BYTES];
    bool is_first =
        op == V_BLEND || op == V_PERMUTE || op == V_PERMUTE_TWO || (op == V_AND && bytes_of(&values->dag, a));
    Value control = is_first ? a : b;
    if (control.pending || !find_indices(&values->dag, op, control.part, indices)) return false;
    *result = is_first ? permute(values, b, c, indices) : permute(values, a, c, indices);
    return true;
}

Value operate(Values *values, VectorOp op, Value a, Value b, Value c) {
    Dag *dag = &values->dag;
    Value result;
    if (operand_count(op) < 2) b = value_of(ZEROS);
    if (operand_count(op) < 3) c = value_of(ZEROS);
    if ((op == V_OR && merge(values, a, b, &result)) || make_permute(values, op, a, b, c, &result)) return result;
    PartNode node = {op, .a = settle(values, a), .b = settle(values, b), .c = settle(values, c)};
    if (make_permute(values, op, value_of(node.a), value_of(node.b), value_of(node.c), &result)) return result;
    if (commutes(op) && dag_bytes(dag, node.a)) node = (PartNode){op, .a = node.b, .b = node.a};
    return value_of(make(dag, node));
}
