#include "tests/unit/random_sequence.h"

void aim_pointers(Random *random, const Sequence *sequence, Cpu *cpu) {
    for (unsigned reg = REG_R0; reg < REG_LR; reg++)
        if (sequence->pointers >> reg & 1) cpu->reg[reg] = ARENA_DATA + (random_below(random, ARENA_DATA_BYTES) & ~7u);
    cpu->reg[REG_LR] = cpu->reg[REG_SA0] = cpu->reg[REG_SA1] = sequence->start;
}

void begin_sequence(CaseMaker *maker, Sequence *sequence, uint32_t start, bool steady, Cpu *state) {
    Random *random = &maker->random;
    *sequence = (Sequence){.start = start, .steady = steady, .runs = 12, .pointers = 1u << REG_SP};
    for (int i = 0; i < 14; i++) sequence->pointers |= 1u << random_below(random, REG_LR);
    random_state(maker, state);
    aim_pointers(random, sequence, state);
    state->reg[REG_PC] = start;
    state->reg[REG_LC0] = random_below(random, 40);
    sequence->trial.before = *state;
}

uint32_t sequence_end(const Sequence *sequence) {
    return sequence->count ? packet_next_address(&sequence->packets[sequence->count - 1]) : sequence->start;
}

// Whether the trial's packet is likely to let a loop go on.
static bool is_tame(const Sequence *sequence) {
    const Case *trial = &sequence->trial;
    uint32_t pc = trial->after.reg[REG_PC];
    if (trial->stop) return false;
    for (unsigned reg = REG_R0; reg < REG_LR; reg++)
        if (sequence->pointers >> reg & 1 && trial->after.reg[reg] - ARENA_DATA >= ARENA_DATA_BYTES) return false;
    return trial->packet.flags & (ROW_DIRECT | ROW_HIDDEN) || pc == packet_next_address(&trial->packet) ||
           pc == sequence->start;
}

void append_packet(CaseMaker *maker, Sequence *sequence, Opcode row, unsigned loop_ends) {
    Case *trial = &sequence->trial;
    PacketRequest request = {.row = row,
                             .companions = sequence->steady ? random_below(&maker->random, 2) : 3,
                             .loop_ends = loop_ends,
                             .is_hurried = true,
                             .arch = maker->arch,
                             .data = ARENA_DATA,
                             .data_bytes = ARENA_DATA_BYTES};
    request.address = sequence_end(sequence);
    for (unsigned tries = 1;; tries++) {
        if (tries % 8 == 0) request.row = random_row(&maker->random, maker->arch);
        if (!random_packet(&maker->random, &request, &trial->packet)) continue;
        case_try(maker, trial);
        if (is_tame(sequence) || random_one_in(&maker->random, 100)) break;
    }
    sequence->packets[sequence->count++] = trial->packet;
    trial->before = trial->after;
}

// A body in a hardware loop or none, with a second hardware loop or a branch after it.
void random_sequence(CaseMaker *maker, Sequence *sequence) {
    static const Opcode set_ups[] = {OP_J2_loop0i, OP_J2_loop0r, OP_J2_loop1i, OP_J2_ploop1si, OP_J2_ploop3sr};
    static const Opcode branches[] = {OP_J2_jump,
                                      OP_J2_jumpt,
                                      OP_J2_jumpfnew,
                                      OP_J2_jumprz,
                                      OP_J2_jumpr,
                                      OP_J4_cmpgtu_fp0_jump_t,
                                      OP_J4_cmpeq_f_jumpnv_t};
    Random *random = &maker->random;
    if (random_one_in(random, 3)) append_packet(maker, sequence, RANDOM_ITEM(random, set_ups), 0);
    for (unsigned body = random_below(random, 1 + random_below(random, MAX_SEQUENCE - 3)); body; body--)
        append_packet(maker, sequence, random_row(random, maker->arch), 0);
    append_packet(maker, sequence, random_row(random, maker->arch),
                  random_one_in(random, 2) ? 1 : random_below(random, 4));
    if (random_one_in(random, 3)) append_packet(maker, sequence, random_row(random, maker->arch), 2);
    append_packet(maker, sequence, RANDOM_ITEM(random, branches), 0);

    uint32_t targets[MAX_SEQUENCE];
    for (unsigned i = 0; i < sequence->count; i++) targets[i] = sequence->packets[i].address;
    for (unsigned i = 0; i < sequence->count; i++)
        aim_branches(random, &sequence->packets[i], maker->arch, targets,
                     random_one_in(random, 2) ? 1 : sequence->count);
}

Opcode steady_row(CaseMaker *maker) {
    static const uint32_t kinds[] = {ROW_FAULTS, ROW_FAULTS | ROW_HVX, ROW_HVX, 0};
    const uint32_t telling = ROW_FAULTS | ROW_HVX | ROW_BRANCH | ROW_COMPOUND | ROW_SYSTEM;
    uint32_t kind = RANDOM_ITEM(&maker->random, kinds);
    Opcode row;
    do row = random_row(&maker->random, maker->arch);
    while ((isa_rows[row].flags & telling) != kind);
    return row;
}

