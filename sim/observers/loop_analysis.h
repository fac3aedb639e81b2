// What a loop's packets use of the core, why they stall, and what bounds the loop.
#pragma once

#include "sim/observers/loops.h"
#include "sim/core/symbolizer.h"
#include "decode/hvx_units.h"

enum { SLOT_COUNT = 4 };

// What is in a slot. Each is its letter in a listing.
typedef enum SlotUse {
    USE_NONE = '.',
    USE_SCALAR = 'A',
    USE_LOAD = 'L',
    USE_STORE = 'S',
    USE_BRANCH = 'J',
    USE_VECTOR = 'V',
} SlotUse;

typedef struct PacketUse {
    Packet packet;
    const Site *site;
    const Insn *slots[SLOT_COUNT]; // or NULL
    uint8_t units;                 // of HVX, in one way of sharing them
} PacketUse;

void find_packet_use(PacketUse *use, const Counts *counts, const PacketProfile *profile);
SlotUse slot_use(const Insn *insn);

// Each stall of a packet that adds a noticeable part of a cycle to a pass.
typedef void StallVisitor(void *context, Cost stall, double cycles, const char *words);
void visit_stalls(const Counts *counts, const Loop *loop, const Site *site, StallVisitor *visit, void *context);

// Whole sentences. The second has one on each line.
Place describe_loop(const HotLoops *hot, const Loop *loop);
Place describe_bound(const Counts *counts, const Loop *loop);
