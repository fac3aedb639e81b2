// The L2VIC, which gathers 1024 lines into the core's interrupts. It is plain data.
#pragma once

#include "sim/devices/options.h"
#include "sim/devices/registers.h"
#include "exec/cpu/system.h"

enum { L2VIC_WORDS = L2VIC_LINES / 32, L2VIC_GROUPS = 4 };

// A line is a bit in each of the arrays, and four in one of `groups`.
typedef struct L2vic {
    uint32_t enabled[L2VIC_WORDS], edge[L2VIC_WORDS];
    uint32_t high[L2VIC_WORDS];    // the inputs
    uint32_t latched[L2VIC_WORDS]; // edges that have not been delivered
    uint32_t groups[4][L2VIC_WORDS];
    uint32_t requests; // bit n: word n has a line that is pending and enabled
    uint32_t serving;  // the bit of the core's interrupt that has been raised for `served`, or 0
    unsigned served;   // the line in service
} L2vic;

extern const DeviceRegister l2vic_registers[], fast_port_registers[];

// At the offsets of those lists. The line last delivered is kept in the core's VID registers.
uint32_t l2vic_read(const L2vic *vic, const System *system, uint32_t offset);
void l2vic_write(L2vic *vic, uint32_t offset, uint32_t value);
void l2vic_write_fast_port(L2vic *vic, uint32_t value);

void l2vic_set_line(L2vic *vic, unsigned line, bool high);

// Ends the service that the core has acknowledged, and delivers the next line.
void l2vic_update(L2vic *vic, System *system);

// Of those 32 lines.
uint32_t l2vic_pending(const L2vic *vic, unsigned word);

// The line last delivered through that group.
unsigned l2vic_vid(const System *system, unsigned group);

enum { FIRST_GROUP_INTERRUPT = 2 }; // from V65 on
