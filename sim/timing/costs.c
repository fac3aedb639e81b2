#include "sim/timing/costs.h"

#include <stddef.h>

const CostNames cost_names[COST_COUNT] = {
    {NULL, "cycles", "Cycles", NULL},
#define STALL(constant, key, event, words) {"stalls", key, event, words},
#define EVENT(constant, group, key, event) {group, key, event, NULL},
#include "sim/timing/costs.def"
};

void costs_add(Costs *sum, const Costs *costs) {
    for (Cost cost = 0; cost < COST_COUNT; cost++) sum->of[cost] += costs->of[cost];
}
