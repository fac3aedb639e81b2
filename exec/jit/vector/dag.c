#include "exec/jit/vector/dag.h"

#include <string.h>

void dag_start(Dag *dag, unsigned width) {
    dag->width = width;
    dag->count = 1;
    dag->pool_bytes = width;
    dag->is_full = false;
    dag->nodes[ZEROS] = (PartNode){V_CONSTANT, .is_mask = true};
    memset(dag->pool, 0, width);
    memset(dag->known, 0, sizeof dag->known);
}

static uint64_t mix(uint64_t hash, uint64_t value) { return (hash ^ hash >> 32 ^ value) * 0x9e3779b97f4a7c15; }

static uint64_t key_of(const PartNode *node) {
    return node->op | (uint64_t)node->imm << 8 | (uint64_t)node->a << 16 | (uint64_t)node->b << 32 |
           (uint64_t)(node->c | node->base) << 48; // no node has both
}

// A node with `size` bytes of its own goes by those, and gets `room` for them.
static Part intern(Dag *dag, PartNode node, const void *bytes, size_t size, size_t room) {
    uint64_t key = key_of(&node), hash = mix(mix(0, key), (uint32_t)node.offset);
    for (uint64_t word, at = 0; at < size; at += sizeof word)
        memcpy(&word, (const uint8_t *)bytes + at, sizeof word), hash = mix(hash, word);
    unsigned slot = (unsigned)(hash >> 40) % DAG_SLOTS;
    for (; dag->known[slot]; slot = (slot + 1) % DAG_SLOTS) {
        const PartNode *old = &dag->nodes[dag->known[slot]];
        if (key_of(old) == key && (size ? !memcmp(dag->pool + old->offset, bytes, size) : old->offset == node.offset))
            return dag->known[slot];
    }
    dag->is_full |= dag->count == STRETCH_MAX_NODES || dag->pool_bytes + room > DAG_POOL_BYTES;
    if (dag->is_full) return ZEROS;
    if (size) node.offset = (int32_t)dag->pool_bytes, memcpy(dag->pool + node.offset, bytes, size);
    dag->pool_bytes += (unsigned)room;
    dag->nodes[dag->count] = node;
    return dag->known[slot] = (Part)dag->count++;
}

Part dag_node(Dag *dag, PartNode node) { return intern(dag, node, NULL, 0, 0); }

Part dag_constant(Dag *dag, const uint8_t *bytes) {
    if (!memcmp(bytes, dag_bytes(dag, ZEROS), dag->width)) return ZEROS;
    uint8_t other_bits = 0;
    for (unsigned i = 0; i < dag->width; i++) other_bits |= (uint8_t)(bytes[i] + 1) >> 1;
    return intern(dag, (PartNode){V_CONSTANT, .is_mask = !other_bits}, bytes, dag->width, dag->width);
}

Part dag_filled(Dag *dag, uint8_t byte) {
    uint8_t bytes[MAX_PART_BYTES];
    return dag_constant(dag, memset(bytes, byte, sizeof bytes));
}

Part dag_shuffle(Dag *dag, const Source *deep, const Source *near) {
    size_t size = dag->width * sizeof(Source);
    unsigned count = dag->count;
    Part shuffle = intern(dag, (PartNode){.op = V_SHUFFLE}, deep, size, 2 * size);
    if (shuffle == count) memcpy((void *)near_sources(dag, shuffle), near, size);
    return shuffle;
}
