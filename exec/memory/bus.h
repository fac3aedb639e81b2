// Devices. Their pages allow no access, which keeps them out of the soft TLB, and the slow path asks the bus about a
// load or store that memory has refused.
#pragma once

#include "exec/memory/pages.h"

// Addresses are physical.
typedef struct Bus {
    bool (*serves)(void *context, uint32_t address, unsigned size, Access access); // has no effect
    // Comes only once nothing but a device can make the packet fault, which it does by returning false.
    bool (*transfer)(void *context, uint32_t address, void *bytes, unsigned size, Access access);
    void *context;
} Bus;

void memory_attach_bus(Memory *memory, const Bus *bus);
const Bus *memory_bus(const Memory *memory); // or NULL
