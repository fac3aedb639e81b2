#include "exec/jit/accesses.h"

// Both ends of a span are checked, so it must be less than a page. The shorter it is, the more seldom it reaches past
// a mapping for the sake of an access that does not happen.
enum { MAX_OFFSET = 2048, MAX_SPAN = 1024, CHECKS_TO_SEARCH = 24 };

static Address split(TraceBuilder *builder, Ref address) {
    Ir *ir = builder->ir;
    const Node *node = &ir->nodes[address];
    if (!builder->unit->target.is_flat) return (Address){address, 0}; // its neighbours may lie elsewhere on the host
    if (node->op == IR_CONSTANT)
        return (Address){ir_constant(ir, node->k & -MAX_OFFSET), (int32_t)(node->k % MAX_OFFSET)};
    int32_t offset = (int32_t)ir->nodes[node->b].k;
    bool is_near =
        node->op == IR_ADD && !node->wide && ir_is_constant(ir, node->b) && offset > -MAX_OFFSET && offset < MAX_OFFSET;
    return is_near ? (Address){node->a, offset} : (Address){address, 0};
}

static Check check_for(const TraceBuilder *builder, Address at, GuestAccess access) {
    const Target *target = &builder->unit->target;
    bool anywhere = target->allows_misaligned && target->is_flat;
    return (Check){
        .first = at.offset,
        .last = at.offset + (anywhere ? (int32_t)access.size - 1 : 0),
        .aligned = at.offset,
        .alignment = anywhere ? 1 : (uint8_t)access.size,
        .writes = access.writes,
        .branches = (uint16_t)builder->branches,
        .address = at.base,
    };
}

static bool aligns(const Check *strict, const Check *loose) {
    return strict->alignment >= loose->alignment && (strict->aligned - loose->aligned) % loose->alignment == 0;
}

static bool covers(const Check *old, const Check *new) {
    return aligns(old, new) && old->writes >= new->writes && old->first <= new->first && old->last >= new->last;
}

// Code often tests an address before it relies on its alignment, so only the span may grow past a branch.
static bool widen(Check *old, const Check *new) {
    Check both = *old;
    if (new->first < both.first) both.first = new->first;
    if (new->last > both.last) both.last = new->last;
    if (old->branches == new->branches) {
        both.writes |= new->writes;
        if (aligns(new, old)) both.alignment = new->alignment, both.aligned = new->aligned;
    }
    if (both.last - both.first > MAX_SPAN || !covers(&both, new)) return false;
    *old = both;
    return true;
}

static bool is_checked(TraceBuilder *builder, const Check *new, bool may_widen) {
    JitUnit *unit = builder->unit;
    unsigned first = unit->check_count - builder->first_check > CHECKS_TO_SEARCH ? unit->check_count - CHECKS_TO_SEARCH
                                                                                 : builder->first_check;
    for (Check *old = &unit->checks[unit->check_count]; old-- > &unit->checks[first];) {
        if (old->address != new->address) continue;
        const Op *blamed = unit->edges[old->edge].op;
        bool is_trusted = !blamed || blamed->bailouts < BAILOUTS_TO_DOUBT;
        if (covers(old, new) || (may_widen && is_trusted && widen(old, new))) return true;
    }
    return false;
}

static void add_check(TraceBuilder *builder, Check check) {
    JitUnit *unit = builder->unit;
    check.edge = builder_add_edge(builder, builder_edge_to_interpreter(builder, WAY_BAIL_OUT));
    ir_append(builder->ir, (Node){IR_CHECK, .a = check.address, .k = unit->check_count});
    unit->checks[unit->check_count++] = check;
}

void build_check(TraceBuilder *builder, Check check) {
    check.branches = (uint16_t)builder->branches;
    if (!is_checked(builder, &check, false)) add_check(builder, check);
}

Address build_probe(TraceBuilder *builder, GuestAccess access) {
    Ir *ir = builder->ir;
    Address at = split(builder, access.address);
    Check check = check_for(builder, at, access);
    bool is_known = is_checked(builder, &check, !access.guard.compare);
    if (access.guard.compare && (access.writes || !is_known)) {
        at = (Address){
            ir_select(ir, access.guard, access.address, ir_constant(ir, (uint64_t)SCRATCH_PAGE << PAGE_BITS)), 0};
        check = check_for(builder, at, access);
        is_known = is_known || is_checked(builder, &check, true);
    }
    if (!is_known) add_check(builder, check);
    return at;
}

static Ref add_access(Ir *ir, IrOp op, Address at, unsigned offset, unsigned size, Ref value) {
    return ir_append(ir, (Node){op, size == sizeof(uint64_t), (uint8_t)size, .a = at.base, .b = value,
                                .k = (uint64_t)(at.offset + (int64_t)offset)});
}

// A pair is loaded in halves, since it may have been stored in halves, and the host cannot forward two stores to one
// load.
Ref build_load(TraceBuilder *builder, GuestAccess access) {
    Address at = build_probe(builder, access);
    if (access.size < sizeof(uint64_t)) return add_access(builder->ir, IR_LOAD, at, 0, access.size, 0);
    Ref low = add_access(builder->ir, IR_LOAD, at, 0, 4, 0);
    return ir_pair(builder->ir, low, add_access(builder->ir, IR_LOAD, at, 4, 4, 0));
}

// Without what only changes bits that a store of this size drops.
static Ref stored_part(Ir *ir, Ref value, unsigned size) {
    const Node *node = &ir->nodes[value];
    uint64_t kept = UINT64_MAX >> (64 - 8 * size);
    bool masks = node->op == IR_AND && ir_is_constant(ir, node->b) && (ir->nodes[node->b].k & kept) == kept;
    return masks || node->op == IR_LOW || node->op == IR_PAIR || (node->op == IR_EXTEND && node->aux >= 8 * size)
               ? node->a
               : value;
}

void build_store(TraceBuilder *builder, GuestAccess access, Ref value) {
    Ir *ir = builder->ir;
    Address at = build_probe(builder, access);
    const Node *node = &ir->nodes[value];
    if (access.size == sizeof(uint64_t) && node->op == IR_PAIR) {
        add_access(ir, IR_STORE, at, 0, 4, node->a);
        add_access(ir, IR_STORE, at, 4, 4, node->b);
    } else {
        add_access(ir, IR_STORE, at, 0, access.size,
                   access.size < sizeof(uint64_t) ? stored_part(ir, value, access.size) : value);
    }
}
