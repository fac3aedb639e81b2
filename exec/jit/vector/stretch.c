#include "exec/jit/vector/stretch.h"

#include "exec/jit/hooks.h"
#include "exec/jit/shadows.h"

#include <stdlib.h>

static const Target *target_of(const StretchBuilder *stretch) { return &stretch->builder->unit->target; }
static Dag *dag_of(StretchBuilder *stretch) { return &stretch->values.dag; }

// Registers.

static int32_t register_offset(const StretchBuilder *stretch, unsigned index, unsigned part) {
    return (int32_t)(index * MAX_VECTOR_BYTES + part * target_of(stretch)->part_bytes);
}

static Part *parts_of(StretchBuilder *stretch, unsigned slot) {
    unsigned index = slot - REG_V0;
    for (unsigned part = 0; !(stretch->known >> index & 1) && part < part_count(stretch); part++)
        stretch->registers[index][part] =
            dag_load(dag_of(stretch), BASE_REGISTERS, register_offset(stretch, index, part), dag_of(stretch)->width);
    stretch->known |= vector_slot_bit(index);
    return stretch->registers[index];
}

Part stretch_get(StretchBuilder *stretch, unsigned slot, unsigned part) { return parts_of(stretch, slot)[part]; }

void stretch_set(StretchBuilder *stretch, unsigned slot, unsigned part, Part value) {
    stretch->known |= vector_slot_bit(slot - REG_V0);
    stretch->written |= vector_slot_bit(slot - REG_V0);
    stretch->registers[slot - REG_V0][part] = value;
}

static void guess_zero(StretchBuilder *stretch, Value value, unsigned guard) {
    Values *values = &stretch->values;
    Value doubts = value_of(stretch->doubts[guard]);
    stretch->doubts[guard] = settle(values, operate(values, V_OR, value_of(settle(values, value)), doubts, doubts));
}

Value stretch_seldom(StretchBuilder *stretch, Value value, unsigned part) {
    if (!builder_may_guess(stretch->builder) || dag_bytes(dag_of(stretch), settle(&stretch->values, value)))
        return value;
    guess_zero(stretch, value, part / 2);
    return value_of(ZEROS);
}

void stretch_guess(StretchBuilder *stretch, unsigned slot, const uint8_t *bytes) {
    Dag *dag = dag_of(stretch);
    Part *parts = parts_of(stretch, slot);
    for (unsigned part = 0; part < part_count(stretch); part++) {
        if (dag_bytes(dag, parts[part])) continue;
        unsigned i = 0;
        while (i < stretch->guess_count && stretch->guesses[i].actual != parts[part]) i++;
        if (i == stretch->guess_count) {
            stretch->guesses[i].actual = parts[part];
            Value guess = value_of(dag_constant(dag, bytes + (size_t)part * dag->width));
            stretch->guesses[stretch->guess_count++].guess = guess.part;
            guess_zero(stretch, operate(&stretch->values, V_XOR, value_of(parts[part]), guess, guess), 0);
        }
        parts[part] = stretch->guesses[i].guess;
    }
}

// A scalar passes through memory, from which the host spreads it at no cost, and so needs no register meanwhile.
Part stretch_splat(StretchBuilder *stretch, Ref value, unsigned size) {
    Ir *ir = stretch->builder->ir;
    Dag *dag = dag_of(stretch);
    if (ir_is_constant(ir, value)) {
        uint8_t bytes[MAX_PART_BYTES];
        for (unsigned i = 0; i < dag->width; i++) bytes[i] = (uint8_t)(ir->nodes[value].k >> 8 * (i & (size - 1)));
        return dag_constant(dag, bytes);
    }
    Ref *argument = stretch->arguments, *end = argument + stretch->argument_count;
    while (argument < end && (ir->nodes[*argument].a != value || ir->nodes[*argument].aux != size)) argument++;
    if (argument == end) {
        VectorCode *code = &stretch->builder->unit->vectors;
        *argument = ir_append(ir, (Node){IR_ARGUMENT, .aux = (uint8_t)size, .a = value, .k = code->private_bytes});
        code->private_bytes += sizeof(uint64_t);
        stretch->argument_count++;
    }
    return dag_load(dag, BASE_PRIVATE, (int32_t)ir->nodes[*argument].k, size);
}

// Memory.

