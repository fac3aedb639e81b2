#include "exec/jit/x86/placement.h"

// The rest are left for the values within an iteration.
enum { MAX_LOOP_REGISTERS = 9, MAX_FLOAT_LOOP_REGISTERS = 12, FEW_REGISTERS = 8 };

Ref value_on_edge(const Emitter *e, const UnitEdge *edge, unsigned slot) {
    for (unsigned i = 0; i < edge->override_count; i++)
        if (edge->override_slots[i] == slot) return edge->overrides[i];
    return e->known & slot_bit(slot) ? e->slots[slot] : 0;
}

SlotSet dirty_on_edge(const Emitter *e, const UnitEdge *edge) {
    SlotSet dirty = 0;
    FOR_EACH_SLOT(slot, e->dirty)
        if (e->seen_until[slot] >= e->position) dirty |= slot_bit(slot);
    for (unsigned i = 0; i < edge->override_count; i++) {
        unsigned slot = edge->override_slots[i];
        if (e->dirty & slot_bit(slot) || !(e->known & slot_bit(slot)) || e->slots[slot] != edge->overrides[i])
            dirty |= slot_bit(slot);
    }
    return edge->is_mid_packet ? dirty : dirty & ~TEMPORARY_SLOTS;
}

static void place(Placement *placement, int reg, unsigned slot, bool is_dirty) {
    placement->used |= REGISTER_BIT(reg);
    placement->dirty |= is_dirty ? REGISTER_BIT(reg) : 0;
    placement->slots[reg] = (uint8_t)slot;
}

// Gives the slots that could not stay where they are.
static SlotSet place_as_now(const Emitter *e, const UnitEdge *edge, Placement *placement, SlotSet slots, uint32_t file,
                            SlotSet dirty) {
    FOR_EACH_SLOT(slot, slots) {
        int reg = register_of(e, value_on_edge(e, edge, slot));
        if (reg == NO_REGISTER || !(file & ~placement->used & REGISTER_BIT(reg))) continue;
        place(placement, reg, slot, dirty >> slot & 1);
        slots &= ~slot_bit(slot);
    }
    return slots;
}

static SlotSet take_best(const uint64_t *scores, SlotSet among, unsigned count) {
    SlotSet chosen = 0;
    for (; count && among; count--) {
        unsigned best = first_slot(among);
        FOR_EACH_SLOT(slot, among)
            if (scores[slot] > scores[best]) best = slot;
        chosen |= slot_bit(best);
        among &= ~slot_bit(best);
    }
    return chosen;
}

static unsigned count_slots(SlotSet set) {
    return (unsigned)(__builtin_popcountll((uint64_t)set) + __builtin_popcountll((uint64_t)(set >> 64)));
}

static Placement for_loop(const Emitter *e, const UnitEdge *edge) {
    const Trace *head = &e->unit->traces[edge->trace];
    uint64_t scores[SCALAR_SLOTS] = {0};
    SlotSet read = 0, written = 0, floats = 0;
    bool calls_handlers = false, has_vectors = false;
    for (const Trace *trace = head; trace <= &e->unit->traces[head->loop_end]; trace++) {
        FOR_EACH_SLOT(slot, trace->reads & head->live)
            scores[slot] += (trace->writes >> slot & 1 ? 2ULL : 1ULL) * trace->weight;
        read |= trace->reads & head->live;
        written |= trace->writes & ~TEMPORARY_SLOTS;
        floats |= trace->float_reads;
        has_vectors |= trace->has_vectors;
        calls_handlers |= trace->calls_handlers && 2 * trace->weight >= head->weight;
    }
    // While there is room, a register that each iteration overwrites need not be stored either.
    SlotSet results = written & (slot_bit(REG_C0) - 1);
    if (count_slots((read | results) & ~floats) <= FEW_REGISTERS) read |= results;
    Placement placement = {0};
    for (unsigned is_float = 0; is_float <= !(calls_handlers || has_vectors); is_float++) {
        uint32_t file = is_float ? FLOAT_REGISTERS : calls_handlers ? PRESERVED_REGISTERS : GENERAL_REGISTERS;
        unsigned room = is_float ? MAX_FLOAT_LOOP_REGISTERS : calls_handlers ? 3 : MAX_LOOP_REGISTERS;
        if (file & reserved_registers(e)) file &= ~reserved_registers(e), room--;
        SlotSet chosen = take_best(scores, read & (is_float ? floats : ~floats), room);
        FOR_EACH_SLOT(slot, place_as_now(e, edge, &placement, chosen, file, written))
            place(&placement, __builtin_ctz(file & ~placement.used), slot, written >> slot & 1);
    }
    return placement;
}

Placement choose_placement(const Emitter *e, const UnitEdge *edge) {
    const Trace *trace = &e->unit->traces[edge->trace];
    if (trace->loop_end != NO_TRACE && 3ULL * trace->loop_weight >= trace->weight) return for_loop(e, edge);
    Placement placement = {0};
    SlotSet dirty = dirty_on_edge(e, edge), live = trace->live & (e->known | dirty) & ~TEMPORARY_SLOTS;
    place_as_now(e, edge, &placement, live, UINT32_MAX, dirty);
    place_as_now(e, edge, &placement, dirty & ~live & ~TEMPORARY_SLOTS, UINT32_MAX, dirty);
    return placement;
}
