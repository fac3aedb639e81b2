// Where the architecture's texts are stricter than LLVM's assembler, these rules follow the assembler: to refuse a
// packet that a toolchain emits is worse than to run an odd one.
#include "decode/packet.h"

#include "decode/hvx_units.h"

#include <string.h>

typedef struct RegisterSet {
    uint64_t bits[(REG_VECTOR_END + 63) / 64];
} RegisterSet;

static bool set_has(const RegisterSet *set, unsigned reg) { return set->bits[reg / 64] >> reg % 64 & 1; }
static void set_add(RegisterSet *set, unsigned reg) { set->bits[reg / 64] |= (uint64_t)1 << reg % 64; }

// What the packet's instructions write, leaving out the ends of loops.
typedef struct Writes {
    RegisterSet any;
    RegisterSet exclusive; // by an instruction that allows no second writer
    bool linked;           // LR, by a call
} Writes;

static PacketError blame(Packet *packet, const Insn *insn, PacketError error) {
    packet->guilty = (int8_t)(insn - packet->insns);
    return error;
}

static bool ends_loop(const Insn *insn) { return row_ends_loop(insn->row); }

static bool is_duplex_half(const Packet *packet, const Insn *insn) { return !(packet->words[insn->word] >> 14 & 3); }

static bool is_alu32(const Insn *insn) {
    Unit unit = insn->row->unit;
    return unit == UNIT_ALU32_2op || unit == UNIT_ALU32_3op || unit == UNIT_ALU32_ADDI || unit == UNIT_SUBINSN_A;
}

// ROW_FLOAT leaves out the floating-point instructions that do without the host's unit.
static bool is_float(const Insn *insn) { return insn_is(insn, ROW_FLAGS) && isa_tag(insn_opcode(insn))[0] == 'F'; }

static bool may_join_solo_ax(const Insn *insn) {
    Unit unit = insn->row->unit;
    if (unit == UNIT_ALU64 || unit == UNIT_M) return !is_float(insn);
    return unit == UNIT_S_2op || unit == UNIT_S_3op || is_alu32(insn);
}

static bool is_vector_load(const Insn *insn) {
    Unit unit = insn->row->unit;
    return unit == UNIT_CVI_VM_LD || unit == UNIT_CVI_VM_TMP_LD || unit == UNIT_CVI_VM_VP_LDU;
}

static bool is_unaligned_vector_access(const Insn *insn) {
    return insn->row->unit == UNIT_CVI_VM_VP_LDU || insn->row->unit == UNIT_CVI_VM_STU;
}

// One instruction by itself

static PacketError check_control_register(unsigned reg, Arch arch) {
    if (reg > REG_PKTCOUNTHI && reg < REG_UTIMERLO) return PACKET_RESERVED_REGISTER;
    return reg >= REG_FRAMELIMIT && arch < ARCH_V62 ? PACKET_LATER_REGISTER : PACKET_OK;
}

static PacketError check_insn(const Packet *packet, const Insn *insn, Arch arch) {
    const Row *row = insn->row;
    if (insn_is(insn, ROW_UNIMPLEMENTED)) return PACKET_NOT_SIMULATED;
    if (row->since > arch || row->until < arch) return PACKET_WRONG_CORE;
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++) {
        if (operand->kind != OPERAND_REGISTER) continue;
        unsigned reg = insn->reg[operand->index];
        if (operand->pair && reg & 1) {
            if (!reg_is_vector(reg)) return PACKET_ODD_PAIR;
            if (arch < ARCH_V67) return PACKET_REVERSED_PAIR;
        }
        bool is_checked = operand->base == REG_C0 && operand->field && !packet->any_control;
        PacketError error = is_checked ? check_control_register(reg, arch) : PACKET_OK;
        if (error) return error;
    }
    return PACKET_OK;
}

static PacketError check_insns(Packet *packet, Arch arch) {
    FOR_EACH_INSN(insn, packet) {
        PacketError error = insn->hidden ? PACKET_OK : check_insn(packet, insn, arch);
        if (error) return blame(packet, insn, error);
    }
    return PACKET_OK;
}

// Slots, and who may share a packet

