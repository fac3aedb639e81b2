// The timing model's counts under the names and numbers of the core's performance monitor.
#pragma once

#include "sim/core/state.h"

void print_timed_events(const Machine *machine, FILE *out);
