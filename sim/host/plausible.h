// The rooms above trust the host's answers, and a recording may come from anyone.
#pragma once

#include "sim/host/calls.h"

// Whether a host could have given this answer, as far as the simulator's safety depends on it. `written` is what the
// call is said to have written through its arguments.
bool answer_is_plausible(long call, const HostArg *args, int64_t result, const uint8_t *written);
