#include "exec/jit/vector/ranges.h"

#include "exec/jit/accesses.h"

// The bytes from `first` to `last` past an address. It is empty if those are the wrong way round.
typedef struct Range {
    Ref address;
    int32_t first, last;
} Range;

static const Range nothing = {0, INT32_MAX, INT32_MIN};

static void include(Range *range, int32_t first, int32_t last) {
    if (first < range->first) range->first = first;
    if (last > range->last) range->last = last;
}

// Of the accesses off a base that start at `from` or later, and end before `to`.
static Range hull(const Ranges *ranges, unsigned base, bool only_stores, int32_t from, int32_t to) {
    int32_t size = (int32_t)ranges->builder->unit->target.vector_bytes;
    Range range = nothing;
    range.address = ranges->stretch->bases[base];
    for (const VectorAccess *access = ranges->accesses; access < ranges->accesses + ranges->count; access++)
        if (access->base == base && access->writes >= only_stores && access->offset >= from &&
            access->offset + size <= to)
            include(&range, access->offset, access->offset + size - 1);
    return range;
}

static Range whole_hull(const Ranges *ranges, unsigned base, bool only_stores) {
    return hull(ranges, base, only_stores, INT32_MIN, INT32_MAX);
}

static Ref sum(Ir *ir, Ref address, int32_t offset) {
    return ir_binary(ir, IR_ADD, false, ir_low(ir, address), ir_constant(ir, (uint32_t)offset));
}

// The page tables have room for only a small offset to go past either end of memory.
static void forbid_wrapping(TraceBuilder *builder, Range range) {
    Ir *ir = builder->ir;
    if (range.first > -PAGE_BYTES && range.last < PAGE_BYTES) return;
    include(&range, 0, 0);
    Ref limit = ir_constant(ir, UINT32_MAX - (uint32_t)(range.last - range.first));
    builder_bail_out_if(
        builder, ir_condition(ir, ir_binary(ir, IR_BELOW, false, limit, sum(ir, range.address, range.first))), true);
}

// A range of no more than a page needs only its two ends checked.
static void check_base(const Ranges *ranges, unsigned base, bool writes) {
    int32_t size = (int32_t)ranges->builder->unit->target.vector_bytes;
    int32_t slack = ranges->stretch->rounded >> base & 1 ? size - 1 : 0; // such a vector lies in one page
    for (Range rest = whole_hull(ranges, base, writes); rest.first <= rest.last;) {
        Range piece = hull(ranges, base, writes, rest.first, rest.first + PAGE_BYTES + 1);
        build_check(ranges->builder,
                    (Check){piece.first, piece.last - slack, piece.first, 1, writes, .address = piece.address});
        rest = hull(ranges, base, writes, piece.last - size + 2, INT32_MAX);
    }
}

void check_ranges(const Ranges *ranges) {
    for (unsigned base = 0; base < ranges->stretch->base_count; base++) {
        forbid_wrapping(ranges->builder, whole_hull(ranges, base, false));
        check_base(ranges, base, true);
        check_base(ranges, base, false);
    }
}

static void forbid_overlap(TraceBuilder *builder, Range a, Range b) {
    Ir *ir = builder->ir;
    Ref distance = ir_binary(ir, IR_SUB, false, ir_low(ir, a.address), ir_low(ir, b.address));
    Ref lengths = ir_constant(ir, (uint32_t)(a.last - a.first + b.last - b.first + 1));
    builder_bail_out_if(
        builder, ir_condition(ir, ir_binary(ir, IR_BELOW, false, sum(ir, distance, a.last - b.first), lengths)), true);
}

// Gives the number of ranges, which is at most that of the loads.
static unsigned find_scalar_loads(const Ir *ir, Ref first, Range *loads) {
    unsigned count = 0;
    for (const Node *node = &ir->nodes[first]; node < &ir->nodes[ir->count]; node++) {
        if (node->op != IR_LOAD) continue;
        Range *range = loads;
        while (range < loads + count && range->address != node->a) range++;
        if (range == loads + count) loads[count++] = (Range){node->a, nothing.first, nothing.last};
        include(range, (int32_t)node->k, (int32_t)node->k + (node->aux & ~LOAD_SIGNED) - 1);
    }
    return count;
}

void guess_apart(const Ranges *ranges, Ref first_load) {
    Range loads[MAX_LATE_LOADS];
    unsigned load_count = find_scalar_loads(ranges->builder->ir, first_load, loads);
    for (unsigned base = 0; base < ranges->stretch->base_count; base++) {
        Range stored = whole_hull(ranges, base, true);
        if (stored.first > stored.last) continue;
        for (unsigned i = 0; i < load_count; i++) forbid_overlap(ranges->builder, stored, loads[i]);
        for (unsigned other = 0; ranges->stretch->is_apart && other < ranges->stretch->base_count; other++)
            if (other != base) forbid_overlap(ranges->builder, stored, whole_hull(ranges, other, false));
    }
}
