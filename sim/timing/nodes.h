// The timing model for fast code. It runs the pipeline once for each block and each state in which that is entered, and
// leaves the outcome in the passages of exec/hooks/pace.h. Sites are charged later, by how often each was taken.
#pragma once

#include "sim/timing/model.h"
#include "exec/hooks/hook.h"

typedef struct Nodes Nodes;

size_t nodes_annex_bytes(void);
Nodes *nodes_create(Model *model, uint8_t *annex); // NULL for lack of memory
void nodes_destroy(Nodes *nodes);

// As in a Hook, whose context they are.
const Watch *nodes_watch(void *context, const void *space, const Cpu *cpu, const Packet *packet, unsigned index);
const Way *nodes_way(void *context, unsigned branch, uint32_t target);
void nodes_start(void *context, const void *space, Cpu *cpu);
void nodes_stop(void *context, Cpu *cpu, unsigned packets);
bool nodes_are_full(void *context);
void nodes_forget(void *context);

Model *nodes_model(const Nodes *nodes);

// Charges the sites with what fast code has run.
void nodes_settle(Nodes *nodes);
