#include "exec/jit/x86/memory.h"

#include "exec/jit/x86/edges.h"
#include "exec/jit/x86/registers.h"

enum {
    SPANS = (int)offsetof(SoftTlb, spans) - FLAT_MEMORY_OFFSET,
    PERMITS = (int)offsetof(SoftTlb, permits) - FLAT_MEMORY_OFFSET,
};

static void require_permit(Emitter *e, Rm permit, const Check *check, const void *failed) {
    asm_op(&e->as, X86_CMP_BYTE, false, GUEST_MEMORY, permit, 0);
    asm_jump(&e->as, check->writes ? CC_NOT_GREATER : CC_EQUAL, failed);
}

// A sum past the end of memory is made in 64 bits and one below its start in 32, so neither finds a permit.
static void probe(Emitter *e, int32_t table, int base, int32_t offset, unsigned alignment, const Check *check,
                  const void *failed) {
    const uint64_t page_bits = (2 * ADDRESS_SPACE - 1) & -PAGE_BYTES;
    Assembler *as = &e->as;
    unsigned scale_bits = 3;
    if (offset) asm_op(as, X86_LEA, offset > 0, SCRATCH, rm_offset(base, offset), 0), base = SCRATCH;
    if (!e->native->avoids_pext && (alignment > 1 || base != SCRATCH)) {
        asm_vex(as, VEX_PEXT, true, SCRATCH, base, asm_pooled(as, page_bits | (alignment - 1)), 0);
        scale_bits -= (unsigned)__builtin_ctz(alignment);
    } else {
        if (alignment > 1) {
            asm_op(as, X86_TEST_IMM_BYTE, false, UNARY_TEST, rm_register(base), 1);
            asm_bytes(as, alignment - 1, 1);
            asm_jump(as, CC_NOT_EQUAL, failed);
        }
        if (base != SCRATCH) asm_move(as, true, SCRATCH, rm_register(base));
        asm_shift(as, SHIFT_RIGHT, true, SCRATCH, PAGE_BITS);
    }
    require_permit(e, rm_indexed(GUEST_MEMORY, SCRATCH, scale_bits, table), check, failed);
}

static void check_fixed_address(Emitter *e, uint64_t base, const Check *check, const void *failed) {
    uint64_t first = (base + (uint64_t)check->first) >> PAGE_BITS, last = (base + (uint64_t)check->last) >> PAGE_BITS;
    if ((base + (uint64_t)check->aligned) % check->alignment) asm_jump(&e->as, CC_ALWAYS, failed);
    for (uint64_t page = first; page <= last; page++)
        require_permit(e, rm_offset(GUEST_MEMORY, PERMITS + (int32_t)(page * sizeof(Permit))), check, failed);
}

// An address lies in the same page as the aligned one below it.
static int32_t first_aligned(const Check *check) {
    return check->first - ((check->first - check->aligned) & (check->alignment - 1));
}
static bool has_two_ends(const Check *check) { return check->last - first_aligned(check) >= check->alignment; }

static void check_ends(Emitter *e, int base, const Check *check, const void *failed) {
    probe(e, PERMITS, base, first_aligned(check), check->alignment, check, failed);
    if (has_two_ends(check)) probe(e, PERMITS, base, check->last, 1, check, failed);
}

// One probe does if the next page allows the same, and can often be of the base itself. In the last page of a mapping,
// cold code looks closer.
static void check_span(Emitter *e, int base, int32_t offset, const Check *check, const void *failed) {
    Assembler *as = &e->as;
    asm_switch(as, STREAM_COLD);
    const void *closer = asm_here(as);
    check_ends(e, base, check, failed);
    uint8_t *passed = asm_jump(as, CC_ALWAYS, NULL);
    asm_switch(as, STREAM_MAIN);
    probe(e, SPANS, base, offset, check->alignment, check, closer);
    asm_aim(as, passed, asm_here(as));
}

void emit_check(Emitter *e, const Node *node) {
    const Check *check = &e->unit->checks[node->k];
    const Target *target = &e->unit->target;
    const Node *address = node_at(e, node->a);
    int base = address->op == IR_CONSTANT ? NO_REGISTER : in_register(e, node->a);
    const void *failed = emit_cold_edge(e, &e->unit->edges[check->edge]);
    bool may_be_base = check->first >= 0 && check->last < PAGE_BYTES && check->aligned % check->alignment == 0;
    bool is_at_edge =
        target->has_stack_at_edge && address->op == IR_GET && (address->aux == REG_SP || address->aux == REG_FP);
    e->flags = 0;
    if (base == NO_REGISTER)
        check_fixed_address(e, address->k, check, failed);
    else if (target->counts_exits || is_at_edge || !(has_two_ends(check) || (may_be_base && first_aligned(check))))
        check_ends(e, base, check, failed);
    else
        check_span(e, base, may_be_base ? 0 : first_aligned(check), check, failed);
}

