#include "exec/jit/vector/hoist.h"

#include "exec/cpu/state.h"

VectorSlots written_registers(const VectorCode *code, const Stretch *stretch) {
    VectorSlots written = 0;
    for (const PartNode *node = &code->nodes[stretch->first]; node < &code->nodes[stretch->first + stretch->count];
         node++)
        if (node->op == V_STORE && node->base == BASE_REGISTERS)
            written |= vector_slot_bit((unsigned)node->offset / MAX_VECTOR_BYTES);
    return written;
}

typedef enum Role { VARIES, INVARIANT, NEEDED_IN_LOOP } Role;

static bool is_invariant(const PartNode *node, const uint8_t *roles, const Invariants *invariants) {
    if (node->op == V_LOAD && node->base == BASE_PRIVATE) {
        unsigned index = (unsigned)(node->offset - invariants->first_argument) / sizeof(uint64_t);
        return invariants->arguments[index / 64] >> index % 64 & 1;
    }
    if (node->op == V_LOAD)
        return node->base == BASE_REGISTERS && invariants->registers >> node->offset / MAX_VECTOR_BYTES & 1;
    for (unsigned i = 0; i < operand_count(node->op); i++)
        if (roles[node->operands[i]] == VARIES) return false;
    return node->op != V_STORE && node->op != V_GUARD;
}

// Unless it is an operand in memory as it is.
static bool takes_work(const PartNode *node, unsigned width) {
    return node->op != V_CONSTANT && (node->op != V_LOAD || node->imm < width);
}

// Gives the number of values that the loop needs from before it.
static unsigned find_roles(const PartNode *nodes, unsigned count, unsigned width, const Invariants *invariants,
                           uint8_t *roles) {
    unsigned needed = 0;
    for (unsigned at = 0; at < count; at++) {
        roles[at] = is_invariant(&nodes[at], roles, invariants) ? INVARIANT : VARIES;
        for (unsigned i = 0; roles[at] == VARIES && i < operand_count(nodes[at].op); i++) {
            Part operand = nodes[at].operands[i];
            if (roles[operand] == INVARIANT && takes_work(&nodes[operand], width))
                roles[operand] = NEEDED_IN_LOOP, needed++;
        }
    }
    return needed;
}

bool hoist_vectors(VectorCode *code, Stretch *stretch, unsigned width, const Invariants *invariants) {
    PartNode *nodes = &code->nodes[stretch->first], *moved = &code->nodes[code->node_count];
    uint8_t roles[STRETCH_MAX_NODES];
    Part places[STRETCH_MAX_NODES], count = 0;
    unsigned needed = find_roles(nodes, stretch->count, width, invariants, roles);
    if (!needed || stretch->count + needed > STRETCH_MAX_NODES ||
        code->node_count + stretch->count + needed > UNIT_MAX_PARTS || code->stretch_count == UNIT_MAX_STRETCHES ||
        code->private_bytes + (needed + 1) * width > UNIT_PRIVATE_BYTES)
        return false;
    code->private_bytes += -code->private_bytes % width;
    for (unsigned at = 0; at < stretch->count; at++) {
        if (roles[at] == VARIES) continue;
        PartNode *copy = &moved[places[at] = count++];
        *copy = nodes[at];
        for (unsigned i = 0; i < operand_count(copy->op); i++) copy->operands[i] = places[copy->operands[i]];
        if (roles[at] == INVARIANT && operand_count(copy->op)) nodes[at] = (PartNode){.op = V_NOTHING};
        if (roles[at] == INVARIANT) continue;
        nodes[at] = (PartNode){V_LOAD, (uint8_t)width, BASE_PRIVATE, .offset = (int32_t)code->private_bytes};
        moved[count++] = (PartNode){V_STORE, .base = BASE_PRIVATE, .a = places[at], .offset = nodes[at].offset};
        code->private_bytes += width;
    }
    code->stretches[code->stretch_count++] = (Stretch){.first = code->node_count, .count = count};
    code->node_count += count;
    return true;
}
