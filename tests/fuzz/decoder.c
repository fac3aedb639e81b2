// Any words, on any core, must decode to a packet that agrees with its bits, with its text and with itself.
#include "tests/fuzz/require.h"
#include "decode/cores.h"
#include "decode/disassemble.h"

#include <string.h>

typedef struct Input {
    uint32_t words[PACKET_MAX_WORDS];
    uint16_t rows[PACKET_MAX_WORDS]; // most values force the word to encode some row
    uint32_t address;
    uint16_t core, missing_words;
} Input;

enum { DISTANCE = 0x1230 };

static Arch core_number(unsigned number) { return cores[number % CORE_COUNT].arch; }

static bool is_in_duplex(const Packet *packet, const Insn *insn) { return !(packet->words[insn->word] >> 14 & 3); }

// The value that an operand's field must have held. New values are left out.
static uint32_t field_for(const Packet *packet, const Insn *insn, const Operand *operand) {
    if (!operand_is_immediate(operand)) {
        unsigned number = insn->reg[operand->index] - operand->base;
        return operand->kind == OPERAND_COMPACT ? (number < 16 ? number : number - 8) >> operand->pair
                                                : number >> operand->shift;
    }
    uint32_t value = insn->imm[operand->index] - (operand->kind == OPERAND_RELATIVE ? packet->address : 0);
    return value >> operand->shift;
}

static void check_encoding(const Packet *packet, const Insn *insn) {
    const Row *row = insn->row;
    bool high_half = is_in_duplex(packet, insn) && (insn == packet->insns || insn[-1].word != insn->word);
    uint32_t word = packet->words[insn->word] >> (high_half ? 16 : 0);
    REQUIRE((word & row->mask) == row->match);
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++) {
        if (operand->kind == OPERAND_NEW_SCALAR || operand->kind == OPERAND_NEW_VECTOR) {
            const Insn *producer = &packet->insns[insn->producer];
            REQUIRE(producer < insn && memchr(producer->reg, insn->reg[operand->index], producer->row->reg_count));
            continue;
        }
        uint32_t value = field_for(packet, insn, operand);
        if (insn->extended && operand->extendable) {
            REQUIRE((value << operand->shift & ~63u) == extender_bits(packet->words[insn->word - 1]));
            continue;
        }
        for (uint32_t field = operand->field; field; field &= field - 1, value >>= 1)
            REQUIRE(!(word & field & -field) == !(value & 1));
    }
}

static void check_rules(const Packet *packet) {
    uint32_t written = 0; // general registers, by instructions that always run
    unsigned slot = 4, count = 0;
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        if (insn->hidden) continue;
        REQUIRE(insn->slot < slot);
        slot = insn->slot;
        count++;
        check_encoding(packet, insn);
        for (unsigned i = 0; i < insn->row->reg_count && !insn_is(insn, ROW_GUARDED | ROW_CALL); i++) {
            if (!insn_writes(insn, i) || !reg_is_general(insn->reg[i])) continue;
            REQUIRE(!(written >> insn->reg[i] & 1));
            written |= 1u << insn->reg[i];
        }
    }
    REQUIRE(count == packet->encoded_count && word_ends_packet(packet->words[packet->word_count - 1]));
}

// The text is whole, and each operand's part of it reads back as that operand.
static void check_text(const Insn *insn, InsnText text) {
    REQUIRE(strlen(text.text) < sizeof text.text - 1 && !strchr(text.text, '%'));
    for (unsigned i = 0; i < insn->row->operand_count; i++) {
        const Operand *operand = &insn->row->operands[i];
        char part[INSN_TEXT_BYTES] = "";
        REQUIRE(text.operands[i].column + text.operands[i].length <= strlen(text.text));
        memcpy(part, text.text + text.operands[i].column, text.operands[i].length);
        if (!*part || operand->kind > OPERAND_RELATIVE) continue;
        if (operand_is_immediate(operand))
            REQUIRE((uint32_t)strtoll(part + strspn(part, "#"), NULL, 0) == insn->imm[operand->index]);
        else if (operand->pair)
            REQUIRE(operand->base + strtol(strchr(part, ':') + 1, NULL, 10) == insn->reg[operand->index]);
        else if (insn->reg[operand->index] != REG_VTMP)
            REQUIRE(register_by_name(part) == insn->reg[operand->index]);
    }
}

// Neither the words after a packet nor its address may change more than its PC-relative operands.
static void check_moved(const Packet *packet, Arch arch) {
    Packet moved;
    REQUIRE(packet_decode(&moved, packet->words, packet->word_count - 1, 0, arch) == PACKET_TRUNCATED);
    REQUIRE(packet_decode(&moved, packet->words, packet->word_count, packet->address + DISTANCE, arch) ==
            packet->error);
    REQUIRE(moved.insn_count == packet->insn_count && moved.guilty == packet->guilty);
    for (const Insn *insn = packet->insns, *same = moved.insns; insn < packet->insns + packet->insn_count;
         insn++, same++) {
        REQUIRE(same->row == insn->row && !memcmp(same->reg, insn->reg, sizeof insn->reg));
        for (unsigned i = 0; i < insn->row->operand_count; i++) {
            const Operand *operand = &insn->row->operands[i];
            bool moves = operand->kind == OPERAND_RELATIVE || operand->kind >= OPERAND_PC;
            if (operand_is_immediate(operand))
                REQUIRE(same->imm[operand->index] - insn->imm[operand->index] == (moves ? DISTANCE : 0));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Input input = {0};
    memcpy(&input, data, size < sizeof input ? size : sizeof input);
    for (unsigned i = 0; i < PACKET_MAX_WORDS; i++) {
        unsigned row = input.rows[i] % (OPCODE_COUNT * 5 / 4);
        if (row < OPCODE_COUNT) input.words[i] = (input.words[i] & ~isa_rows[row].mask) | isa_rows[row].match;
    }
    unsigned available = PACKET_MAX_WORDS - (input.missing_words <= PACKET_MAX_WORDS ? input.missing_words : 0);
    Arch arch = core_number(input.core);
    Packet packet;
    PacketError error = packet_decode(&packet, input.words, available, input.address & ~3u, arch);

    REQUIRE(packet.word_count <= available && packet.insn_count <= PACKET_MAX_INSNS);
    REQUIRE(packet.guilty < (error ? packet.insn_count : 0));
    REQUIRE(!error == !strcmp(packet_error_text(error), packet_error_text(PACKET_OK)));
    if (error != PACKET_TRUNCATED) check_moved(&packet, arch);
    if (!error) check_rules(&packet);
    PacketText whole = disassemble_packet(&packet, NULL);
    for (const Insn *insn = packet.insns; insn < packet.insns + packet.insn_count; insn++) {
        if (insn->hidden) continue;
        InsnText text = disassemble_insn(insn, NULL);
        REQUIRE(strstr(whole.text, text.text));
        check_text(insn, text);
        check_text(insn, disassemble_insn_for_listing(insn));
    }
    return 0;
}