static unsigned base_for(StretchBuilder *stretch, Ref root, int32_t residue, bool is_rounded) {
    Stretch *own = &stretch->stretch;
    Ir *ir = stretch->builder->ir;
    for (unsigned base = 0; base < own->base_count; base++)
        if (stretch->origins[base].root == root && stretch->origins[base].residue == residue &&
            (own->rounded >> base & 1) == is_rounded)
            return base;
    Ref address = residue ? ir_binary(ir, IR_ADD, false, root, ir_constant(ir, (uint32_t)residue)) : root;
    if (is_rounded)
        address = ir_binary(
            ir, IR_AND, ir->nodes[address].bits > UINT32_MAX, address,
            ir_constant(ir, -(uint64_t)target_of(stretch)->vector_bytes & (ir->nodes[address].bits | UINT32_MAX)));
    stretch->origins[own->base_count].root = root;
    stretch->origins[own->base_count].residue = residue;
    own->rounded |= (uint8_t)(is_rounded << own->base_count);
    own->bases[own->base_count] = address;
    return own->base_count++;
}

VectorAccess stretch_reach(StretchBuilder *stretch, Ref address, bool is_rounded, bool writes, Condition guard) {
    enum { MAX_OFFSET = 1 << 20 };
    Ir *ir = stretch->builder->ir;
    const Target *target = target_of(stretch);
    Ref root = ir_select(ir, guard, address, ir_constant(ir, (uint64_t)SCRATCH_PAGE << PAGE_BITS));
    const Node *node = &ir->nodes[root];
    int32_t offset = 0;
    if (target->is_flat && node->op == IR_CONSTANT)
        offset = (int32_t)(node->k % MAX_OFFSET), root = ir_constant(ir, node->k & -MAX_OFFSET);
    else if (target->is_flat && node->op == IR_ADD && !node->wide && ir_is_constant(ir, node->b) &&
             labs((int32_t)ir->nodes[node->b].k) < MAX_OFFSET)
        offset = (int32_t)ir->nodes[node->b].k, root = node->a;
    int32_t residue = is_rounded ? offset & (int32_t)(target->vector_bytes - 1) : 0;
    VectorAccess access = {(uint8_t)base_for(stretch, root, residue, is_rounded), writes, offset - residue};
    stretch->stretch.is_apart |= stretch->may_be_apart && (stretch->store_count || !is_rounded);
    return stretch->accesses[stretch->access_count++] = access;
}

Value stretch_load(StretchBuilder *stretch, VectorAccess access, unsigned part) {
    Dag *dag = dag_of(stretch);
    int32_t width = (int32_t)dag->width, offset = access.offset + (int32_t)part * width;
    Value value = value_of(dag_load(dag, access.base, offset, dag->width));
    for (const PartNode *store = stretch->stores; store < stretch->stores + stretch->store_count; store++) {
        int32_t distance = offset - store->offset;
        if (store->base != access.base || abs(distance) >= width) continue;
        uint8_t indices[MAX_PART_BYTES];
        for (int32_t i = 0; i < width; i++)
            indices[i] = (uint8_t)(i + distance >= 0 && i + distance < width ? width + i + distance : i);
        value =
            value_of(distance ? settle(&stretch->values, permute(&stretch->values, value, value_of(store->a), indices))
                              : store->a);
        stretch->values.pending_count -= distance ? dag->width : 0;
    }
    return value;
}

void stretch_store(StretchBuilder *stretch, VectorAccess access, unsigned part, Part value) {
    int32_t width = (int32_t)dag_of(stretch)->width, offset = access.offset + (int32_t)part * width;
    unsigned kept = 0;
    Ir *ir = stretch->builder->ir;
    if (!stretch->store_count) stretch->first_store = (Ref)ir->count, ir->last_store = (Ref)(ir->count - 1);
    for (const PartNode *store = stretch->stores; store < stretch->stores + stretch->store_count; store++) {
        int32_t distance = store->base == access.base ? abs(offset - store->offset) : width;
        stretch->is_tangled |= distance && distance < width;
        if (distance) stretch->stores[kept++] = *store;
    }
    stretch->stores[kept] = (PartNode){V_STORE, .base = access.base, .a = value, .offset = offset};
    stretch->store_count = kept + 1;
}

// Opening and closing.

void stretch_open(StretchBuilder *stretch, int16_t fallback) {
    TraceBuilder *builder = stretch->builder;
    const Target *target = target_of(stretch);
    memset(&stretch->stretch, 0, offsetof(StretchBuilder, origins) - offsetof(StretchBuilder, stretch));
    builder_defer(builder, fallback);
    stretch->may_be_apart = target->is_flat && !target->has_shared_pages && builder_may_guess(builder);
    dag_start(dag_of(stretch), target->part_bytes);
}

