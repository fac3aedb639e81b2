// The checker's ops in line. Nothing here decides a finding: when a filter does not pass, the interpreter takes over.
#pragma once

#include "exec/jit/vector/stretch.h"

static inline bool is_checkers(Origin origin) {
    return origin.opcode >= ORIGIN_SERVE && origin.opcode <= ORIGIN_INSPECT;
}

// Otherwise its handler must be called.
bool inspects_in_line(const Target *target, const Op *op, Origin origin);
void add_inspection_to_call(Call *call, const Op *op, Origin origin);

void build_inspection(StretchBuilder *stretch, const Op *op, Origin origin, bool in_packet);
