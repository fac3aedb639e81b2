// Packets as text, and what they changed.
#pragma once

#include "debugger/control/control.h"
#include "debugger/values/format.h"

// On one line. Gives the address of the next packet, or 0 after saying that there is nothing to read.
uint32_t print_packet_at(const Style *style, uint32_t address);

void print_stalls(const Style *style, const PacketTiming *timing); // a line for each

// A line for each instruction, with its changes beside it. The style's thread has just run the packet. Of a
// vector that holds the watched value, unless that is NULL, only those lanes are shown.
void print_step(const Style *style, const PastPacket *step, const Value *watched);
