#include "exec/translate/inspection.h"

enum { MAX_FRAME_BYTES = 1 << 23, MAX_FRAME_ALIGNMENT = 4096, FRAME_RECORD_BYTES = 8, SLOT_COUNT = UINT8_MAX + 1 };

// deallocframe and its kin name the stack pointer in no field.
static bool pops_frame(const Insn *insn) {
    for (const Operand *operand = insn->row->operands; operand < insn->row->operands + insn->row->operand_count;
         operand++)
        if (operand->kind == OPERAND_REGISTER && !operand->field && operand->base == REG_SP)
            return insn_is(insn, ROW_LOAD) && insn_writes(insn, operand->index);
    return false;
}

static uint32_t growth_by(const Insn *insn) {
    uint32_t imm = insn->imm[0];
    bool is_in_place = insn->reg[1] == REG_SP;
    switch (insn_opcode(insn)) {
    case OP_S2_allocframe:
    case OP_SS2_allocframe: return FRAME_RECORD_BYTES + imm;
    case OP_A2_addi:
        return !is_in_place ? STACK_MOVES : imm < MAX_FRAME_BYTES ? 0 : -imm < MAX_FRAME_BYTES ? -imm : STACK_MOVES;
    case OP_A2_andir: return is_in_place && ~imm < MAX_FRAME_ALIGNMENT ? ~imm & -FRAME_RECORD_BYTES : STACK_MOVES;
    default: return pops_frame(insn) ? 0 : STACK_MOVES;
    }
}

uint32_t stack_growth(const Packet *packet) {
    uint32_t growth = 0;
    FOR_EACH_INSN(insn, packet)
        FOR_EACH_BIT(i, insn->row->writes)
            if (insn->reg[i] == REG_SP && growth_by(insn) > growth) growth = growth_by(insn);
    return growth;
}

unsigned deciding_operands(const Row *row, const uint8_t *slot) {
    unsigned operands = row->reads;
    FOR_EACH_BIT(i, row_ends_loop(row) ? row->reads : 0)
        if (slot[i] != REG_LC0 && slot[i] != REG_LC1) operands &= ~(1U << i); // a loop's set-up defines the others
    if (row->flags & ROW_BRANCH) return operands;
    if (!(row->flags & (ROW_LOAD | ROW_STORE))) return 0;
    if (!row->addressing && !(row->flags & ROW_MUST_EXTEND)) return operands; // as for allocframe, which is no mem()
    return operands & (row->addressing | (row->flags & ROW_GUARDED ? 1U << row->guard : 0));
}

void packet_make_return(Packet *packet, uint32_t address, Arch arch) {
    static const uint32_t jumpr_r31 = 0x529fc000;
    packet_decode(packet, &jumpr_r31, 1, address, arch);
}

// These have shadows that only the slow path can work out.
static bool is_irregular(const Row *row) {
    return row->flags & ROW_ALL_VECTORS || (row->flags & ROW_HIDDEN && !row_ends_loop(row));
}

static unsigned duties_of(unsigned checks, const Operation *operation) {
    const Row *row = operation->row;
    bool is_real = operation->mode != MODE_PROBE, accesses = row->flags & (ROW_LOAD | ROW_STORE);
    bool has_findings = checks & (CHECK_HEAP | CHECK_OF_FRAMES | (row->flags & ROW_HVX ? CHECK_ALIGN : 0));
    unsigned duties = accesses && has_findings && !operation->is_probed ? DUTY_FILTER : 0;
    if (checks & CHECK_UNINIT && is_real && (row->writes || accesses) && !row_ends_loop(row)) duties |= DUTY_PROPAGATE;
    return duties;
}

// Its probe comes first, if it has one.
static void make_strict(Plan *plan, const Operation *load) {
    for (Operation *operation = plan->operations; operation <= load; operation++)
        if (operation->insn == load->insn && operation->duties & DUTY_FILTER) operation->duties |= DUTY_STRICT;
}

// Follows each decision back to the registers and the loads that it may depend on, so that an undefined one is seen
// before the packet has had any effect.
static bool find_required(InspectionPlan *inspection, Plan *plan) {
    uint8_t needed[SLOT_COUNT] = {0};
    for (unsigned at = plan->count; at--;) {
        const Operation *operation = &plan->operations[at];
        const Row *row = operation->row;
        bool matters = false;
        if (operation->mode == MODE_PROBE) continue;
        FOR_EACH_BIT(i, row_ends_loop(row) ? 0 : row->writes) {
            matters |= needed[operation->slot[i]];
            if (!(row->flags & ROW_GUARDED)) needed[operation->slot[i]] = false;
        }
        if (row->flags & ROW_LOAD && (matters || row->flags & ROW_BRANCH)) make_strict(plan, operation);
        FOR_EACH_BIT(i, matters || is_irregular(row) ? row->reads : deciding_operands(row, operation->slot))
            needed[operation->slot[i]] = true;
    }
    for (const uint8_t *slot = needed; (slot = memchr(slot, true, needed + SLOT_COUNT - slot)); slot++) {
        if (inspection->required_count == MAX_REGS) return false;
        inspection->required[inspection->required_count++] = (uint8_t)(slot - needed);
    }
    return true;
}

bool plan_inspection(InspectionPlan *inspection, unsigned checks, const Packet *packet, Plan *plan) {
    inspection->growth = checks & CHECK_OF_FRAMES ? stack_growth(packet) : 0;
    inspection->required_count = 0;
    FOR_EACH_INSN(insn, packet)
        if (row_scatters_or_gathers(insn->row) || (checks & CHECK_SATURATION && insn_is(insn, ROW_SATURATES)))
            return false;
    for (unsigned i = 0; i < plan->count; i++)
        plan->operations[i].duties = (uint8_t)duties_of(checks, &plan->operations[i]);
    return inspection->growth != STACK_MOVES && (!(checks & CHECK_UNINIT) || find_required(inspection, plan));
}