static bool has_room(const StretchBuilder *stretch) {
    enum { ARGUMENTS_OF_ONE_OP = 24 };
    const Dag *dag = &stretch->values.dag;
    return stretch->access_count < MAX_ACCESSES && stretch->argument_count + ARGUMENTS_OF_ONE_OP <= MAX_ARGUMENTS &&
           stretch->guess_count + MAX_PARTS <= MAX_GUESSES && dag->count < STRETCH_MAX_NODES / 3 &&
           dag->pool_bytes < DAG_POOL_BYTES / 2;
}

static bool can_take(const StretchBuilder *stretch, const Row *row, Mode mode) {
    bool is_vector = row->flags & ROW_HVX, is_real = mode != MODE_PROBE;
    if (!is_vector && is_real && row->flags & (ROW_STORE | ROW_FLOAT | ROW_BRANCH)) return false;
    if (is_real && row->flags & (ROW_LOAD | ROW_STORE) && stretch->store_count &&
        (!stretch->may_be_apart || stretch->late_loads == MAX_LATE_LOADS))
        return false;
    return !is_vector || (has_room(stretch) && !(row->flags & ROW_FAULTS && stretch->stretch.base_count == MAX_BASES));
}

void stretch_admit(StretchBuilder *stretch, const Row *row, Mode mode, bool in_packet) {
    if (builder_is_deferring(stretch->builder) && !can_take(stretch, row, mode)) stretch_close(stretch, in_packet);
    if (builder_is_deferring(stretch->builder))
        stretch->late_loads += !(row->flags & ROW_HVX) && row->flags & ROW_LOAD && stretch->store_count;
    else if (row->flags & ROW_HVX)
        stretch_open(stretch, NO_TRACE);
}

static void check_memory(StretchBuilder *stretch) {
    Ranges ranges = {stretch->builder, &stretch->stretch, stretch->accesses, stretch->access_count};
    check_ranges(&ranges);
    if (stretch->store_count && (stretch->stretch.is_apart || stretch->late_loads))
        guess_apart(&ranges, stretch->first_store);
}

static unsigned find_roots(StretchBuilder *stretch, bool in_packet) {
    Values *values = &stretch->values;
    Root *root = stretch->roots;
    for (const Part *doubts = stretch->doubts; doubts < stretch->doubts + MAX_GUARDS; doubts++)
        if (*doubts != ZEROS) *root++ = (Root){.node = {V_GUARD, .a = *doubts}};
    for (unsigned i = 0; i < stretch->store_count; i++) *root++ = (Root){.node = stretch->stores[i]};
    for (unsigned index = 0; index < (in_packet ? VECTOR_SLOTS : FIRST_VECTOR_TEMPORARY - REG_V0); index++) {
        for (unsigned part = 0; stretch->written >> index & 1 && part < part_count(stretch); part++) {
            Part value = stretch->registers[index][part];
            const PartNode *node = &values->dag.nodes[value];
            int32_t offset = register_offset(stretch, index, part);
            if (node->op != V_LOAD || node->base != BASE_REGISTERS || node->offset != offset)
                *root++ = (Root){.node = {V_STORE, .base = BASE_REGISTERS, .a = value, .offset = offset}};
        }
    }
    return (unsigned)(root - stretch->roots);
}

void stretch_close(StretchBuilder *stretch, bool in_packet) {
    TraceBuilder *builder = stretch->builder;
    VectorCode *code = &builder->unit->vectors;
    if (!builder_is_deferring(builder)) return;
    check_memory(stretch);
    shadow_scan_ranges(builder);
    stretch->stretch.first = code->node_count;
    unsigned root_count = find_roots(stretch, in_packet);
    stretch->stretch.has_guards = root_count && stretch->roots->node.op == V_GUARD;
    if (stretch->stretch.has_guards)
        stretch->stretch.edge = builder_add_edge(builder, builder_edge_to_interpreter(builder, WAY_BAIL_OUT));
    code->stretches[code->stretch_count] = stretch->stretch;
    stretch->scheduler.takes_pairs = stretch->has_long_chains;
    stretch->has_failed |=
        !schedule(&stretch->scheduler, dag_of(stretch), stretch->roots, root_count, stretch->is_tangled, code);
    ir_append(builder->ir, (Node){IR_VECTORS, .k = code->stretch_count++});
    build_waiting_hooks(builder);
    shadow_commit(builder);
    builder_commit(builder);
}
