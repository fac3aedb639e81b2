#include "exec/jit/llvm/stretch.h"

#define ONLY(slot) ((ScalarSet)1 << (slot))
#define UNFORESEEABLE ONLY(SCALAR_SLOTS - 1) // no packet needs that many temporaries

static bool find_body(Stretch *stretch, const Region *region) {
    for (const RegionPacket *packet = stretch->first; packet; packet = region_find(region, packet->next_address)) {
        stretch->cost += packet->cost;
        for (unsigned n = 0; n < packet->operation_count; n++) {
            const Operation *operation = &region->operations[packet->first_operation + n];
            uint32_t flags = operation->row->flags;
            if (flags & ROW_ALL_VECTORS || (flags & ROW_FAULTS && !(flags & ROW_LINEAR))) return false;
            if (flags & ROW_BRANCH) {
                stretch->last = packet;
                stretch->end = operation;
                bool plain = flags & ROW_HIDDEN || (flags & (ROW_DIRECT | ROW_CALL)) == ROW_DIRECT;
                return plain && !packet->branches[0].is_timed && packet->branches[0].target == stretch->first->address;
            }
            if (operation->mode != MODE_PROBE) stretch->operations[stretch->count++] = operation;
        }
    }
    return false;
}

static void note_registers(Stretch *stretch, const Operation *operation, unsigned index) {
    const Row *row = operation->row;
    unsigned reads = row->reads | (row->flags & ROW_GUARDED ? row->writes : 0);
    for (unsigned i = 0; i < row->reg_count; i++)
        stretch->read_first[operation->slot[i]] |= reads >> i & 1 && !stretch->written[operation->slot[i]];
    for (unsigned i = 0; i < row->reg_count; i++) {
        if (!(row->writes >> i & 1)) continue;
        stretch->written[operation->slot[i]] = true;
        stretch->last_write[operation->slot[i]] = (uint16_t)index;
    }
    if (row->flags & ROW_FLAGS) stretch->read_first[REG_USR] = stretch->written[REG_USR] = true;
}

// `sources` has, for each scalar slot, the registers of whose values at the start of the iteration it is now a
// function, which may have to be linear. Those that the loop never changes count as constants. Returns the same for the
// operation's address or condition.
static ScalarSet follow(ScalarSet *sources, const Operation *operation, bool linear, uint8_t *foresight) {
    const Row *row = operation->row;
    bool accesses = row->flags & ROW_FAULTS, guarded = row->flags & ROW_GUARDED;
    bool guard_varies = guarded && sources[operation->slot[row->guard]];
    unsigned involved = accesses ? row->addressing : row->flags & (ROW_HVX | ROW_FLAGS) ? 0 : UINT8_MAX;
    unsigned inputs = involved & (row->reads | (guarded ? row->writes : 0)), varying = 0;
    ScalarSet result = 0;
    for (unsigned i = 0; i < row->reg_count; i++) {
        if (!(inputs >> i & 1)) continue;
        result |= sources[operation->slot[i]];
        varying += sources[operation->slot[i]] != 0;
    }
    if (linear && !(row->flags & ROW_LINEAR) && varying > !!(row->flags & ROW_PRODUCT)) result = UNFORESEEABLE;
    for (unsigned i = 0; i < row->reg_count; i++)
        if (row->writes >> i & 1 && !reg_is_vector(operation->slot[i]))
            sources[operation->slot[i]] = involved >> i & 1 && !guard_varies ? result : UNFORESEEABLE;
    if (accesses)
        *foresight = guard_varies ? FORESIGHT_UNGUARDED : FORESIGHT_REHEARSE;
    else
        *foresight = involved && !guard_varies && !(result & UNFORESEEABLE) ? FORESIGHT_REHEARSE : FORESIGHT_NONE;
    return accesses || row->flags & ROW_BRANCH ? result : 0;
}

static bool find_inductions(Stretch *stretch) {
    ScalarSet sources[SCALAR_SLOTS], needed = 0;
    for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) sources[slot] = stretch->written[slot] ? ONLY(slot) : 0;
    stretch->inductions = 0;
    for (unsigned n = 0; n < stretch->count; n++)
        needed |= follow(sources, stretch->operations[n], stretch->linear, &stretch->foresight[n]);
    if (!stretch->counter) needed |= follow(sources, stretch->end, false, &(uint8_t){0});
    while (needed != stretch->inductions) {
        stretch->inductions = needed;
        for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) needed |= needed & ONLY(slot) ? sources[slot] : 0;
    }
    return !(needed & UNFORESEEABLE);
}

// The register of an unguarded scalar access at that register plus imm[0], or -1.
static int base_of(const Operation *operation) {
    const Row *row = operation->row;
    uint32_t telling = ROW_FAULTS | ROW_HVX | ROW_GUARDED | ROW_MUST_EXTEND;
    if ((row->flags & telling) != ROW_FAULTS || __builtin_popcount(row->addressing) != 1 ||
        row->addressing & row->writes)
        return -1;
    return operation->slot[__builtin_ctz(row->addressing)];
}