static PacketError check_memory_slots(Packet *packet, const Insn *slot1, const Insn *slot0, Arch arch) {
    if (is_unaligned_vector_access(slot0)) return blame(packet, slot1, PACKET_SLOT1_TAKEN);
    if (insn_is(slot0, ROW_SLOT1_ALU_ONLY) && !is_alu32(slot1)) return blame(packet, slot1, PACKET_SLOT1_NOT_ALU);
    if (is_vector_load(slot1) && is_vector_load(slot0)) return blame(packet, slot0, PACKET_TWO_VECTOR_LOADS);
    if (!insn_is(slot1, ROW_STORE)) return PACKET_OK;
    if (insn_is(slot0, ROW_NO_SLOT1_STORE)) return blame(packet, slot1, PACKET_SLOT1_STORE);
    if (!insn_is(slot0, ROW_LOAD) || insn_is(slot0, ROW_STORE)) return PACKET_OK;
    if (arch < ARCH_V65) return blame(packet, slot1, PACKET_STORE_BEFORE_LOAD);
    packet->store_first = true;
    return PACKET_OK;
}

// From V62 on, plain and compound jumps may issue in any slot.
static unsigned slots_of(const Insn *insn, Arch arch) {
    bool plain_jump = insn->row->unit == UNIT_J && insn_is(insn, ROW_DIRECT) && !insn_is(insn, ROW_CALL);
    return arch >= ARCH_V62 && (plain_jump || insn->row->unit == UNIT_CJ) ? 0xf : insn->row->slots;
}

// Each instruction takes the highest slot it can below its predecessor's.
static PacketError assign_slots(Packet *packet, Arch arch) {
    const Insn *in_slot[4] = {0};
    unsigned slot = 4;
    FOR_EACH_INSN(insn, packet) {
        if (!insn->hidden) {
            unsigned open = slots_of(insn, arch) & ((1u << slot) - 1);
            if (is_duplex_half(packet, insn)) open &= 3;
            if (!open) return blame(packet, insn, PACKET_NO_SLOT);
            slot = 31 - (unsigned)__builtin_clz(open);
            in_slot[slot] = insn;
        }
        insn->slot = (uint8_t)slot;
    }
    return in_slot[1] && in_slot[0] ? check_memory_slots(packet, in_slot[1], in_slot[0], arch) : PACKET_OK;
}

static PacketError check_neighbour(const Insn *insn, const Insn *other) {
    if (insn_is(insn, ROW_SOLO)) return PACKET_NOT_ALONE;
    if (insn_is(insn, ROW_SOLO_AX) && !may_join_solo_ax(other)) return PACKET_NOT_WITH_ALU;
    bool takes_no_unit = insn_is(other, ROW_TMP) || other->row->unit == UNIT_CVI_ZW;
    if (insn_is(insn, ROW_ALL_VECTORS) && insn_is(other, ROW_HVX) && !takes_no_unit) return PACKET_HISTOGRAM;
    return PACKET_OK;
}

static PacketError check_neighbours(Packet *packet) {
    if (!(packet->flags & (ROW_SOLO | ROW_SOLO_AX | ROW_ALL_VECTORS))) return PACKET_OK;
    FOR_EACH_INSN(insn, packet) {
        FOR_EACH_INSN(other, packet) {
            PacketError error = other == insn || other->hidden ? PACKET_OK : check_neighbour(insn, other);
            if (error) return blame(packet, insn, error);
        }
    }
    return PACKET_OK;
}

static bool may_be_dual_jump(const Insn *insn) { return insn_is(insn, ROW_DIRECT) && insn->row->unit != UNIT_NCJ; }

static PacketError check_branches(Packet *packet) {
    if (!(packet->flags & ROW_BRANCH)) return PACKET_OK;
    const Insn *previous = NULL;
    unsigned count = 0;
    FOR_EACH_INSN(insn, packet) {
        if (!insn_is(insn, ROW_BRANCH) || ends_loop(insn)) continue;
        const Insn *encoded = insn - insn->hidden;
        if (packet->ends_loop[0] || packet->ends_loop[1]) return blame(packet, encoded, PACKET_BRANCH_AT_LOOP_END);
        if (++count > 2) return blame(packet, encoded, PACKET_THREE_BRANCHES);
        if (previous && !(insn_is(previous, ROW_CONDITIONAL) && may_be_dual_jump(previous) && may_be_dual_jump(insn)))
            return blame(packet, encoded, PACKET_TWO_BRANCHES);
        previous = insn;
    }
    return PACKET_OK;
}

// Results

