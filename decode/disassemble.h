// Packets to text, in LLVM's syntax.
#pragma once

#include "decode/packet.h"
#include "decode/registers.h"

#include <stddef.h>

enum { INSN_TEXT_BYTES = 160, PACKET_TEXT_BYTES = 1024 };

// Lets the caller put a name such as "fir+0x28" in the place of a branch target. `name` returns false if it has none.
typedef struct TargetNamer {
    bool (*name)(void *context, uint32_t address, char *text, size_t size);
    void *context;
} TargetNamer;

typedef struct TextSpan {
    uint8_t column, length;
} TextSpan;

typedef struct InsnText {
    char text[INSN_TEXT_BYTES];
    TextSpan operands[MAX_OPERANDS]; // where each of Row.operands first appears; of length 0 for an implicit one
} InsnText;

typedef struct PacketText {
    char text[PACKET_TEXT_BYTES];
} PacketText;

// A hidden instruction has no text in a listing, so callers skip it: a compound's text includes its jump.
// `namer` may be NULL, here and below.
InsnText disassemble_insn(const Insn *insn, const TargetNamer *namer);

// The same exactly as llvm-objdump has it, which is with small immediates in hexadecimal too.
InsnText disassemble_insn_for_listing(const Insn *insn);

// For a half of a duplex whose other half is no instruction: "<unknown half 0x1e28>". Otherwise "".
// That half comes first if this one's slot is 0.
InsnText disassemble_unknown_half(const Packet *packet, const Insn *insn);

// One line, without the extenders: "{ r0 = #1; r3 = memw(r2++#4) }:endloop0". An invalid packet shows what was decoded.
PacketText disassemble_packet(const Packet *packet, const TargetNamer *namer);

// What follows the closing brace: "", ":endloop0", ":endloop1" or ":endloop01", then any ":mem_noshuf".
const char *disassemble_suffix(const Packet *packet);
