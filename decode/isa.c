#include "decode/isa.h"

#include <string.h>

typedef struct Candidate {
    uint32_t mask, match;
    uint16_t opcode;
} Candidate;

#include "gen/rows.inc"

const char *isa_tag(Opcode opcode) { return names + name_offsets[opcode]; }

const char *isa_syntax(Opcode opcode) { return strchr(isa_tag(opcode), '\0') + 1; }

static const Row *match(unsigned bucket, uint32_t bits, bool extended, Arch arch) {
    const Row *second_best = NULL;
    for (unsigned i = bucket_starts[bucket]; i < bucket_starts[bucket + 1]; i++) {
        if ((bits & candidates[i].mask) != candidates[i].match) continue;
        const Row *row = &isa_rows[candidates[i].opcode];
        bool fits_extender = extended ? row->flags & ROW_EXTENDABLE : !(row->flags & ROW_MUST_EXTEND);
        if (fits_extender && arch >= row->since && arch <= row->until) return row;
        if (!second_best || row->since < ARCH_V79) second_best = row; // a report names the first core that has it
    }
    return second_best;
}

const Row *isa_match_word(uint32_t word, bool extended, Arch arch) {
    return match(word >> WORD_BUCKET_SHIFT, word, extended, arch);
}

const Row *isa_match_half(DuplexGroup group, uint32_t bits) {
    return match(WORD_BUCKETS + group * HALF_BUCKETS + (bits >> HALF_BUCKET_SHIFT), bits, false, ARCH_LATEST);
}
