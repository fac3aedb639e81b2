// A stop is a packet at its place in a block, where fast code may have to call the model.
#pragma once

#include "sim/timing/nodes.h"

// As in a Hook.
const Watch *stops_watch(void *context, const void *space, const Cpu *cpu, const Packet *packet, unsigned index);

// Charges the sites with the bank conflicts that fast code has counted.
void stops_settle(Nodes *nodes);
