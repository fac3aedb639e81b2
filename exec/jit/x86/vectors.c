#include "exec/jit/x86/vectors.h"

#include "exec/jit/x86/convention.h"
#include "exec/jit/x86/ternary_logic.h"
#include "exec/jit/x86/vector_encodings.h"

#include <string.h>

enum { BASE_CONSTANTS = BASE_PRIVATE + 1, BASE_SPILLS };

static unsigned width_of(const VectorEmitter *v) { return v->unit->target.part_bytes; }

// It may use the scratch register.
static Rm memory_at(VectorEmitter *v, unsigned base, int32_t offset) {
    switch (base) {
    case BASE_REGISTERS: return in_cpu(offsetof(Cpu, vector) + (size_t)offset);
    case BASE_PRIVATE: return rm_data(v->private + offset);
    case BASE_SPILLS: return rm_data(v->spills + offset);
    case BASE_CONSTANTS: return rm_data(v->as->memory->data + offset);
    default: break;
    }
    if (v->unit->target.is_flat) return rm_indexed(GUEST_MEMORY, v->bases[base], 0, offset);
    if (v->translated != (int)base) asm_page_entry(v->as, v->bases[base]);
    v->translated = (int)base;
    return rm_indexed(SCRATCH, v->bases[base], 0, offset);
}

static Rm place_in_memory(VectorEmitter *v, Part part) {
    return memory_at(v, v->states[part].base, v->states[part].offset);
}

static void keep_at(VectorEmitter *v, Part part, unsigned base, int32_t offset) {
    PartState *state = &v->states[part];
    state->is_in_memory = true;
    state->base = (uint8_t)base, state->offset = offset, state->size = (uint8_t)width_of(v);
}

// Registers.

static void release(VectorEmitter *v, PartState *state) {
    if (state->reg != NO_REGISTER) v->free |= 1U << state->reg;
    state->reg = NO_REGISTER;
}

static int take(VectorEmitter *v, int reg, Part part) {
    v->free &= ~(1U << reg);
    v->locked |= 1U << reg;
    v->owners[reg] = part;
    return v->states[part].reg = (int8_t)reg;
}

// The value that is needed last goes, and one that is in memory already goes sooner.
static int free_register(VectorEmitter *v, unsigned position) {
    if (v->free) return __builtin_ctz(v->free);
    unsigned best = 0;
    int chosen = 0;
    FOR_EACH_BIT(reg, ~v->locked & (width_of(v) == MAX_PART_BYTES ? UINT32_MAX : UINT16_MAX)) {
        const PartState *state = &v->states[v->owners[reg]];
        unsigned rank = (state->next_use - position + 1) * (state->is_in_memory ? 3 : 1);
        if (rank > best) best = rank, chosen = (int)reg;
    }
    Part victim = v->owners[chosen];
    if (!v->states[victim].is_in_memory) {
        int32_t offset =
            v->free_spill_count ? v->free_spills[--v->free_spill_count] : (int32_t)(v->spill_count++ * width_of(v));
        keep_at(v, victim, BASE_SPILLS, offset);
        asm_vector_store(v->as, width_of(v), place_in_memory(v, victim), chosen);
        v->spilled++;
    }
    release(v, &v->states[victim]);
    return chosen;
}

static void fetch(VectorEmitter *v, int to, Part part) {
    const PartState *state = &v->states[part];
    if (state->reg != NO_REGISTER)
        asm_vector_load(v->as, width_of(v), to, rm_register(state->reg), width_of(v));
    else
        asm_vector_load(v->as, width_of(v), to, place_in_memory(v, part), state->size);
}

static int in_register(VectorEmitter *v, Part part, unsigned position) {
    if (v->states[part].reg != NO_REGISTER) return take(v, v->states[part].reg, part);
    int reg = free_register(v, position);
    fetch(v, reg, part);
    return take(v, reg, part);
}

// An operand in memory costs the host less than a load of its own, unless it is used again and again.
static bool may_stay_in_memory(const VectorEmitter *v, Part part) {
    const PartState *state = &v->states[part];
    return state->reg == NO_REGISTER && state->size == width_of(v) && (state->uses < 3 || !v->free);
}

static void pass_operands(VectorEmitter *v, unsigned position) {
    const PartNode *node = &v->nodes[position];
    for (unsigned i = 0; i < operand_count(node->op); i++) {
        PartState *state = &v->states[node->operands[i]];
        state->next_use = v->later_uses[position][i];
        if (--state->uses) continue;
        release(v, state);
        if (state->is_in_memory && state->base == BASE_SPILLS) v->free_spills[v->free_spill_count++] = state->offset;
    }
}

// Nodes.

static bool may_overlap(const VectorEmitter *v, const PartState *load, const PartNode *store) {
    const Stretch *stretch = v->stretch;
    uint32_t distance = (uint32_t)(load->offset - store->offset + load->size - 1), reach = width_of(v) + load->size - 1;
    if (load->base >= MAX_BASES || store->base >= MAX_BASES || stretch->is_apart)
        return load->base == store->base && distance < reach;
    bool are_rounded = stretch->rounded >> load->base & stretch->rounded >> store->base & 1;
    return !are_rounded || distance % v->unit->target.vector_bytes < reach;
}

// What a store overwrites must be loaded first if it is still needed.
static void save_loads(VectorEmitter *v, unsigned position) {
    uint32_t locked = v->locked;
    unsigned kept = 0;
    for (const Part *load = v->loads; load < v->loads + v->load_count; load++) {
        PartState *state = &v->states[*load];
        if (!state->uses) continue;
        if (!may_overlap(v, state, &v->nodes[position])) {
            v->loads[kept++] = *load;
            continue;
        }
        in_register(v, *load, position);
        state->is_in_memory = false;
        v->locked = locked;
    }
    v->load_count = kept;
}

