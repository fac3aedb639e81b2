// The HVX registers of code that a signal has interrupted. Stacks that were sized for the kernel's frame have no room
// for them, so they lie in an area of the address space that the guest cannot touch, and the frame holds a ticket.
#pragma once

#include "sim/linux/process.h"

// Saves the registers, and writes the ticket at that address. False if there is no memory.
bool vectors_save(Machine *machine, Cpu *cpu, uint32_t ticket_address);

// False if the ticket's registers are gone. A frame that the program has made up has no ticket, and changes nothing.
bool vectors_restore(Machine *machine, Cpu *cpu, uint32_t ticket_address);
