// DWARF's line tables, a sequence at a time. libdw sorts all of a unit's rows by address, which shuffles together those
// of the functions that the linker has dropped, and those of any code at address 0. So the programs are run here.
#pragma once

#include "loader/debug_info.h"
#include "loader/source_line.h"

// The rows of one stretch of code, whose addresses lack the bias. The last only marks the end.
typedef struct Sequence {
    Dwarf_Off unit;
    const SourceLine *rows;
    size_t count;
} Sequence;

// What linkers write for the address of code that they have dropped. Only 0 may be a true address too.
static inline bool is_tombstone(Dwarf_Addr address) { return address == 0 || address >= UINT32_MAX - 1; }

static inline uint32_t sequence_size(const Sequence *sequence) {
    return sequence->rows[sequence->count - 1].address - sequence->rows->address;
}

// The visitor gives false if the host is out of memory, which is noted as the image's omission.
typedef bool SequenceVisitor(void *context, const Sequence *sequence);
void visit_sequences(Image *image, SequenceVisitor *visit, void *context);
