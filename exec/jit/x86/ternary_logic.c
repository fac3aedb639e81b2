#include "exec/jit/x86/ternary_logic.h"

#include <string.h>

enum { MAX_LEAVES = 3 };

typedef struct Fusion {
    PartNode *nodes;
    const uint8_t *constants;
    uint16_t uses[STRETCH_MAX_NODES];
    bool is_needed_later[STRETCH_MAX_NODES]; // than the node in hand
} Fusion;

typedef struct Leaves {
    unsigned count;
    Part parts[2 * MAX_LEAVES];
} Leaves;

static bool is_bitwise(VectorOp op) { return (op >= V_OR && op <= V_AND_NOT) || op == V_BLEND; }

static bool is_ones(const Fusion *fusion, Part part) {
    const PartNode *node = &fusion->nodes[part];
    return node->op == V_CONSTANT && node->is_mask && !memchr(fusion->constants + node->offset, 0, MAX_PART_BYTES);
}

static unsigned index_of(const Leaves *leaves, Part part) {
    unsigned index = 0;
    while (index < leaves->count && leaves->parts[index] != part) index++;
    return index;
}

// With the operands of one leaf in its place.
static Leaves opened(const Fusion *fusion, Leaves leaves, unsigned index) {
    const PartNode *node = &fusion->nodes[leaves.parts[index]];
    leaves.parts[index] = leaves.parts[--leaves.count];
    for (const Part *operand = node->operands; operand < node->operands + operand_count(node->op); operand++)
        if (!is_ones(fusion, *operand) && index_of(&leaves, *operand) == leaves.count)
            leaves.parts[leaves.count++] = *operand;
    return leaves;
}

// The nodes on the way are left out of the code.
static unsigned take_truth_table(Fusion *fusion, const Leaves *leaves, Part part) {
    static const uint8_t columns[MAX_LEAVES] = {0xf0, 0xcc, 0xaa};
    if (is_ones(fusion, part)) return UINT8_MAX;
    if (index_of(leaves, part) < leaves->count) return columns[index_of(leaves, part)];
    PartNode node = fusion->nodes[part];
    fusion->nodes[part] = (PartNode){.op = V_NOTHING};
    unsigned a = take_truth_table(fusion, leaves, node.a), b = take_truth_table(fusion, leaves, node.b);
    switch (node.op) {
    case V_OR: return a | b;
    case V_XOR: return a ^ b;
    case V_AND: return a & b;
    case V_AND_NOT: return ~a & b;
    default: return (a & b) | (~a & take_truth_table(fusion, leaves, node.c));
    }
}

// The first operand is overwritten, so it had better die here. Only the last can stay in memory.
static unsigned rank_of(const Fusion *fusion, Part part) {
    return fusion->nodes[part].op <= V_LOAD ? 2 : fusion->is_needed_later[part];
}

static void fuse(Fusion *fusion, Part root) {
    Leaves leaves = opened(fusion, (Leaves){1, {root}}, 0);
    bool is_worthwhile = fusion->nodes[root].op == V_BLEND;
    for (unsigned i = 0; i < leaves.count;) {
        bool may_open = fusion->uses[leaves.parts[i]] == 1 && is_bitwise(fusion->nodes[leaves.parts[i]].op);
        Leaves more = may_open ? opened(fusion, leaves, i) : leaves;
        if (may_open && more.count <= MAX_LEAVES)
            leaves = more, is_worthwhile = true, i = 0;
        else
            i++;
    }
    if (!is_worthwhile) return;
    Leaves sorted = {0};
    for (unsigned rank = 0; rank <= 2; rank++)
        for (const Part *leaf = leaves.parts; leaf < leaves.parts + leaves.count; leaf++)
            if (rank_of(fusion, *leaf) == rank) sorted.parts[sorted.count++] = *leaf;
    for (; sorted.count < MAX_LEAVES; sorted.count++) sorted.parts[sorted.count] = sorted.parts[sorted.count - 1];
    uint8_t table = (uint8_t)take_truth_table(fusion, &sorted, root);
    fusion->nodes[root] = (PartNode){V_LOGIC, table, .a = sorted.parts[0], .b = sorted.parts[1], .c = sorted.parts[2]};
}

void fuse_logic(PartNode *nodes, unsigned count, const uint8_t *constants) {
    Fusion fusion;
    fusion.nodes = nodes, fusion.constants = constants;
    for (unsigned at = 0; at < count; at++) {
        fusion.uses[at] = 0, fusion.is_needed_later[at] = false;
        for (unsigned i = 0; i < operand_count(nodes[at].op); i++) fusion.uses[nodes[at].operands[i]]++;
    }
    for (Part at = (Part)count; at--;) {
        if (is_bitwise(nodes[at].op)) fuse(&fusion, at);
        for (unsigned i = 0; i < operand_count(nodes[at].op); i++) fusion.is_needed_later[nodes[at].operands[i]] = true;
    }
}
