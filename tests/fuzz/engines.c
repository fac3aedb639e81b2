// Any code must run on the fast engines as on the reference. There is no operating system, so a trap only stops it.
// The input is a gene for each packet, after one that chooses the core, the vector length and the first state.
#include "tests/unit/lockstep.h"

#include <string.h>

typedef struct Gene {
    uint32_t bits; // a seed, or a raw word
    uint16_t row;
    uint8_t kind, loop_ends;
} Gene;

enum { RAW_WORD, PATCH, ANY_ROW, STEADY_ROW, VECTOR_ROW, PERMUTE_ROW, KINDS = 8 }; // the other kinds name their row
enum { CHANGE = 25, TARGET, WORD };                                                // the registers of a PATCH

static void append_words(const CaseMaker *maker, Sequence *sequence, const uint32_t *words, unsigned count) {
    uint32_t address = sequence_end(sequence);
    packet_decode(&sequence->packets[sequence->count++], words, count, address, maker->arch);
}

static uint32_t lone_word(CaseMaker *maker) {
    Packet packet;
    for (;;) {
        PacketRequest request = {
            .row = random_row(&maker->random, maker->arch), .is_hurried = true, .arch = maker->arch};
        if (random_packet(&maker->random, &request, &packet) && packet.word_count == 1) return packet.words[0];
    }
}

// Each time it runs, it puts the other of two instructions somewhere in the sequence.
static void append_patch(CaseMaker *maker, Sequence *sequence, Gene gene, Cpu *state) {
    const uint32_t words[] = {0xf1604000 | WORD << 16 | CHANGE << 8 | WORD,           // r27 = xor(r27,r25)
                              0xa180c000 | TARGET << 16 | WORD << 8 | gene.row % 16}; // memw(r26+#n) = r27
    sequence->pointers &= ~(7u << CHANGE);
    state->reg[TARGET] = sequence->start;
    state->reg[WORD] = lone_word(maker);
    state->reg[CHANGE] = state->reg[WORD] ^ lone_word(maker);
    append_words(maker, sequence, words, COUNT_OF(words));
}

static void express(CaseMaker *maker, Sequence *sequence, Gene gene, Cpu *state) {
    unsigned kind = gene.kind % KINDS;
    Opcode row = gene.row % OPCODE_COUNT;
    maker->random.state = gene.bits;
    if (kind == STEADY_ROW) row = steady_row(maker);
    if (kind == VECTOR_ROW || kind == PERMUTE_ROW) row = vector_row(maker, kind == PERMUTE_ROW);
    if (kind == ANY_ROW || !row_is_available(row, maker->arch)) row = random_row(&maker->random, maker->arch);
    if (kind == RAW_WORD)
        append_words(maker, sequence, &gene.bits, 1);
    else if (kind == PATCH)
        append_patch(maker, sequence, gene, state);
    else
        append_packet(maker, sequence, row, gene.loop_ends < 64 ? gene.loop_ends % 4 : 0);
}

// Raw words keep their own targets.
static void aim_all(CaseMaker *maker, Sequence *sequence, const Gene *genes) {
    uint32_t targets[MAX_SEQUENCE];
    for (unsigned i = 0; i < sequence->count; i++) targets[i] = sequence->packets[i].address;
    for (unsigned i = 0; i < sequence->count; i++)
        if (i + 1 == sequence->count || genes[i].kind % KINDS != RAW_WORD)
            aim_branches(&maker->random, &sequence->packets[i], maker->arch, targets,
                         i + 1 == sequence->count ? 1 : sequence->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Lockstep lockstep;
    Gene genes[MAX_SEQUENCE] = {0}, *first = genes;
    if (size < 2 * sizeof(Gene) || size > sizeof genes) return -1;
    memcpy(genes, data, size);
    CaseMaker *maker = &lockstep.maker;
    lockstep_init(&lockstep, first->bits);
    bool patches = false;
    lockstep_add_level(&lockstep, first->loop_ends % (host_best_level() + 1));
    if (first->kind >= 192) lockstep_add_timing(&lockstep);

    Sequence sequence;
    Cpu state;
    uint32_t start = ARENA_CODE + PAGE_BYTES - 4 * (first->row % 256); // it may cross into the next page
    begin_sequence(maker, &sequence, start, first->kind & 1, &state);
    for (size_t i = 1; i < size / sizeof(Gene); i++) {
        express(maker, &sequence, genes[i], &state);
        patches |= genes[i].kind % KINDS == PATCH;
    }
    maker->random.state = first->bits;
    append_packet(maker, &sequence, first->kind & 2 ? OP_J2_jump : OP_A2_nop, first->kind & 2 ? 0 : 1);
    aim_all(maker, &sequence, genes + 1);
    if (first->kind & 4 && sequence.packets[0].insn_count) unsettle(&maker->random, &state, &sequence.packets[0]);

    set_code(&lockstep, start, SEQUENCE_BYTES, sequence.packets, sequence.count);
    if (patches) protect_pages(&lockstep, ARENA_CODE, 2 * PAGE_BYTES, ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE);
    if (patches) sequence.runs = 2; // each iteration is compiled anew
    set_state(&lockstep, &state);
    compare_sequence(&lockstep, &sequence, first->kind & 8);
    lockstep_destroy(&lockstep);
    return 0;
}