static void emit_store(VectorEmitter *v, unsigned position) {
    const PartNode *node = &v->nodes[position];
    const PartState *value = &v->states[node->a];
    int reg = in_register(v, node->a, position);
    save_loads(v, position);
    asm_vector_store(v->as, width_of(v), memory_at(v, node->base, node->offset), reg);
    if (!value->is_in_memory && node->base >= MAX_BASES) keep_at(v, node->a, node->base, node->offset);
    pass_operands(v, position);
}

// That of an operand which dies here, if one will do.
static int result_register(VectorEmitter *v, unsigned position, OperandForm form) {
    const PartNode *node = &v->nodes[position];
    for (unsigned i = 0; i < operand_count(node->op); i++) {
        const PartState *state = &v->states[node->operands[i]];
        if (state->reg != NO_REGISTER && !v->later_uses[position][i] && (!form.overwrites || (int)i == form.first))
            return state->reg;
    }
    int reg = free_register(v, position);
    if (form.overwrites) fetch(v, reg, node->operands[form.first]);
    return reg;
}

static void emit_operation(VectorEmitter *v, unsigned position) {
    const PartNode *node = &v->nodes[position];
    OperandForm form = operand_form(node->op);
    VectorOperands operands = {NO_REGISTER, NO_REGISTER, NO_REGISTER, {0}};
    if (commutes(node->op) && !may_stay_in_memory(v, node->b) && v->states[node->a].reg == NO_REGISTER)
        form.first = 1, form.last = 0;
    for (unsigned i = 0; i < operand_count(node->op); i++)
        if (v->states[node->operands[i]].reg != NO_REGISTER) in_register(v, node->operands[i], position);
    if (form.first >= 0) operands.first = in_register(v, node->operands[form.first], position);
    if (form.second >= 0) operands.second = in_register(v, node->operands[form.second], position);
    Part last = node->operands[form.last < 0 ? form.first : form.last];
    bool in_memory = may_stay_in_memory(v, last);
    if (!in_memory) operands.last = rm_register(in_register(v, last, position));
    if (node->op != V_GUARD) operands.result = result_register(v, position, form);
    pass_operands(v, position);
    if (node->op != V_GUARD) take(v, operands.result, (Part)position);
    if (in_memory) operands.last = place_in_memory(v, last);
    asm_vector_op(v->as, width_of(v), node, operands);
}

static void find_uses(VectorEmitter *v) {
    v->load_count = 0;
    for (unsigned at = 0; at < v->stretch->count; at++) v->states[at] = (PartState){.reg = NO_REGISTER};
    for (unsigned at = v->stretch->count; at--;) {
        const PartNode *node = &v->nodes[at];
        for (unsigned i = 0; i < operand_count(node->op); i++)
            v->later_uses[at][i] = v->states[node->operands[i]].next_use;
        for (unsigned i = 0; i < operand_count(node->op); i++)
            v->states[node->operands[i]].next_use = (uint16_t)at, v->states[node->operands[i]].uses++;
        if (node->op > V_LOAD || !v->states[at].uses) continue;
        if (node->op == V_CONSTANT) {
            const uint8_t *constant =
                code_memory_vector(v->as->memory, v->unit->vectors.constants + node->offset, width_of(v));
            keep_at(v, (Part)at, BASE_CONSTANTS, (int32_t)(constant - v->as->memory->data));
            continue;
        }
        keep_at(v, (Part)at, node->base, node->offset);
        v->states[at].size = node->imm;
        if (node->base != BASE_PRIVATE) v->loads[v->load_count++] = (Part)at;
    }
}

// The guest's mode waits in the Cpu. The other has all flags set already, since raising one is slow on some hosts.
static void switch_float_mode(VectorEmitter *v, bool to_default) {
    static const uint32_t default_mode[MAX_PART_BYTES / sizeof(uint32_t)] = {0x1fbf};
    Rm saved = in_cpu(offsetof(Cpu, runner.float_mode));
    if (to_default) asm_store_float_mode(v->as, saved);
    asm_load_float_mode(
        v->as,
        to_default ? rm_data(code_memory_vector(v->as->memory, (const uint8_t *)default_mode, width_of(v))) : saved);
}

void emit_stretch(VectorEmitter *v, const Stretch *stretch, const void *failed) {
    v->stretch = stretch;
    memcpy(v->nodes, &v->unit->vectors.nodes[stretch->first], stretch->count * sizeof *v->nodes);
    if (width_of(v) == MAX_PART_BYTES) fuse_logic(v->nodes, stretch->count, v->unit->vectors.constants);
    v->free = width_of(v) == MAX_PART_BYTES ? UINT32_MAX : UINT16_MAX;
    v->translated = -1;
    v->spill_count = v->free_spill_count = 0;
    find_uses(v);
    bool in_default_mode = false;
    for (unsigned at = 0; at < stretch->count; at++) {
        v->locked = 0;
        if (in_default_mode ? v->nodes[at].op == V_GUARD : needs_float_mode(v->nodes[at].op))
            switch_float_mode(v, in_default_mode = !in_default_mode);
        if (v->nodes[at].op == V_STORE)
            emit_store(v, at);
        else if (operand_count(v->nodes[at].op))
            emit_operation(v, at);
        if (v->nodes[at].op == V_GUARD) asm_jump(v->as, CC_NOT_EQUAL, failed);
    }
    if (in_default_mode) switch_float_mode(v, false);
}
