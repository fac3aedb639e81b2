// Words to packets.
#pragma once

#include "decode/isa.h"

enum {
    PACKET_MAX_WORDS = 4,
    PACKET_MAX_INSNS = 10, // before the rules are checked: four compounds with their jumps, and two loop ends
};

typedef struct Insn {
    const Row *row;
    uint32_t imm[MAX_IMMS]; // scaled or extended; a PC-relative one is absolute
    uint8_t reg[MAX_REGS];  // a new-value operand names its producer's register
    uint8_t word;           // index of its word in the packet
    uint8_t slot;
    uint8_t producer; // of its new-value operand, as an index into Packet.insns
    bool extended;
    bool hidden; // added by the decoder: the jump of the compound before it, or the end of a loop
} Insn;

static inline Opcode insn_opcode(const Insn *insn) { return (Opcode)(insn->row - isa_rows); }
static inline bool insn_is(const Insn *insn, uint64_t any_flag) { return insn->row->flags & any_flag; }
static inline bool insn_reads(const Insn *insn, unsigned index) { return insn->row->reads >> index & 1; }
static inline bool insn_writes(const Insn *insn, unsigned index) { return insn->row->writes >> index & 1; }
static inline bool insn_reads_new(const Insn *insn, unsigned index) { return insn->row->news >> index & 1; }

// Whether its result in this register outlasts the packet. A .tmp load's vector does not, but its pointer does.
static inline bool insn_commits(const Insn *insn, unsigned reg) {
    return !reg_is_vector(reg) || (!insn_is(insn, ROW_TMP) && reg != REG_VTMP);
}

// Whether a result of this instruction in `reg` resets that register's extension bits, as all but qfloat's do.
static inline bool insn_clears_extension(const Insn *insn, Arch arch, unsigned reg) {
    if (!has_extension(arch, reg)) return false;
    FOR_EACH_BIT(i, insn->row->writes)
        if (insn->reg[i] == extension_of(reg)) return false;
    return true;
}

// Why words are not a packet. packet_error_text says it in words.
typedef enum PacketError {
    PACKET_OK,
    PACKET_TRUNCATED, // it goes on past the words given
    PACKET_TOO_LONG,
    PACKET_UNKNOWN_OPCODE,
    PACKET_RESERVED_DUPLEX,
    PACKET_STRAY_EXTENDER,
    PACKET_NO_PRODUCER,
    PACKET_WRONG_CORE,
    PACKET_DOUBLE_WRITE,
    PACKET_ODD_PAIR,
    PACKET_REVERSED_PAIR,
    PACKET_RESERVED_REGISTER,
    PACKET_LATER_REGISTER,
    PACKET_NO_SLOT,
    PACKET_SLOT1_NOT_ALU,
    PACKET_SLOT1_TAKEN,
    PACKET_SLOT1_STORE,
    PACKET_STORE_BEFORE_LOAD,
    PACKET_TWO_VECTOR_LOADS,
    PACKET_NOT_ALONE,
    PACKET_NOT_WITH_ALU,
    PACKET_HISTOGRAM,
    PACKET_BRANCH_AT_LOOP_END,
    PACKET_TWO_BRANCHES,
    PACKET_THREE_BRANCHES,
    PACKET_LATE_PREDICATE,
    PACKET_PRODUCER_GUARD,
    PACKET_FLOAT_PRODUCER,
    PACKET_TMP_ACCUMULATED,
    PACKET_NO_HVX_UNIT,
    PACKET_NOT_SIMULATED, // it may well be valid
} PacketError;

typedef struct Packet {
    uint32_t address;
    uint32_t words[PACKET_MAX_WORDS];
    uint8_t word_count;
    uint8_t insn_count;    // entries of insns, in encoding order; extenders are folded into what they extend
    uint8_t encoded_count; // those that are not hidden: what counters call instructions
    uint8_t hvx_count;
    uint8_t arch; // for which it was decoded
    bool ends_loop[2];
    bool store_first; // :mem_noshuf: the load in slot 0 sees the store in slot 1
    bool any_control; // it may name the control registers that its core lacks
    uint64_t flags;   // the union of its rows' flags
    PacketError error;
    int8_t guilty; // with an error, the index in insns of the instruction at fault, or -1
    Insn insns[PACKET_MAX_INSNS];
} Packet;

#define FOR_EACH_INSN(insn, packet) \
    for (__auto_type insn = &(packet)->insns[0]; (insn) < (packet)->insns + (packet)->insn_count; (insn)++)

static inline uint32_t packet_next_address(const Packet *packet) { return packet->address + 4 * packet->word_count; }

// Whether this word's parse bits make it the last of its packet.
static inline bool word_ends_packet(uint32_t word) { return (word >> 14 & 3) == 0 || (word >> 14 & 3) == 3; }

// A constant extender is a word of class 0 that is not a duplex. It holds the upper 26 bits of an operand.
static inline bool word_is_extender(uint32_t word) { return word >> 28 == 0 && (word >> 14 & 3) != 0; }
static inline uint32_t extender_bits(uint32_t word) { return (word >> 16 << 14 | (word & 0x3fff)) << 6; }

// Decodes the packet at the start of `words` and checks it against the rules of `arch`. After an error, the packet
// holds what could be decoded.
PacketError packet_decode(Packet *packet, const uint32_t *words, unsigned available, uint32_t address, Arch arch);

// The second half of packet_decode: which instructions may share a packet. It also gives each its slot.
PacketError packet_check(Packet *packet, Arch arch);

const char *packet_error_text(PacketError error);
