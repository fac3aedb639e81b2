// The settings that only a standalone program has.
#pragma once

#include "sim/core/state.h"

static inline const StandaloneOptions *standalone_options(const Machine *machine) { return machine->os_options; }