void steady_sequence(CaseMaker *maker, Sequence *sequence) {
    static const Opcode branches[] = {OP_J2_jump, OP_J2_jumprz, OP_J4_cmpeq_fp0_jump_t};
    Random *random = &maker->random;
    for (unsigned body = 1 + random_below(random, 6); body; body--)
        append_packet(maker, sequence, steady_row(maker), 0);
    if (random_one_in(random, 4))
        append_packet(maker, sequence, RANDOM_ITEM(random, branches), 0);
    else
        append_packet(maker, sequence, steady_row(maker), 1 + random_below(random, 3));
    for (unsigned i = 0; i < sequence->count; i++)
        aim_branches(random, &sequence->packets[i], maker->arch, &sequence->start, 1);
}

// Such as compilers emit, among them rows whose values take pairs or the host's vector registers.
static Opcode ordinary_row(CaseMaker *maker) {
    static const uint64_t kinds[] = {ROW_EXTENDABLE, ROW_LOAD,  ROW_STORE, ROW_GUARDED,
                                     ROW_FLOAT,      ROW_FLAGS, UINT64_MAX};
    uint64_t kind = RANDOM_ITEM(&maker->random, kinds), flags;
    Opcode row;
    do flags = isa_rows[row = random_row(&maker->random, maker->arch)].flags;
    while (!(flags & kind) || flags & (ROW_HVX | ROW_BRANCH | ROW_COMPOUND | ROW_SYSTEM));
    return row;
}

void long_sequence(CaseMaker *maker, Sequence *sequence) {
    static const Opcode branches[] = {OP_J2_jumpt, OP_J2_jumpfnew, OP_J2_jumprz, OP_J2_callt, OP_J2_jumprt};
    Random *random = &maker->random;
    uint32_t targets[LONG_SEQUENCE];
    for (unsigned body = LONG_SEQUENCE / 2 + random_below(random, LONG_SEQUENCE / 2); body; body--)
        append_packet(maker, sequence, random_one_in(random, 8) ? RANDOM_ITEM(random, branches) : ordinary_row(maker),
                      0);
    append_packet(maker, sequence, OP_J2_jump, 0);
    for (unsigned i = 0; i < sequence->count; i++) targets[i] = sequence->packets[i].address;
    for (unsigned i = 0; i + 1 < sequence->count; i++) { // a little way on, so that paths join
        unsigned ahead = sequence->count - 1 - i;
        aim_branches(random, &sequence->packets[i], maker->arch, targets + i + 1, ahead < 6 ? ahead : 6);
    }
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): packets have been appended
    aim_branches(random, &sequence->packets[sequence->count - 1], maker->arch, targets, 1);
}

static bool is_permute(const Row *row) { return row->unit == UNIT_CVI_VP || row->unit == UNIT_CVI_VP_VS; }

Opcode vector_row(CaseMaker *maker, bool permutes) {
    static const uint64_t kinds[] = {ROW_LOAD, ROW_LOAD, ROW_STORE, 0, 0, 0, 0, 0};
    uint64_t kind = RANDOM_ITEM(&maker->random, kinds);
    for (;;) {
        Opcode opcode = random_row(&maker->random, maker->arch);
        const Row *row = &isa_rows[opcode];
        if (!(row->flags & ROW_HVX) || (row->flags & (ROW_LOAD | ROW_STORE)) != kind) continue;
        if (kind ? !(row->flags & ROW_GUARDED) || random_one_in(&maker->random, 8) : !permutes || is_permute(row))
            return opcode;
    }
}

static void vector_loop(CaseMaker *maker, Sequence *sequence, bool permutes) {
    Random *random = &maker->random;
    sequence->steady = true;
    unsigned most = random_one_in(random, 2) ? LONG_SEQUENCE - 1 : random_one_in(random, 2) ? 8 : 2;
    for (unsigned body = 1 + random_below(random, most); body; body--)
        append_packet(maker, sequence, random_one_in(random, 10) ? ordinary_row(maker) : vector_row(maker, permutes),
                      0);
    bool is_hardware_loop = most < LONG_SEQUENCE - 1 && random_one_in(random, 2);
    append_packet(maker, sequence, is_hardware_loop ? OP_A2_nop : OP_J2_jump, is_hardware_loop);
    for (unsigned i = 0; i < sequence->count; i++)
        aim_branches(random, &sequence->packets[i], maker->arch, &sequence->start, 1);
}

void vector_sequence(CaseMaker *maker, Sequence *sequence) { vector_loop(maker, sequence, false); }
void permute_sequence(CaseMaker *maker, Sequence *sequence) { vector_loop(maker, sequence, true); }