static bool writes_slot(const Operation *operation, int slot) {
    for (unsigned i = 0; i < operation->row->reg_count; i++)
        if (operation->row->writes >> i & 1 && operation->slot[i] == slot) return true;
    return false;
}

// Whether this lies between the lowest and the highest of the accesses of its kind and alignment off the same value,
// and those are at most a page apart.
static bool is_flanked(const Stretch *stretch, unsigned index) {
    const Operation *middle = stretch->operations[index];
    int base = base_of(middle);
    unsigned first = index, size = 1;
    int64_t lowest = 0, highest = 0;
    for (unsigned i = 0; i < middle->row->operand_count; i++) size <<= middle->row->operands[i].shift;
    while (base >= 0 && first > 0 && !writes_slot(stretch->operations[first - 1], base)) first--;
    for (unsigned n = first; base >= 0 && n < stretch->count; n++) {
        const Operation *other = stretch->operations[n];
        int32_t distance = (int32_t)(other->imm[0] - middle->imm[0]);
        if (other->row == middle->row && base_of(other) == base && distance % (int)size == 0) {
            lowest = distance < lowest ? distance : lowest;
            highest = distance > highest ? distance : highest;
        }
        if (writes_slot(other, base)) break;
    }
    return lowest < 0 && highest > 0 && highest - lowest <= PAGE_BYTES;
}

// A flanked access shares its page with one of those two, so it needs no check of its own.
static void merge_checks(Stretch *stretch) {
    for (unsigned n = 0; n < stretch->count; n++)
        if (is_flanked(stretch, n)) stretch->foresight[n] = FORESIGHT_NONE;
}

bool find_loop(Stretch *stretch, const Region *region, const RegionPacket *first) {
    memset(stretch, 0, offsetof(Stretch, operations));
    stretch->first = first;
    if (!find_body(stretch, region)) return false;
    uint64_t repeats = stretch->last->branches[0].taken;
    if (region->profiled && repeats < 2 * (stretch->last->runs - repeats)) return false;
    uint32_t flags = 0;
    for (unsigned n = 0; n < stretch->count; n++) {
        note_registers(stretch, stretch->operations[n], n);
        flags |= stretch->operations[n]->row->flags;
        stretch->accesses += !!(stretch->operations[n]->row->flags & ROW_FAULTS);
    }
    unsigned counter = stretch->counter = loop_counter(stretch->end);
    if (!counter)
        note_registers(stretch, stretch->end, stretch->count);
    else if (stretch->read_first[counter] || stretch->written[counter] || stretch->written[counter - 1] ||
             stretch->written[REG_LPCFG])
        return false;
    stretch->linear = counter;
    if (!stretch->linear || !find_inductions(stretch)) {
        stretch->linear = false;
        // Rehearsing every iteration pays only where it saves vector stores.
        if (!(flags & ROW_HVX) || !find_inductions(stretch)) return false;
    }
    merge_checks(stretch);
    return true;
}

static bool extend_run(Stretch *stretch, const Region *region, const RegionPacket *packet, ScalarSet *sources) {
    unsigned count = stretch->count;
    for (unsigned n = 0; n < packet->operation_count; n++) {
        const Operation *operation = &region->operations[packet->first_operation + n];
        uint32_t flags = operation->row->flags;
        if (flags & (ROW_BRANCH | ROW_ALL_VECTORS) || (flags & ROW_FAULTS && !(flags & ROW_LINEAR))) return false;
        if (operation->mode == MODE_PROBE) continue;
        if (follow(sources, operation, false, &stretch->foresight[count]) ||
            stretch->foresight[count] == FORESIGHT_UNGUARDED)
            return false;
        stretch->operations[count++] = operation;
    }
    for (; stretch->count < count; stretch->count++)
        note_registers(stretch, stretch->operations[stretch->count], stretch->count);
    stretch->last = packet;
    stretch->cost += packet->cost;
    return true;
}

bool find_straight_run(Stretch *stretch, const Region *region, const RegionPacket *first) {
    ScalarSet sources[SCALAR_SLOTS] = {0};
    memset(stretch, 0, offsetof(Stretch, operations));
    stretch->first = first;
    for (const RegionPacket *packet = first; extend_run(stretch, region, packet, sources);) {
        packet = region_find(region, packet->next_address);
        if (!packet || packet->is_leader) break;
    }
    // The gain is in having no exits between accesses, and in keeping vectors out of memory.
    unsigned gains = 0;
    for (unsigned n = 0; n < stretch->count; n++)
        gains += !!(stretch->operations[n]->row->flags & (ROW_HVX | ROW_FAULTS));
    if (gains >= 3) merge_checks(stretch);
    return gains >= 3;
}
