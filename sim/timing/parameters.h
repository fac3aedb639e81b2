// The numbers of the timing model, which parameters.def lists.
#pragma once

#include "decode/cores.h"
#include "base/failure.h"

#include <stdio.h>

typedef struct Parameters {
#define PARAMETER(name, ...) uint32_t name;
#include "sim/timing/parameters.def"
#undef PARAMETER
} Parameters;

// The most that some of them can be.
enum { MAX_MISSES_IN_FLIGHT = 256, MAX_L2FETCHES = 8, MAX_VECTOR_QUEUE = 64 };

// Those of a core, with `changes` in the form NAME=VALUE,...
bool parameters_read(Parameters *parameters, const Core *core, const char *changes, Failure *failure);

void parameters_describe(FILE *out);
