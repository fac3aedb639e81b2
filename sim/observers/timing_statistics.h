// The timing model's part of the statistics.
#pragma once

#include "sim/timing/costs.h"

#include <stdio.h>

static inline double ratio(uint64_t part, uint64_t whole) { return whole ? (double)part / (double)whole : 0; }

// `cycles` are the core's, and the costs are those of all its threads.
void timing_write_summary(uint64_t cycles, const Costs *costs, uint64_t packets, FILE *out);
void timing_write_json(uint64_t cycles, const Costs *costs, FILE *out); // as more members of an object
