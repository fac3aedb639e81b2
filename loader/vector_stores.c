// One instruction stores a vector of the machine's length. A vector of twice that takes two, with no branch between
// them, and a vector of half that takes a masked store.
#include "loader/vector_stores.h"

#include "decode/packet.h"

enum { MAX_STORES = 64 };

// The packets since the last branch.
typedef struct Run {
    uint32_t known; // bit n: register n holds values[n]
    uint32_t values[32];
    bool has_other_store; // of a vector, to an address that is not known
    unsigned count;
    uint32_t stores[MAX_STORES]; // their addresses, if vectors have 64 bytes
} Run;

static void follow(Run *run, const Packet *packet) {
    FOR_EACH_INSN(insn, packet) {
        if (!insn_is(insn, ROW_HVX) || !insn_is(insn, ROW_STORE)) continue;
        bool plain = insn_opcode(insn) == OP_V6_vS32b_ai || insn_opcode(insn) == OP_V6_vS32b_new_ai;
        unsigned base = plain ? insn->reg[__builtin_ctz(insn->row->addressing)] : 0;
        if (plain && run->known >> base & 1 && run->count < MAX_STORES)
            run->stores[run->count++] = run->values[base] + 64 * insn->imm[0];
        else
            run->has_other_store = true;
    }
    FOR_EACH_INSN(insn, packet) {
        bool constant = insn_opcode(insn) == OP_A2_tfrsi || insn_opcode(insn) == OP_SA1_seti;
        FOR_EACH_BIT(place, insn->row->writes) {
            unsigned reg = insn->reg[place];
            if (!reg_is_general(reg)) continue;
            run->known = constant ? run->known | 1U << reg : run->known & ~(1U << reg);
            run->values[reg] = insn->imm[0];
        }
    }
}

static bool stores_to(const Run *run, uint32_t address) {
    for (unsigned i = 0; i < run->count; i++)
        if (run->stores[i] == address) return true;
    return false;
}

static unsigned lengths_in_run(const Run *run, const struct VolatileVector *variable) {
    unsigned lengths = 0;
    for (unsigned i = 0; i < run->count; i++) {
        uint32_t offset = run->stores[i] - variable->address;
        if (offset >= variable->size) continue;
        if (variable->vector_size == 64)
            lengths |= 64;
        else if (!run->has_other_store && !stores_to(run, variable->address + (offset ^ 64)))
            lengths |= 128;
    }
    return lengths;
}

unsigned lengths_in_stores(const uint32_t *code, size_t words, const VolatileVectors *variables) {
    unsigned lengths = 0;
    Run run = {0};
    Packet packet;
    for (size_t at = 0; variables->count && at < words;) {
        unsigned available = words - at < PACKET_MAX_WORDS ? words - at : PACKET_MAX_WORDS;
        bool valid = packet_decode(&packet, code + at, available, 0, ARCH_LATEST) == PACKET_OK;
        at += valid ? packet.word_count : 1;
        if (valid) follow(&run, &packet);
        if (valid && !(packet.flags & ROW_BRANCH)) continue;
        for (unsigned i = 0; valid && i < variables->count; i++) lengths |= lengths_in_run(&run, &variables->list[i]);
        run = (Run){0};
    }
    return lengths;
}
