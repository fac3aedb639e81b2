// The timing model for fast code. It runs the pipeline once for each block and each state in which that is entered, and
// leaves the outcome in the passages of exec/hooks/pace.h. Sites are charged later, by how often each was taken.
#pragma once

#include "sim/timing/model.h"
#include "exec/translate/op.h"
#include "base/hash_table.h"

// A run of fast code makes a node for each packet at most, so it may start while half of them are free.
enum { MAX_NODES = 4 * FUEL_MAX_PACKETS, MAX_BANK_COUNTS = 1 << 20 };

// The packets of a block.
typedef struct Span {
    struct Span *next; // at the same address
    const void *space;
    struct Stop *first, *last;
    unsigned count, way_count;
} Span;

typedef struct Stop {
    struct Stop *next, *next_with_banks;
    struct Nodes *nodes;
    Model *model;
    Site *site;
    unsigned index;
    Watch watch; // last, so that its notifier shares a line of the host's cache with those
} Stop;

typedef struct Node {
    struct Node *next; // with the same hash
    const void *space;
    uint32_t address, offset;
    Pipeline pipeline; // as far as pipeline_bytes goes
} Node;

typedef struct Annex {
    FarPassage far_passages[FAR_PASSAGES];
    uint8_t passages[MAX_NODES * NODE_BYTES];
    Node *nodes[MAX_NODES];
    uint32_t *issued[MAX_NODES]; // for each packet, the cycles from the block's start until it has issued; or NULL
    uint64_t bank_counts[MAX_BANK_COUNTS];
} Annex;

typedef struct Nodes {
    Model *model;
    Annex *annex;
    // All the rest is forgotten with the blocks.
    uint64_t first_cycle; // of this run of fast code
    Span *planned;        // last
    unsigned node_count, bank_count;
    struct Route *routes;
    Stop *stops_with_banks;
    HashTable nodes_by_hash, routes_by_hash;
    AddressMap spans;
} Nodes;

static inline bool has_failed(const Nodes *nodes) { return nodes->model->sites.has_failed; }

static inline void *or_failure(Nodes *nodes, void *memory) {
    nodes->model->sites.has_failed |= !memory;
    return memory;
}

static inline void *allocate(Nodes *nodes, size_t bytes) {
    return or_failure(nodes, address_map_allocate(&nodes->spans, bytes));
}

static inline uint32_t mix(uint32_t hash, uint32_t word) { return (hash ^ hash >> 15 ^ word) * 0x9e3779b1; }

static inline Node *node_at(const Nodes *nodes, uint32_t offset) { return nodes->annex->nodes[offset / NODE_BYTES]; }

static inline Passage *passage_at(const Nodes *nodes, uint32_t offset) {
    return (Passage *)&nodes->annex->passages[offset];
}

// The offset of its node. After a failure that is 0, where no passage is ever filled.
uint32_t find_node(Nodes *nodes, const void *space, uint32_t address, const Pipeline *pipeline);
const Span *span_of(const Nodes *nodes, const Node *node);

typedef struct Walk {
    const Node *node;
    const Span *span;
    unsigned packets;
    unsigned branch; // by which the last leaves
    bool is_mispredicted;
    uint32_t *issued; // is filled in, unless it is NULL
} Walk;

// Gives the cycles, and the state that they leave.
unsigned walk_packets(Walk walk, const Account *account, Pipeline *pipeline);

// As in a Hook, whose context the nodes are.
void nodes_start(void *context, const void *space, Cpu *cpu);
void nodes_stop(void *context, Cpu *cpu, unsigned packets);
bool nodes_are_full(void *context);

// Releases all that they hold, or makes ready ones that are zeros.
void nodes_reset(Nodes *nodes, Model *model, Annex *annex);
