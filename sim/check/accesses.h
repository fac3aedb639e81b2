// Findings about where an instruction's loads and stores go.
#pragma once

#include "sim/check/trials.h"

// `growth` is the stack's in this packet. What a load gets from where it should not have gone counts as defined, so
// that one mistake gives one finding.
bool check_accesses(Checker *checker, const Instance *instance, Effects *effects, uint32_t growth);

// That a scatter or a gather, or the store of what was gathered, keeps to VTCM.
bool check_vtcm(Checker *checker, const Instance *instance, const Effects *effects);
