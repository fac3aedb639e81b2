// The ways from node to node.
#pragma once

#include "sim/timing/nodes.h"

const Way *routes_way(void *context, unsigned branch, uint32_t target); // as in a Hook

// Charges the sites with the ways that fast code has taken.
void routes_settle(Nodes *nodes);

// Before the nodes are reset.
void routes_forget(Nodes *nodes);
