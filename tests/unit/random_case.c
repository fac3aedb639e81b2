#include "tests/unit/random_case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAME_COUNT = 16, // saved frames, at the end of the data
    FRAMES = ARENA_DATA + ARENA_DATA_BYTES - 8 * FRAME_COUNT,
    REPAIRS = 24,
    ANNEX_BYTES = 1 << 30, // in case a tool is attached
    USR_TRAP_ENABLES = 0x1f << USR_TRAP_ENABLE_SHIFT,
    USR_STICKY_FLAGS = 0x3f,
};

Arena arena_create(EngineOptions options) {
    const char *error = "no room for a guest's memory";
    Arena arena = {.memory = memory_create_with_annex(ANNEX_BYTES)};
    if (arena.memory) arena.engine = engine_create(arena.memory, &options, &error);
    if (!arena.engine) {
        fprintf(stderr, "%s\n", error);
        abort();
    }
    memory_map(arena.memory, ARENA_CODE, ARENA_CODE_BYTES, ACCESS_EXECUTE);
    memory_map(arena.memory, ARENA_DATA, ARENA_DATA_BYTES, ACCESS_READ | ACCESS_WRITE);
    return arena;
}

void arena_destroy(Arena *arena) {
    engine_destroy(arena->engine);
    memory_destroy(arena->memory);
}

void case_maker_init(CaseMaker *maker, uint64_t seed, Arch arch, unsigned vector_bytes) {
    *maker = (CaseMaker){.random = {seed}, .arch = arch, .vector_bytes = vector_bytes};
    maker->arena = arena_create((EngineOptions){.kind = ENGINE_REFERENCE, .level = HOST_BASELINE});
    random_edge_bytes(&maker->random, maker->vector_pool, sizeof maker->vector_pool);
    random_edge_bytes(&maker->random, maker->data, sizeof maker->data);
    for (unsigned i = 0; i < FRAME_COUNT; i++)
        memcpy(&maker->data[FRAMES - ARENA_DATA + 8 * i + 4], &(uint32_t){ARENA_CODE}, 4);
    memory_poke(maker->arena.memory, ARENA_DATA, maker->data, sizeof maker->data);
}

static uint32_t data_address(Random *random, uint32_t alignment) {
    return ARENA_DATA + (random_below(random, ARENA_DATA_BYTES) & -alignment);
}

static uint32_t random_modifier(Random *random) {
    uint32_t circular = (random_bits(random) & 0xf0fe0000) | random_below(random, 300);
    const uint32_t modifiers[] = {8 * random_below(random, 64) - 256, random_below(random, 1024) | 3, circular,
                                  circular | random_below(random, 16) << 24, random_edge_word(random)};
    return RANDOM_ITEM(random, modifiers);
}

static void random_scalars(Random *random, Cpu *cpu) {
    for (unsigned reg = REG_R0; reg < REG_C0; reg += 2) {
        uint64_t pair = random_edge_pair(random);
        if (reg && random_one_in(random, 8)) memcpy(&pair, &cpu->reg[random_below(random, reg) & ~1u], 8);
        memcpy(&cpu->reg[reg], &pair, 8);
    }
    for (unsigned i = 0; i < 4; i++)
        cpu->reg[REG_P0 + i] = random_one_in(random, 2) ? random_below(random, 256) : 0xff * random_below(random, 2);
    for (unsigned i = 0; i < 2; i++) {
        cpu_write(cpu, REG_SA0 + 2 * i, random_edge_word(random));
        cpu_write(cpu, REG_LC0 + 2 * i, random_one_in(random, 4) ? random_edge_word(random) : random_below(random, 4));
        cpu_write(cpu, REG_M0 + i, random_modifier(random));
        cpu_write(cpu, REG_CS0 + i, data_address(random, 8));
    }
    cpu_write(cpu, REG_UGP, random_bits(random));
    cpu_write(cpu, REG_GP, ARENA_DATA);
    cpu_write(cpu, REG_USR,
              random_bits(random) & ~USR_TRAP_ENABLES & ~(random_one_in(random, 4) ? 0 : USR_STICKY_FLAGS));
}

