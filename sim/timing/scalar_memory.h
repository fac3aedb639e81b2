// What goes through L1: instructions, and scalar loads and stores. Each does nothing if the pass map lets it pass.
#pragma once

#include "sim/timing/hierarchy.h"

void scalar_fetch(Visit *visit, uint32_t address);
void scalar_load(Visit *visit, uint32_t address);
void scalar_store(Visit *visit, uint32_t address);

void scalar_prefetch(Visit *visit, uint32_t address); // dcfetch
void scalar_zero(Visit *visit, uint32_t address);     // dczeroa