// Returns false if an earlier write forbids this one.
static bool add_write(Writes *writes, unsigned reg, bool exclusive) {
    if (set_has(exclusive ? &writes->any : &writes->exclusive, reg)) return false;
    set_add(&writes->any, reg);
    if (exclusive) set_add(&writes->exclusive, reg);
    return true;
}

static bool writes_twice(const Insn *insn, unsigned index) {
    FOR_EACH_BIT(earlier, insn->row->writes & ((1u << index) - 1)) {
        if (insn->reg[earlier] == insn->reg[index]) return true;
    }
    return false;
}

static PacketError check_write(const Packet *packet, const Insn *insn, unsigned index, Writes *writes) {
    unsigned reg = insn->reg[index];
    if (reg_is_predicate(reg))
        return add_write(writes, reg, insn_is(insn, ROW_LATE_PRED)) ? PACKET_OK : PACKET_LATE_PREDICATE;
    if (reg == REG_LPCFG || reg == REG_RESERVATION || !insn_commits(insn, reg)) return PACKET_OK;
    if (reg == REG_P3_0) {
        for (unsigned predicate = REG_P0; predicate <= REG_P3; predicate++)
            if (!add_write(writes, predicate, true)) return PACKET_LATE_PREDICATE;
    }
    if (reg >= REG_SA0 && reg <= REG_LC1 && packet->ends_loop[reg >= REG_SA1]) return PACKET_DOUBLE_WRITE;
    if (reg == REG_LR && insn_is(insn, ROW_CALL)) {
        if (writes->linked) return PACKET_OK; // Of two calls, only the one that wins links.
        writes->linked = true;
    }
    bool guarded = insn_is(insn, ROW_GUARDED);
    if (guarded && writes_twice(insn, index)) return PACKET_DOUBLE_WRITE;
    return add_write(writes, reg, !guarded) ? PACKET_OK : PACKET_DOUBLE_WRITE;
}

static PacketError check_writes(Packet *packet, Writes *writes) {
    FOR_EACH_INSN(insn, packet) {
        if (insn->hidden) continue;
        FOR_EACH_BIT(index, insn->row->writes) {
            PacketError error = check_write(packet, insn, index, writes);
            if (error) return blame(packet, insn, error);
        }
    }
    if (!set_has(&writes->any, REG_USR)) return PACKET_OK;
    FOR_EACH_INSN(insn, packet) {
        if (insn_is(insn, ROW_FLAGS) && !is_float(insn)) return blame(packet, insn, PACKET_DOUBLE_WRITE);
    }
    return PACKET_OK;
}

// Values that pass between the instructions of a packet

static bool share_guard(const Insn *a, const Insn *b) {
    return insn_is(b, ROW_GUARDED) && a->reg[a->row->guard] == b->reg[b->row->guard] &&
           insn_is(a, ROW_NEGATED) == insn_is(b, ROW_NEGATED);
}

static PacketError check_new_value(const Insn *producer, const Insn *consumer) {
    if (insn_is(producer, ROW_GUARDED) && !share_guard(producer, consumer)) return PACKET_PRODUCER_GUARD;
    return insn_is(consumer, ROW_BRANCH) && is_float(producer) ? PACKET_FLOAT_PRODUCER : PACKET_OK;
}

static PacketError check_new_predicate(const Writes *writes, unsigned reg) {
    if (!set_has(&writes->any, reg)) return PACKET_NO_PRODUCER;
    return set_has(&writes->exclusive, reg) ? PACKET_LATE_PREDICATE : PACKET_OK;
}

static PacketError check_consumers(Packet *packet, const Writes *writes) {
    FOR_EACH_INSN(insn, packet) {
        FOR_EACH_BIT(index, insn->row->news) {
            unsigned reg = insn->reg[index];
            PacketError error = reg_is_predicate(reg) ? check_new_predicate(writes, reg)
                                                      : check_new_value(&packet->insns[insn->producer], insn);
            if (error) return blame(packet, insn - insn->hidden, error);
        }
    }
    return PACKET_OK;
}

// Only "+=" and its kin count: vinsert and the in-place shuffles may update the register.
static bool accumulates_into(const Insn *insn, unsigned reg) {
    FOR_EACH_BIT(index, insn->row->reads & insn->row->writes) {
        if (insn->reg[index] == reg) return strpbrk(isa_syntax(insn_opcode(insn)), "+-|");
    }
    return false;
}

