#include "exec/memory/bus.h"

#include "exec/memory/private.h"

void memory_attach_bus(Memory *memory, const Bus *bus) { memory->bus = bus; }
const Bus *memory_bus(const Memory *memory) { return memory->bus; }