// It may use the scratch register, so no register may be allocated between this and the access.
static Rm host_address(Emitter *e, const Node *node, int base) {
    Assembler *as = &e->as;
    int32_t offset = (int32_t)node->k;
    if (!node->a) return in_cpu((size_t)offset);
    if (base == NO_REGISTER) return rm_offset(GUEST_MEMORY, (int32_t)node_at(e, node->a)->k + offset);
    if (e->unit->target.is_flat || node->op >= IR_PEEK) return rm_indexed(GUEST_MEMORY, base, 0, offset);
    asm_page_entry(as, base);
    e->flags = 0;
    return rm_indexed(SCRATCH, base, 0, offset);
}

static int base_register(Emitter *e, const Node *node) {
    bool is_offset =
        e->unit->target.is_flat && is_constant(e, node->a) && node_at(e, node->a)->k < INT32_MAX - PAGE_BYTES;
    return is_offset || !node->a ? NO_REGISTER : in_register(e, node->a);
}

void emit_load(Emitter *e, const Node *node) {
    static const unsigned opcodes[] = {[1] = X86_MOVZX_BYTE,
                                       [2] = X86_MOVZX_HALF,
                                       [LOAD_SIGNED | 1] = X86_MOVSX_BYTE,
                                       [LOAD_SIGNED | 2] = X86_MOVSX_HALF};
    int base = base_register(e, node);
    bool is_word = node->aux == sizeof(uint32_t);
    int result =
        result_register(e, is_word && e->lifetimes.of[e->position].is_float ? FLOAT_REGISTERS : GENERAL_REGISTERS);
    if (is_word || node->wide)
        asm_move(&e->as, node->wide, result, host_address(e, node, base));
    else
        asm_op(&e->as, opcodes[node->aux], false, result, host_address(e, node, base), 0);
}

void emit_store(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    unsigned size = node->aux, prefix = size == 2 ? PREFIX_66 : 0;
    uint64_t k = node_at(e, node->b)->k;
    int value = register_of(e, node->b), base = base_register(e, node);
    if (is_constant(e, node->b) && fits_imm32(node->wide, k)) {
        unsigned tail = node->wide ? 4 : size;
        asm_op(as, size == 1 ? X86_STORE_IMM_BYTE : X86_STORE_IMM | prefix, node->wide, 0, host_address(e, node, base),
               tail);
        asm_bytes(as, k, tail);
        return;
    }
    if (!is_xmm(value) || node->a == node->b || size < 4 || (node->wide && !is_wide(e, node->b)))
        value = in_register(e, node->b);
    if (size >= 4)
        asm_store(as, node->wide, host_address(e, node, base), value);
    else
        asm_op(as, size == 1 ? X86_STORE_BYTE : X86_STORE | prefix, false, value, host_address(e, node, base), 0);
}

// The checker's maps, a vector of the host at a time.

enum {
    VEX_LOAD_VECTOR = VEX_256 | PREFIX_F3 | MAP_0F | 0x6f,
    VEX_STORE_VECTOR = VEX_256 | PREFIX_F3 | MAP_0F | 0x7f,
    VEX_OR_VECTORS = VEX_256 | PREFIX_66 | MAP_0F | 0xeb,
    VEX_TEST_VECTORS = VEX_256 | PREFIX_66 | MAP_0F38 | 0x17,
};

static Rm piece_of_map(const Node *node, int base, unsigned index) {
    return rm_indexed(GUEST_MEMORY, base, 0, (int32_t)node->k + (int32_t)index * SCAN_BYTES);
}

void emit_scan(Emitter *e, const Node *node) {
    Assembler *as = &e->as;
    int base = in_register(e, node->a), result = result_register(e, GENERAL_REGISTERS);
    asm_vex(as, VEX_LOAD_VECTOR, false, FLOAT_SCRATCH, 0, piece_of_map(node, base, 0), 0);
    for (unsigned i = 1; i < node->aux; i++)
        asm_vex(as, VEX_OR_VECTORS, false, FLOAT_SCRATCH, FLOAT_SCRATCH, piece_of_map(node, base, i), 0);
    asm_vex(as, VEX_TEST_VECTORS, false, FLOAT_SCRATCH, 0, rm_register(FLOAT_SCRATCH), 0);
    asm_constant(as, result, 0);
    asm_op(as, X86_CMOV | CC_NOT_EQUAL, false, result, asm_pooled(as, 1), 0);
    e->flags = 0;
}

void emit_wipe(Emitter *e, const Node *node) {
    int base = in_register(e, node->a);
    asm_vex(&e->as, VEX_XORPS, false, FLOAT_SCRATCH, FLOAT_SCRATCH, rm_register(FLOAT_SCRATCH), 0);
    for (unsigned i = 0; i < node->aux; i++)
        asm_vex(&e->as, VEX_STORE_VECTOR, false, FLOAT_SCRATCH, 0, piece_of_map(node, base, i), 0);
}
