// Why a packet has stalled, in words.
#pragma once

#include "sim/timing/costs.h"
#include "sim/core/symbolizer.h"

// "v3, from the vmpy at fir.c:14"
Place describe_wait(const Machine *machine, Wait wait);

// "waits 2 cycles for v3, from the vmpy at fir.c:14", or "loses 20 cycles to scalar accesses that miss". Only a stall
// for a result needs `wait`.
Place describe_stall(const Machine *machine, Cost stall, double cycles, Wait wait);
