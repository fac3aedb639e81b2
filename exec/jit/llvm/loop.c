#include "exec/jit/llvm/loop.h"

#define ONLY(slot) ((ScalarSet)1 << (slot))
#define UNFORESEEABLE ONLY(SCALAR_SLOTS - 1) // no packet needs that many temporaries

static bool find_body(Loop *loop, const Region *region) {
    for (const RegionPacket *packet = loop->first; packet; packet = region_find(region, packet->next_address)) {
        loop->cost += packet->cost;
        for (unsigned n = 0; n < packet->operation_count; n++) {
            const Operation *operation = &region->operations[packet->first_operation + n];
            uint32_t flags = operation->row->flags;
            if (flags & ROW_ALL_VECTORS || (flags & ROW_FAULTS && !(flags & ROW_LINEAR))) return false;
            if (flags & ROW_BRANCH) {
                loop->last = packet;
                loop->end = operation;
                bool plain = flags & ROW_HIDDEN || (flags & (ROW_DIRECT | ROW_CALL)) == ROW_DIRECT;
                return plain && !packet->branches[0].is_timed && packet->branches[0].target == loop->first->address;
            }
            if (operation->mode != MODE_PROBE) loop->operations[loop->count++] = operation;
        }
    }
    return false;
}

static void note_registers(Loop *loop, const Operation *operation) {
    const Row *row = operation->row;
    unsigned reads = row->reads | (row->flags & ROW_GUARDED ? row->writes : 0);
    for (unsigned i = 0; i < row->reg_count; i++)
        loop->read_first[operation->slot[i]] |= reads >> i & 1 && !loop->written[operation->slot[i]];
    for (unsigned i = 0; i < row->reg_count; i++) loop->written[operation->slot[i]] |= row->writes >> i & 1;
    if (row->flags & ROW_FLAGS) loop->read_first[REG_USR] = loop->written[REG_USR] = true;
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

static bool find_inductions(Loop *loop) {
    ScalarSet sources[SCALAR_SLOTS], needed = 0;
    for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) sources[slot] = loop->written[slot] ? ONLY(slot) : 0;
    loop->inductions = 0;
    for (unsigned n = 0; n < loop->count; n++)
        needed |= follow(sources, loop->operations[n], loop->linear, &loop->foresight[n]);
    if (!loop->counter) needed |= follow(sources, loop->end, false, &(uint8_t){0});
    while (needed != loop->inductions) {
        loop->inductions = needed;
        for (unsigned slot = 0; slot < SCALAR_SLOTS; slot++) needed |= needed & ONLY(slot) ? sources[slot] : 0;
    }
    return !(needed & UNFORESEEABLE);
}

bool loop_analyse(Loop *loop, const Region *region, const RegionPacket *first) {
    memset(loop, 0, offsetof(Loop, operations));
    loop->first = first;
    if (!find_body(loop, region)) return false;
    uint64_t repeats = loop->last->branches[0].taken;
    if (region->profiled && repeats < 2 * (loop->last->runs - repeats)) return false;
    uint32_t flags = 0;
    for (unsigned n = 0; n < loop->count; n++) {
        note_registers(loop, loop->operations[n]);
        flags |= loop->operations[n]->row->flags;
    }
    unsigned counter = loop->counter = loop_counter(loop->end);
    if (!counter)
        note_registers(loop, loop->end);
    else if (loop->read_first[counter] || loop->written[counter] || loop->written[counter - 1] ||
             loop->written[REG_LPCFG])
        return false;
    loop->linear = counter;
    if (loop->linear && find_inductions(loop)) return true;
    loop->linear = false;
    return flags & ROW_HVX &&
           find_inductions(loop); // rehearsing every iteration pays only where it saves vector stores
}