// Vectors are cut from a pool, since fresh edge values for them all would take most of the tests' time.
static void random_vectors(CaseMaker *maker, Cpu *cpu) {
    Random *random = &maker->random;
    random_edge_bytes(random, &maker->vector_pool[8 * random_below(random, sizeof maker->vector_pool / 8 - 8)], 64);
    bool all_small = random_one_in(random, 12);
    for (unsigned reg = REG_V0; reg < REG_VTMP; reg++) {
        uint8_t *vector = cpu_vector(cpu, reg);
        uint32_t start = random_below(random, sizeof maker->vector_pool - MAX_VECTOR_BYTES) & ~3u;
        memcpy(vector, &maker->vector_pool[start], cpu->vector_bytes);
        if (reg_is_mask(reg)) {
            for (unsigned i = 0; i < cpu->vector_bytes; i++) vector[i] = vector[i] & 1 ? 0xff : 0;
        } else if (all_small || random_one_in(random, 8)) { // small numbers, for look-ups and for scatter and gather
            unsigned lane = all_small ? 4 : 2 << random_below(random, 2);
            for (unsigned i = 0; i < cpu->vector_bytes; i++) vector[i] &= i % lane ? 0 : all_small ? 0xfc : 0xff;
        }
        for (unsigned i = 0; has_extension(cpu->arch, reg) && i < cpu->vector_bytes; i++)
            cpu_vector(cpu, extension_of(reg))[i] = (maker->vector_pool[start / 2 + i] >> 3 ^ start >> (2 + i % 4)) & 1;
    }
}

void random_state(CaseMaker *maker, Cpu *cpu) {
    cpu_init(cpu, maker->arena.memory, maker->arch, maker->vector_bytes);
    random_scalars(&maker->random, cpu);
    random_vectors(maker, cpu);
}

void case_try(CaseMaker *maker, Case *made) {
    const Packet *packet = &made->packet;
    memory_poke(maker->arena.memory, packet->address, packet->words, (size_t)4 * packet->word_count);
    made->before.reg[REG_PC] = packet->address;
    made->after = made->before;
    made->stop = engine_run(maker->arena.engine, &made->after, 1);
    if (packet->flags & (ROW_STORE | ROW_SYSTEM))
        memory_poke(maker->arena.memory, ARENA_DATA, maker->data, sizeof maker->data);
}

static uint32_t random_landing(Random *random, const Packet *packet) {
    return packet->address - CASE_PACKET + (random_one_in(random, 2) ? CASE_BACK_LANDING : CASE_FORWARD_LANDING);
}

bool case_has_landed(const Case *made) {
    uint32_t pc = made->after.reg[REG_PC], offset = pc - (made->packet.address - CASE_PACKET);
    return made->stop != STOP_FAULT && (pc == packet_next_address(&made->packet) || pc == ARENA_CODE ||
                                        offset == CASE_BACK_LANDING || offset == CASE_FORWARD_LANDING);
}

// A guess at a value for one of the instruction's registers. That needs no knowledge of the addressing modes.
static uint32_t guess_register(Random *random, const Case *made, const Insn *insn, uint32_t old) {
    if (insn_is(insn, ROW_BRANCH) && !insn_is(insn, ROW_LOAD)) return random_landing(random, &made->packet);
    if (insn_is(insn, ROW_BRANCH)) return FRAMES + 8 * random_below(random, FRAME_COUNT);
    uint32_t target = data_address(
        random, insn_is(insn, ROW_HVX) && random_one_in(random, 2) ? MAX_VECTOR_BYTES : 1u << random_below(random, 4));
    uint32_t mirrored = target & ~0xffffu;
    for (unsigned bit = 0; bit < 16; bit++) mirrored |= (target >> bit & 1) << (15 - bit);
    uint32_t moved = old + target - made->after.event.address;
    const uint32_t guesses[] = {moved, moved, moved, target, mirrored, random_below(random, 64)};
    return RANDOM_ITEM(random, guesses);
}