static PacketError check_temporary(Packet *packet) {
    if (!(packet->flags & ROW_TMP)) return PACKET_OK;
    FOR_EACH_INSN(insn, packet) {
        FOR_EACH_BIT(index, insn_is(insn, ROW_TMP) ? insn->row->writes : 0) {
            FOR_EACH_INSN(other, packet) {
                if (reg_is_vector(insn->reg[index]) && accumulates_into(other, insn->reg[index]))
                    return blame(packet, other, PACKET_TMP_ACCUMULATED);
            }
        }
    }
    return PACKET_OK;
}

static PacketError check_hvx_units(Packet *packet, Arch arch) {
    if (packet->hvx_count < 2) return PACKET_OK;
    HvxUsage usage = HVX_ALL_FREE;
    FOR_EACH_INSN(insn, packet) {
        if (!(usage = hvx_units_take(usage, insn->row, arch))) return blame(packet, insn, PACKET_NO_HVX_UNIT);
    }
    return PACKET_OK;
}

PacketError packet_check(Packet *packet, Arch arch) {
    Writes writes = {0};
    PacketError error = check_insns(packet, arch);
    if (!error) error = check_neighbours(packet);
    if (!error) error = check_branches(packet);
    if (!error) error = assign_slots(packet, arch);
    if (!error) error = check_writes(packet, &writes);
    if (!error) error = check_consumers(packet, &writes);
    if (!error) error = check_temporary(packet);
    if (!error) error = check_hvx_units(packet, arch);
    return error;
}

const char *packet_error_text(PacketError error) {
    switch (error) {
    case PACKET_OK: break;
    case PACKET_TRUNCATED: return "the packet runs past the end of the code";
    case PACKET_TOO_LONG: return "none of four words ends the packet";
    case PACKET_UNKNOWN_OPCODE: return "no instruction has this encoding";
    case PACKET_RESERVED_DUPLEX: return "duplex class 15 is reserved";
    case PACKET_STRAY_EXTENDER: return "a constant extender must come just before an instruction that can take one";
    case PACKET_NO_PRODUCER: return "nothing in the packet produces the value that this instruction takes from it";
    case PACKET_WRONG_CORE: return "the instruction is not available on this core";
    case PACKET_DOUBLE_WRITE: return "the packet writes a register twice";
    case PACKET_ODD_PAIR: return "a register pair must start at an even register";
    case PACKET_REVERSED_PAIR: return "a reversed vector pair needs V67 or later";
    case PACKET_RESERVED_REGISTER: return "control registers c20 to c29 are reserved";
    case PACKET_LATER_REGISTER: return "control registers from c16 up need V62 or later";
    case PACKET_NO_SLOT: return "no slot that can run the instruction is left below those of the ones before it";
    case PACKET_SLOT1_NOT_ALU: return "beside this cache operation, slot 1 may hold only a 32-bit ALU instruction";
    case PACKET_SLOT1_TAKEN: return "an unaligned vector access takes slot 1 as well as slot 0";
    case PACKET_SLOT1_STORE: return "the instruction in slot 0 allows no store in slot 1";
    case PACKET_STORE_BEFORE_LOAD: return "a store before a load is :mem_noshuf, which needs V65 or later";
    case PACKET_TWO_VECTOR_LOADS: return "a packet may hold only one vector load";
    case PACKET_NOT_ALONE: return "the instruction must be alone in its packet";
    case PACKET_NOT_WITH_ALU: return "the instruction may share a packet only with integer arithmetic";
    case PACKET_HISTOGRAM: return "beside its .tmp load, a histogram allows no other HVX instruction";
    case PACKET_BRANCH_AT_LOOP_END: return "a packet that ends a loop may not branch";
    case PACKET_TWO_BRANCHES: return "two branches must both be plain jumps or calls, and the first conditional";
    case PACKET_THREE_BRANCHES: return "a packet may hold only two branches";
    case PACKET_LATE_PREDICATE: return "a predicate that is written late can have no second writer and no .new reader";
    case PACKET_PRODUCER_GUARD: return "a new value with a guarded producer needs a consumer with the same guard";
    case PACKET_FLOAT_PRODUCER: return "a new-value jump cannot take a floating-point result";
    case PACKET_TMP_ACCUMULATED: return "nothing may accumulate into the register of a .tmp load";
    case PACKET_NO_HVX_UNIT: return "the packet needs more HVX units than the core has";
    case PACKET_NOT_SIMULATED: return "hexsim does not simulate the instruction";
    }
    return "the packet is valid";
}
