// The generated instruction table.
#pragma once

#include "gen/opcodes.h"
#include "decode/row.h"

extern const Row isa_rows[OPCODE_COUNT];

const char *isa_tag(Opcode opcode);

// LLVM's syntax with "%n" in the place of operand n. An immediate's "#" is part of the operand.
const char *isa_syntax(Opcode opcode);

// The row that a word or a duplex's half encodes, or NULL. Where two rows share an encoding, the extender or the core
// decides.
const Row *isa_match_word(uint32_t word, bool extended, Arch arch);
const Row *isa_match_half(DuplexGroup group, uint32_t bits);

static inline bool row_uses_z(const Row *row) { return row->unit == UNIT_CVI_ZW || row->unit == UNIT_CVI_4SLOT_MPY; }
