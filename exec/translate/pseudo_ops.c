#include "exec/translate/pseudo_ops.h"

static Opcode pseudo_op_for(const Insn *insn) {
    bool reads = insn_opcode(insn) == OP_A2_tfrcrr;
    if (!reads && insn_opcode(insn) != OP_A2_tfrrcr) return OPCODE_COUNT;
    switch (insn->reg[reads]) {
    case REG_USR: return reads ? OP_read_usr : OP_write_usr;
    case REG_P3_0: return reads ? OP_read_predicates : OP_write_predicates;
    default: return OPCODE_COUNT;
    }
}

// The planner orders neither sticky flags nor a second writer of the pieces.
static bool interferes(const Insn *other, const Row *row) {
    if (row->flags & other->row->flags & ROW_FLAGS) return true;
    FOR_EACH_BIT(i, other->row->writes | other->row->news)
        FOR_EACH_BIT(piece, row->writes)
            if (row->operands[piece].field == 0 && row->operands[piece].base == other->reg[i]) return true;
    return false;
}

bool find_pseudo_op(const Packet *packet, const Insn *insn, Insn *pseudo_op) {
    Opcode opcode = pseudo_op_for(insn);
    if (opcode == OPCODE_COUNT) return false;
    if (opcode == OP_write_usr && packet->arch >= ARCH_V79) return false; // it has one more bit there
    const Row *row = &isa_rows[opcode];
    FOR_EACH_INSN(other, packet)
        if (other != insn && interferes(other, row)) return false;
    *pseudo_op = (Insn){.row = row, .reg[0] = insn->reg[insn_opcode(insn) == OP_A2_tfrrcr]};
    for (unsigned i = 1; i < row->reg_count; i++) pseudo_op->reg[i] = row->operands[i].base;
    return true;
}
