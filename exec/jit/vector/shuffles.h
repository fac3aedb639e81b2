// Chooses host instructions for a shuffle.
#pragma once

#include "exec/jit/vector/dag.h"

// Roughly how many it takes.
unsigned shuffle_cost(Dag *dag, const Source *sources);

Part lower_shuffle(Dag *dag, const Source *sources);
