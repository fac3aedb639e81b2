// Transfers to and from usr and p3:0, which a Cpu keeps in pieces, are planned as hidden rows that name the pieces.
#pragma once

#include "decode/packet.h"

// False unless `insn` is such a transfer, and the rest of its packet leaves its order free.
bool find_pseudo_op(const Packet *packet, const Insn *insn, Insn *pseudo_op);
