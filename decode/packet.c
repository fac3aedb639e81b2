#include "decode/packet.h"

#include <stddef.h>
#include <string.h>

enum { PARSE_DUPLEX = 0, PARSE_LOOP_END = 2, HALF_MASK = 0x1fff, UNEXTENDED_BITS = 0x3f };

static unsigned parse_bits(uint32_t word) { return word >> 14 & 3; }

// Packs the bits that `field` selects, a run at a time.
static uint32_t gather(uint32_t word, uint32_t field) {
    uint32_t value = 0;
    for (unsigned filled = 0; field;) {
        unsigned low = (unsigned)__builtin_ctz(field), width = (unsigned)__builtin_ctz(~(field >> low));
        value |= (word >> low & ((1U << width) - 1)) << filled;
        field &= field + (1U << low);
        filled += width;
    }
    return value;
}

static uint32_t immediate(const Packet *packet, const Operand *operand, uint32_t raw, const uint32_t *extender) {
    uint32_t value = raw << operand->shift;
    if (extender && operand->extendable) {
        value = *extender | (raw & UNEXTENDED_BITS);
    } else if (operand->kind == OPERAND_SIGNED || operand->kind == OPERAND_RELATIVE) {
        uint32_t sign = 1U << (__builtin_popcount(operand->field) + operand->shift - 1);
        value = (value ^ sign) - sign;
    }
    switch (operand->kind) {
    case OPERAND_RELATIVE: return packet->address + (value & ~3U);
    case OPERAND_PC: return packet->address;
    case OPERAND_NEXT_PC: return packet_next_address(packet);
    default: return value;
    }
}

// The first result in the syntax, unless it is a pointer that an access updates.
static const Operand *main_result(const Insn *insn) {
    for (unsigned i = 0; i < insn->row->operand_count && !insn_is(insn, ROW_STORE); i++) {
        const Operand *operand = &insn->row->operands[i];
        bool named = operand->field || operand->base == REG_VTMP;
        bool is_pointer = insn->row->addressing >> operand->index & 1;
        if (named && !is_pointer && !operand_is_immediate(operand) && insn_writes(insn, operand->index)) return operand;
    }
    return NULL;
}

static bool find_producer(Packet *packet, Insn *consumer, const Operand *operand, uint32_t field) {
    bool vector = operand->kind == OPERAND_NEW_VECTOR;
    unsigned distance = field >> 1, odd = field & 1;
    const Insn *producer = consumer;
    if (distance == 0) return false;
    while (distance) {
        if (producer-- == packet->insns) return false;
        distance -= !producer->hidden && (!vector || insn_is(producer, ROW_HVX));
    }
    const Operand *result = main_result(producer);
    if (!result || operand_is_quad(result)) return false;
    unsigned index = result->index;
    bool two_vectors = vector && producer->row->writes == 3 && producer->reg[1] >= REG_V0 && producer->reg[1] < REG_Q0;
    if (vector && result->pair)
        index += odd;
    else if (two_vectors)
        index = !odd; // vshuff(Vy,Vx,Rt) has two results
    else if (odd || result->pair)
        return false;
    unsigned reg = producer->reg[index];
    consumer->reg[operand->index] = (uint8_t)reg;
    consumer->producer = (uint8_t)(producer - packet->insns);
    return vector ? (reg >= REG_V0 && reg < REG_Q0) || reg == REG_VTMP : reg_is_general(reg);
}

static PacketError add_insn(Packet *packet, const Row *row, uint32_t bits, unsigned word, const uint32_t *extender) {
    if (!row) return PACKET_UNKNOWN_OPCODE;
    Insn *insn = &packet->insns[packet->insn_count++];
    PacketError error = extender && !(row->flags & ROW_EXTENDABLE) ? PACKET_STRAY_EXTENDER : PACKET_OK;
    *insn = (Insn){.row = row, .word = (uint8_t)word, .extended = extender && !error};
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++) {
        uint32_t raw = gather(bits, operand->field);
        if (operand_is_immediate(operand)) {
            insn->imm[operand->index] = immediate(packet, operand, raw, extender);
        } else if (operand->kind == OPERAND_NEW_SCALAR || operand->kind == OPERAND_NEW_VECTOR) {
            if (!find_producer(packet, insn, operand, raw)) error = PACKET_NO_PRODUCER;
        } else {
            if (operand->kind == OPERAND_COMPACT) raw <<= operand->pair, raw += raw & 8;
            insn->reg[operand->index] = (uint8_t)(operand->base + (raw << operand->shift));
            if (operand->pair) insn->reg[operand->index + 1] = insn->reg[operand->index] ^ 1;
        }
    }
    packet->flags |= row->flags;
    if (error) packet->guilty = (int8_t)(insn - packet->insns);
    return error;
}

static Insn *add_hidden(Packet *packet, Opcode opcode, unsigned word) {
    add_insn(packet, &isa_rows[opcode], 0, word, NULL);
    Insn *insn = &packet->insns[packet->insn_count - 1];
    insn->hidden = true;
    return insn;
}

