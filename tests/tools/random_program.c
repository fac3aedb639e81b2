// Usage: random_program CORE SEED COPIES
// Makes COPIES cases for each row of the core (such as 60) that QEMU runs faithfully. It writes the files that
// tests/differential/driver.s includes into the current folder, and prints a line for each case.
#include "tests/unit/random_case.h"
#include "decode/disassemble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIES_PER_ROW = 10000, QEMU_MOST_VECTOR_RESULTS = 4, HAS_VECTORS = 1, HAS_DATA = 2 };

// As driver.s reads it. Any vectors follow.
typedef struct Record {
    uint32_t entry, flags;
    uint32_t reg[62]; // r0 to r31, then c0 to c13
} Record;

static bool qemu_lacks(Opcode row) {
    if (row_uses_z(&isa_rows[row])) return true;
    switch (row) {
    case OP_J2_trap0:
    case OP_J2_trap1:
    case OP_PS_trap1:
    case OP_J2_unpause:
    case OP_Y2_break:
    case OP_Y4_trace:
    case OP_Y5_l2locka:
    case OP_Y5_l2unlocka:
    case OP_Y6_diag:
    case OP_Y6_diag0:
    case OP_Y6_diag1:
    case OP_V6_vrmpybub_rtt:
    case OP_V6_vrmpybub_rtt_acc:
    case OP_V6_vrmpyub_rtt:
    case OP_V6_vrmpyub_rtt_acc:
    case OP_V6_vS32b_srls_pi:
    case OP_V6_vS32b_srls_ppu:
    case OP_dep_A2_addsat:
    case OP_dep_A2_subsat:
    case OP_dep_S2_packhl: return true;
    default: return isa_rows[row].flags & (ROW_MONITOR | ROW_GUEST);
    }
}

// How many registers from `first` to `last` the packet writes, leaving out those of `except`.
static unsigned count_writes(const Packet *packet, unsigned first, unsigned last, const Insn *except) {
    unsigned count = 0;
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++)
        for (unsigned i = 0; i < insn->row->reg_count && insn != except; i++)
            count += insn_writes(insn, i) && insn->reg[i] >= first && insn->reg[i] <= last;
    return count;
}

static bool qemu_mistakes_operand(const Packet *packet, const Insn *insn, const Operand *operand) {
    if (operand->kind == OPERAND_NEW_VECTOR) {
        const Insn *producer = &packet->insns[insn->producer];
        return insn_opcode(producer) == OP_V6_vshuff || insn_opcode(producer) == OP_V6_vdeal ||
               insn_is(producer, ROW_TMP);
    }
    if (operand->kind != OPERAND_REGISTER) return false;
    unsigned low = insn->reg[operand->index], high = insn->reg[operand->index + operand->pair];
    if (!operand->field)
        return reg_is_general(low) && insn_reads(insn, operand->index) && count_writes(packet, low, low, insn) &&
               (insn_opcode(insn) == OP_SA1_addsp || insn_is(insn, ROW_BRANCH));
    if (high < low) return true; // a reversed pair
    if (high == REG_P3_0 + 1 || (reg_is_control(low) && low >= REG_UPCYCLELO)) return true;
    return low == REG_P3_0 && insn_reads(insn, operand->index) && count_writes(packet, REG_P0, REG_P3, NULL);
}

// QEMU neither rounds the addresses of a scatter or gather, nor drops the elements that fall outside its region.
static bool is_untidy_scatter(const Case *made, const Insn *insn) {
    Unit unit = insn->row->unit;
    if (unit == UNIT_CVI_VM_NEW_ST && memchr(insn->reg, REG_VTMP, insn->row->reg_count))
        return made->before.reg[insn->reg[insn_is(insn, ROW_GUARDED)]] % MAX_VECTOR_BYTES;
    bool paired = unit == UNIT_CVI_GATHER_DV || unit == UNIT_CVI_SCATTER_DV;
    if (!paired && unit != UNIT_CVI_GATHER && unit != UNIT_CVI_SCATTER) return false;
    const uint8_t *reg = insn->reg + reg_is_vector(insn->reg[0]); // Rt, Mu and the offsets, after any Qs
    uint32_t base = made->before.reg[reg[0]] - ARENA_DATA, last = made->before.reg[reg[1]], offset;
    for (unsigned at = 0; at < (1u + paired) * MAX_VECTOR_BYTES; at += 4) {
        memcpy(&offset, &made->before.vector[reg[2 + at / MAX_VECTOR_BYTES] - REG_V0][at % MAX_VECTOR_BYTES], 4);
        if (offset > last || offset % 4) return true;
    }
    return base % 4 || last % 4 != 3 || (uint64_t)base + last >= ARENA_DATA_BYTES ||
           made->packet.flags & (ROW_CUR | ROW_TMP);
}

