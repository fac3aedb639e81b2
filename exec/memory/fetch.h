// Reads packets from guest memory.
#pragma once

#include "exec/cpu/cpu.h"
#include "decode/packet.h"

// Fetches and decodes the packet at `address` as the thread would. On failure it says why in *event; with
// CAUSE_INVALID_PACKET or CAUSE_DOUBLE_WRITE, the packet holds what could be decoded.
bool cpu_fetch(const Cpu *cpu, uint32_t address, Packet *packet, Event *event);