static void add_compound_jump(Packet *packet, const Insn *compound) {
    unsigned last = compound->reg[compound->row->reg_count - 1]; // a compare's predicate is its implicit operand
    Opcode opcode = !reg_is_predicate(last)          ? OP_J2_jump
                    : insn_is(compound, ROW_NEGATED) ? OP_J2_jumpfnew
                                                     : OP_J2_jumptnew;
    Insn *jump = add_hidden(packet, opcode, compound->word);
    jump->imm[0] = compound->imm[0];
    jump->reg[0] = (uint8_t)last;
}

static PacketError add_half(Packet *packet, const Row *row, uint32_t bits, unsigned word, const uint32_t *extender,
                            uint8_t slot) {
    PacketError error = add_insn(packet, row, bits, word, extender);
    if (row) packet->insns[packet->insn_count - 1].slot = slot;
    return error;
}

static PacketError add_duplex(Packet *packet, unsigned index, const uint32_t *extender) {
    enum { L1 = DUPLEX_L1, L2 = DUPLEX_L2, S1 = DUPLEX_S1, S2 = DUPLEX_S2, A = DUPLEX_A };
    static const uint8_t high[] = {L1, L1, L2, A, A, A, A, A, L1, L2, S1, S1, L1, L2, S2};
    static const uint8_t low[] = {L1, L2, L2, A, L1, L2, S1, S2, S1, S1, S1, S2, S2, S2, S2};
    uint32_t word = packet->words[index], high_half = word >> 16 & HALF_MASK, low_half = word & HALF_MASK;
    unsigned class = word >> 29 << 1 | (word >> 13 & 1);
    if (class >= sizeof high) return PACKET_RESERVED_DUPLEX;
    // Each half is decoded whatever the other is, so that a report can show both.
    PacketError error = add_half(packet, isa_match_half(high[class], high_half), high_half, index, extender, 1);
    PacketError low_error = add_half(packet, isa_match_half(low[class], low_half), low_half, index, NULL, 0);
    return error ?: low_error;
}

static PacketError add_words(Packet *packet, Arch arch) {
    uint32_t upper_bits;
    const uint32_t *extender = NULL;
    for (unsigned i = 0; i < packet->word_count; i++) {
        uint32_t word = packet->words[i];
        if (parse_bits(word) == PARSE_DUPLEX) return add_duplex(packet, i, extender);
        if (word_is_extender(word)) {
            if (extender) return PACKET_STRAY_EXTENDER;
            upper_bits = extender_bits(word);
            extender = &upper_bits;
            continue;
        }
        const Row *row = isa_match_word(word, extender, arch);
        PacketError error = add_insn(packet, row, word, i, extender);
        if (error) return error;
        if (row->flags & ROW_COMPOUND) add_compound_jump(packet, &packet->insns[packet->insn_count - 1]);
        extender = NULL;
    }
    return extender ? PACKET_STRAY_EXTENDER : PACKET_OK;
}

static PacketError take_words(Packet *packet, const uint32_t *words, unsigned available) {
    while (packet->word_count < PACKET_MAX_WORDS) {
        if (packet->word_count == available) return PACKET_TRUNCATED;
        uint32_t word = words[packet->word_count];
        if (packet->word_count < 2) packet->ends_loop[packet->word_count] = parse_bits(word) == PARSE_LOOP_END;
        packet->words[packet->word_count++] = word;
        if (word_ends_packet(word)) return PACKET_OK;
    }
    return PACKET_TOO_LONG;
}

// Points VTMP operands at the register that the packet's .tmp load names.
static PacketError resolve_vtmp(Packet *packet) {
    Insn *end = packet->insns + packet->insn_count, *load = packet->insns;
    while (load < end && !insn_is(load, ROW_TMP)) load++;
    for (Insn *insn = packet->insns; insn < end; insn++) {
        uint8_t *operand = memchr(insn->reg, REG_VTMP, insn->row->reg_count);
        if (!operand || !insn_reads(insn, (unsigned)(operand - insn->reg))) continue;
        if (load == end) {
            packet->guilty = (int8_t)(insn - packet->insns);
            return PACKET_NO_PRODUCER;
        }
        *operand = load->reg[main_result(load)->index];
    }
    return PACKET_OK;
}

static PacketError decode(Packet *packet, const uint32_t *words, unsigned available, Arch arch) {
    PacketError error = take_words(packet, words, available);
    if (error == PACKET_TRUNCATED) return error;
    PacketError word_error = add_words(packet, arch);
    if (error || word_error) return error ? error : word_error;
    FOR_EACH_INSN(insn, packet) {
        packet->encoded_count += !insn->hidden;
        packet->hvx_count += insn_is(insn, ROW_HVX);
    }
    if (packet->ends_loop[0]) add_hidden(packet, OP_endloop0, 0);
    if (packet->ends_loop[1]) add_hidden(packet, OP_endloop1, 1);
    if (packet->flags & ROW_ALL_VECTORS) error = resolve_vtmp(packet);
    return error ? error : packet_check(packet, arch);
}

PacketError packet_decode(Packet *packet, const uint32_t *words, unsigned available, uint32_t address, Arch arch) {
    memset(packet, 0, offsetof(Packet, insns));
    packet->address = address;
    packet->arch = arch;
    packet->guilty = -1;
    packet->error = decode(packet, words, available, arch);
    // Too little is known of an instruction that we do not run to judge what the others take from it.
    if (packet->error == PACKET_NO_PRODUCER && packet->flags & ROW_UNIMPLEMENTED)
        packet->error = packet_check(packet, arch);
    return packet->error;
}
