#include "exec/jit/shadows.h"

Ref shadow_base(TraceBuilder *builder, ShadowMap map, Ref address) {
    Ref distance = ir_constant(builder->ir, (uint64_t)builder->unit->target.inspector->distances[map]);
    return ir_binary(builder->ir, IR_ADD, true, address, distance);
}

Ref shadow_peek(Ir *ir, Ref base, int32_t offset, unsigned size) {
    return ir_append(ir, (Node){IR_PEEK, size == sizeof(uint64_t), (uint8_t)size, .a = base, .k = (uint64_t)offset});
}

void shadow_poke(Ir *ir, Ref base, int32_t offset, unsigned size, Ref value) {
    ir_append(ir,
              (Node){IR_POKE, size == sizeof(uint64_t), (uint8_t)size, .a = base, .b = value, .k = (uint64_t)offset});
}

// Registers.

static int32_t offset_of_slot(unsigned slot) {
    return (int32_t)(offsetof(Cpu, shadow.undefined) + slot * sizeof(uint32_t));
}

Ref shadow_of_slot(TraceBuilder *builder, unsigned slot) {
    Ref *known = &builder->shadows.slots[slot];
    return *known ?: (*known = shadow_peek(builder->ir, 0, offset_of_slot(slot), sizeof(uint32_t)));
}

void shadow_set_slot(TraceBuilder *builder, unsigned slot, Ref shadow) {
    TraceShadows *shadows = &builder->shadows;
    const Node *nodes = builder->ir->nodes;
    Ref old = shadows->slots[slot];
    if (old == shadow || (old && !nodes[old].bits && !nodes[shadow].bits)) return;
    shadows->slots[slot] = shadow;
    if (builder_is_deferring(builder))
        shadows->cleared[shadows->cleared_count++] = (uint8_t)slot;
    else
        shadow_poke(builder->ir, 0, offset_of_slot(slot), sizeof(uint32_t), shadow);
}

void shadow_know_defined(TraceBuilder *builder, unsigned slot) {
    builder->shadows.slots[slot] = ir_constant(builder->ir, 0);
}

// A stretch that meets padding lanes in each row is still good for the rest of it, so that counts as no bail-out.
void shadow_leave_if(TraceBuilder *builder, Ref value) {
    builder_leave_if(builder, ir_condition(builder->ir, value),
                     builder_is_deferring(builder) ? WAY_HAND_OVER : WAY_BAIL_OUT);
}

// Memory.

bool shadow_has_passed(const TraceBuilder *builder, ShadowRange range) {
    const TraceShadows *shadows = &builder->shadows;
    for (unsigned i = 0; i < shadows->passed_count && i < REMEMBERED_FILTERS; i++) {
        const ShadowRange *old = &shadows->passed[i];
        if (old->base == range.base && old->kind == range.kind && old->first <= range.first && range.end <= old->end)
            return true;
    }
    return false;
}

void shadow_note_passed(TraceBuilder *builder, ShadowRange range) {
    builder->shadows.passed[builder->shadows.passed_count++ % REMEMBERED_FILTERS] = range;
}

void shadow_add_range(TraceBuilder *builder, RangeKind kind, Address at) {
    TraceShadows *shadows = &builder->shadows;
    int32_t end = at.offset + (int32_t)builder->unit->target.vector_bytes;
    for (ShadowRange *old = shadows->ranges; old < shadows->ranges + shadows->range_count; old++) {
        if (old->base != at.base) continue;
        if (kind == RANGE_DEFINED && old->kind == RANGE_STORED && old->first <= at.offset && end <= old->end) return;
        int32_t first = old->first < at.offset ? old->first : at.offset, last = old->end > end ? old->end : end;
        if (old->kind != kind || at.offset > old->end || end < old->first || last - first > UINT8_MAX * SCAN_BYTES ||
            (at.offset - old->first) % SCAN_BYTES)
            continue;
        old->first = first, old->end = last;
        return;
    }
    shadows->ranges[shadows->range_count++] = (ShadowRange){at.base, kind, at.offset, end};
}

static Ref add_range_node(TraceBuilder *builder, IrOp op, const ShadowRange *range) {
    Ref base = shadow_base(builder, range->kind == RANGE_ALLOWED ? MAP_FORBIDDEN : MAP_UNDEFINED, range->base);
    return ir_append(builder->ir, (Node){op, .aux = (uint8_t)((range->end - range->first) / SCAN_BYTES), .a = base,
                                         .k = (uint64_t)range->first});
}

void shadow_scan_ranges(TraceBuilder *builder) {
    const TraceShadows *shadows = &builder->shadows;
    Ref any = 0;
    for (const ShadowRange *range = shadows->ranges; range < shadows->ranges + shadows->range_count; range++) {
        Ref own = range->kind == RANGE_STORED ? 0 : add_range_node(builder, IR_SCAN, range);
        if (own) any = any ? ir_binary(builder->ir, IR_OR, false, any, own) : own;
    }
    if (any) shadow_leave_if(builder, any);
}

void shadow_commit(TraceBuilder *builder) {
    TraceShadows *shadows = &builder->shadows;
    for (const ShadowRange *range = shadows->ranges; range < shadows->ranges + shadows->range_count; range++)
        if (range->kind == RANGE_STORED) add_range_node(builder, IR_WIPE, range);
    for (unsigned i = 0; i < shadows->cleared_count; i++)
        shadow_poke(builder->ir, 0, offset_of_slot(shadows->cleared[i]), sizeof(uint32_t), ir_constant(builder->ir, 0));
    shadows->range_count = shadows->cleared_count = 0;
}