static const Insn *insn_to_repair(const Case *made) {
    const Packet *packet = &made->packet;
    const Event *event = &made->after.event;
    if (made->stop == STOP_FAULT && event->cause != CAUSE_MISALIGNED_PC)
        return event->insn >= 0 && insn_is(&packet->insns[event->insn], ROW_FAULTS) ? &packet->insns[event->insn]
                                                                                    : NULL;
    FOR_EACH_INSN(insn, packet)
        if (insn_is(insn, ROW_BRANCH)) return insn;
    return NULL;
}

static void repair(CaseMaker *maker, Case *made) {
    for (int i = 0; i < REPAIRS && !case_has_landed(made); i++) {
        const Insn *insn = insn_to_repair(made);
        if (!insn || !insn->row->reg_count) return;
        unsigned index = random_below(&maker->random, insn->row->reg_count), reg = insn->reg[index];
        if (!insn_reads(insn, index) || !(reg_is_general(reg) || reg == REG_GP)) continue;
        uint32_t old = made->before.reg[reg], old_address = made->after.event.address;
        cpu_write(&made->before, reg, guess_register(&maker->random, made, insn, old));
        case_try(maker, made);
        bool unmoved = made->stop == STOP_FAULT && made->after.event.address == old_address;
        if (unmoved) made->before.reg[reg] = made->after.reg[reg] = old;
    }
    case_try(maker, made);
}

void random_case(CaseMaker *maker, Opcode row, uint32_t address, Case *made) {
    Random *random = &maker->random;
    PacketRequest request = {.row = row,
                             .companions = 3,
                             .address = address + CASE_PACKET,
                             .arch = maker->arch,
                             .data = ARENA_DATA,
                             .data_bytes = ARENA_DATA_BYTES};
    request.loop_ends = random_one_in(random, 6) ? 1 + random_below(random, 3) : 0;
    while (!random_packet(random, &request, &made->packet)) {
        if (!request.loop_ends) {
            fprintf(stderr, "no valid packet holds %s\n", isa_tag(row));
            abort();
        }
        request.loop_ends = 0;
    }
    const uint32_t landings[] = {address + CASE_BACK_LANDING, address + CASE_FORWARD_LANDING};
    aim_branches(random, &made->packet, maker->arch, landings, COUNT_OF(landings));
    random_state(maker, &made->before);
    made->before.reg[REG_SA0] = random_landing(random, &made->packet);
    made->before.reg[REG_SA1] = random_landing(random, &made->packet);
    case_try(maker, made);
    if (!case_has_landed(made) && !random_one_in(random, 10)) repair(maker, made);
}

bool case_exercises(const Case *made, const Insn *insn) {
    if (insn_is(insn, ROW_MONITOR | ROW_GUEST))
        return made->stop == STOP_FAULT &&
               made->after.event.cause == (insn_is(insn, ROW_MONITOR) ? CAUSE_NEEDS_MONITOR : CAUSE_NEEDS_GUEST);
    if (made->stop == STOP_FAULT) return row_uses_z(insn->row) && made->before.vector_bytes == 64; // which is refused
    if (!insn_is(insn, ROW_GUARDED)) return true;
    const Cpu *seen = insn_reads_new(insn, insn->row->guard) ? &made->after : &made->before;
    return (seen->reg[insn->reg[insn->row->guard]] & 1) != insn_is(insn, ROW_NEGATED);
}

void unsettle(Random *random, Cpu *cpu, const Packet *packet) {
    const Insn *last = &packet->insns[packet->insn_count - 1];
    switch (random_below(random, 6)) {
    case 0: cpu_write(cpu, REG_USR, cpu_read(cpu, REG_USR) | random_below(random, 32) << USR_TRAP_ENABLE_SHIFT); break;
    case 1: cpu->allow_misaligned = true; break;
    case 2: cpu->hvx_enabled = false; break;
    case 3: cpu->reg[REG_FRAMEKEY] = random_bits(random) & 0x18; break;
    case 4: cpu->reg[REG_FRAMELIMIT] = ARENA_DATA + random_below(random, ARENA_DATA_BYTES); break;
    default: cpu->reg[REG_RESERVATION] = cpu->reg[last->reg[1] % 32] | 1; break; // where a locked store has its Rs
    }
}
