// The branch predictor: a counter of two bits for each conditional jump, which says how far to trust its hint.
#pragma once

#include "sim/timing/sites.h"
#include "exec/hooks/pace.h"

enum { PREDICTOR_ENTRIES = 1 << 15 };

typedef struct Predictor {
    uint8_t states[PREDICTOR_ENTRIES];
} Predictor;

// Gives a way the prediction of the packet's first branch, if that needs one.
void predictor_bind(Predictor *predictor, const Site *site, unsigned taken, Way *way);
