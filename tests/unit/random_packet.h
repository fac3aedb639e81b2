// Random valid packets, drawn from the instruction table.
#pragma once

#include "tests/unit/random.h"
#include "decode/packet.h"

typedef struct PacketRequest {
    Opcode row;          // the packet holds this row
    unsigned companions; // and up to this many others, beside those that it needs
    unsigned loop_ends;  // bit n: it ends loop n
    bool is_hurried;     // it had rather ask for another row than wait
    uint32_t address;
    Arch arch;
    uint32_t data, data_bytes; // where extended addresses mostly point
} PacketRequest;

// Whether the row has an encoding that the core decodes and that we can run.
bool row_is_available(Opcode row, Arch arch);

// Any available row that user mode may run, with the rarer kinds as likely as the common ones.
Opcode random_row(Random *random, Arch arch);

// Returns false if many tries gave nothing valid, as when a branch is asked to end a loop.
bool random_packet(Random *random, const PacketRequest *request, Packet *packet);

// Points each PC-relative operand at one of the targets, which must be within 256 bytes.
void aim_branches(Random *random, Packet *packet, Arch arch, const uint32_t *targets, unsigned target_count);
