// Finding the packet that holds an address.
#pragma once

#include "exec/cpu/cpu.h"

// Only parse bits tell packets apart, so this goes back to the end of the previous one, but not before `lowest`.
uint32_t packet_start(const Cpu *cpu, uint32_t address, uint32_t lowest);