static bool qemu_mistakes_insn(const Case *made, const Insn *insn) {
    const Row *row = insn->row;
    Opcode opcode = insn_opcode(insn);
    if (qemu_lacks(opcode) || (insn_is(insn, ROW_ALL_VECTORS) && made->packet.insn_count > 2)) return true;
    if (is_untidy_scatter(made, insn)) return true;
    for (unsigned i = 0; i < row->operand_count; i++)
        if (qemu_mistakes_operand(&made->packet, insn, &row->operands[i])) return true;
    bool takes_new_value = row->news & ~(insn_is(insn, ROW_GUARDED) << row->guard);
    if (takes_new_value && case_exercises(made, insn) && !case_exercises(made, &made->packet.insns[insn->producer]))
        return true; // The architecture does not say what value that is.
    if (insn_is(insn, ROW_BRANCH) && insn_is(insn, ROW_GUARDED) && insn_reads_new(insn, row->guard)) {
        uint32_t guard = made->after.reg[insn->reg[row->guard]];
        if (guard && !(guard & 1)) return true;
    }
    if (!insn_is(insn, ROW_CALL) || !case_exercises(made, insn)) return false;
    bool lost_dual_jump = made->after.reg[REG_LR] != packet_next_address(&made->packet);
    return lost_dual_jump || (!insn_is(insn, ROW_DIRECT) && insn->reg[insn_is(insn, ROW_GUARDED)] == REG_LR);
}

// docs/testing.md lists these differences, and tests/test_architecture.py has what is right.
static bool qemu_mistakes(const Case *made) {
    const Packet *packet = &made->packet;
    bool after_access = false;
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        if (qemu_mistakes_insn(made, insn) || (after_access && !insn->hidden && insn->row->slots == 0xf)) return true;
        after_access |= insn_is(insn, ROW_LOAD | ROW_STORE);
    }
    return count_writes(packet, REG_V0, REG_Q0 - 1, NULL) + count_writes(packet, REG_VTMP, REG_VTMP, NULL) >
               QEMU_MOST_VECTOR_RESULTS ||
           (packet->flags & ROW_BRANCH && count_writes(packet, REG_PC, REG_PC, NULL));
}

static void write_case(FILE *code, FILE *records, Case *made) {
    const Packet *packet = &made->packet;
    fprintf(code, "case %#x", packet->address - CASE_PACKET - ARENA_CODE);
    for (unsigned i = 0; i < packet->word_count; i++) fprintf(code, ", %#x", packet->words[i]);
    fputc('\n', code);

    Record record = {.entry = packet->address - 8};
    record.flags = (packet->flags & ROW_HVX ? HAS_VECTORS : 0) | (packet->flags & ROW_STORE ? HAS_DATA : 0);
    for (unsigned reg = REG_R0; reg <= REG_CS1; reg++) record.reg[reg] = cpu_read(&made->before, reg);
    fwrite(&record, sizeof record, 1, records);
    if (record.flags & HAS_VECTORS) fwrite(made->before.vector, MAX_VECTOR_BYTES, REG_Z0 - REG_V0, records);
    printf("%s\n", disassemble_packet(packet, NULL).text);
}

static bool exercises_row(const Case *made, Opcode row) {
    for (const Insn *insn = made->packet.insns; insn < made->packet.insns + made->packet.insn_count; insn++)
        if (insn_opcode(insn) == row && case_exercises(made, insn)) return true;
    return false;
}

static bool write_cases(CaseMaker *maker, unsigned long copies, FILE *code, FILE *records) {
    uint32_t address = ARENA_CODE;
    for (Opcode row = 0; row < OPCODE_COUNT; row++) {
        if (!row_is_available(row, maker->arch) || qemu_lacks(row)) continue;
        unsigned long exercised = 0;
        for (int tries = 0; tries < TRIES_PER_ROW && exercised < copies; tries++) {
            Case made;
            random_case(maker, row, address, &made);
            if (made.stop || !case_has_landed(&made) || qemu_mistakes(&made)) continue;
            write_case(code, records, &made);
            exercised += exercises_row(&made, row);
            address += CASE_BYTES;
        }
        if (!exercised) {
            fprintf(stderr, "no case executes %s\n", isa_tag(row));
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: random_program CORE SEED COPIES\n", stderr);
        return EXIT_FAILURE;
    }
    FILE *code = fopen("cases.s", "w"), *records = fopen("records.bin", "w"), *data = fopen("data.bin", "w");
    if (!code || !records || !data) {
        perror("random_program");
        exit(EXIT_FAILURE);
    }
    CaseMaker maker;
    case_maker_init(&maker, strtoull(argv[2], NULL, 0), (Arch)strtoul(argv[1], NULL, 16), MAX_VECTOR_BYTES);
    fwrite(maker.data, sizeof maker.data, 1, data);
    bool complete = write_cases(&maker, strtoul(argv[3], NULL, 0), code, records);
    arena_destroy(&maker.arena);
    return (fclose(code) | fclose(records) | fclose(data)) || !complete ? EXIT_FAILURE : EXIT_SUCCESS;
}
