#include "sim/timing/nodes.h"

#include "sim/timing/requests.h"
#include "exec/translate/blocks.h"
#include "base/hash_table.h"

#include <stdlib.h>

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
    Watch watch;
    Nodes *nodes;
    Model *model;
    Site *site;
    unsigned index;
    struct Stop *next, *next_with_banks;
} Stop;

typedef struct Exit {
    Way way;
    Nodes *nodes;
    const Span *span;
    unsigned branch;
    uint32_t target; // of its near passages
} Exit;

typedef struct Node {
    struct Node *next; // with the same hash
    const void *space;
    uint32_t address, offset;
    Pipeline pipeline; // as far as pipeline_bytes goes
} Node;

// A passage, with where it comes from.
typedef struct Route {
    struct Route *next, *next_of_all;
    const Exit *exit;
    uint32_t from, target;
    int64_t step;
    uint64_t count; // besides that of its passage
    Costs *costs;   // of one run, if the model keeps running costs
} Route;

typedef struct Annex {
    FarPassage far_passages[FAR_PASSAGES];
    uint8_t passages[MAX_NODES * NODE_BYTES];
    Node *nodes[MAX_NODES];
    uint32_t *issued[MAX_NODES]; // for each packet, the cycles from the block's start until it has issued; or NULL
    uint64_t bank_counts[MAX_BANK_COUNTS];
} Annex;

struct Nodes {
    Model *model;
    Annex *annex;
    // All the rest is forgotten with the blocks.
    uint64_t first_cycle; // of this run of fast code
    Span *planned;        // last
    unsigned node_count, bank_count;
    Route *routes;
    Stop *stops_with_banks;
    HashTable nodes_by_hash, routes_by_hash;
    AddressMap spans;
};

static bool has_failed(const Nodes *nodes) { return nodes->model->sites.has_failed; }

static void *or_failure(Nodes *nodes, void *memory) {
    nodes->model->sites.has_failed |= !memory;
    return memory;
}

static void *allocate(Nodes *nodes, size_t bytes) {
    return or_failure(nodes, address_map_allocate(&nodes->spans, bytes));
}

// Nodes.

static uint32_t mix(uint32_t hash, uint32_t word) { return (hash ^ hash >> 15 ^ word) * 0x9e3779b1; }

static Node *node_at(const Nodes *nodes, uint32_t offset) { return nodes->annex->nodes[offset / NODE_BYTES]; }
static Passage *passage_at(const Nodes *nodes, uint32_t offset) { return (Passage *)&nodes->annex->passages[offset]; }

static uint32_t take_passages(Nodes *nodes) {
    nodes->annex->issued[nodes->node_count] = NULL;
    uint32_t offset = nodes->node_count++ * NODE_BYTES;
    for (uint32_t at = offset; at < offset + NODE_BYTES; at += sizeof(Passage))
        passage_at(nodes, at)->step = UNFILLED_STEP;
    return offset;
}

// The offset of its node. After a failure that is 0, where no passage is ever filled.
static uint32_t find_node(Nodes *nodes, const void *space, uint32_t address, const Pipeline *pipeline) {
    size_t bytes = pipeline_bytes(pipeline);
    uint32_t hash = address;
    for (uint32_t word, at = 0; at < bytes; at += sizeof word)
        memcpy(&word, (const char *)pipeline + at, sizeof word), hash = mix(hash, word);
    Node **place = or_failure(nodes, (void *)hash_table_place(&nodes->nodes_by_hash, hash));
    if (has_failed(nodes)) return 0;
    for (const Node *node = *place; node; node = node->next)
        if (node->address == address && node->space == space && node->pipeline.result_count == pipeline->result_count &&
            !memcmp(&node->pipeline, pipeline, bytes))
            return node->offset;
    Node *node = allocate(nodes, offsetof(Node, pipeline) + bytes);
    if (!node) return 0;
    node->next = *place, node->space = space, node->address = address, node->offset = take_passages(nodes);
    memcpy(&node->pipeline, pipeline, bytes);
    nodes->annex->nodes[node->offset / NODE_BYTES] = *place = node;
    return node->offset;
}

static const Span *span_of(const Nodes *nodes, const Node *node) {
    const Span *span = *(Span **)address_map_find(&nodes->spans, node->address);
    while (span->space != node->space) span = span->next;
    return span;
}

typedef struct Walk {
    const Node *node;
    const Span *span;
    unsigned packets;
    unsigned branch; // by which the last leaves
    bool is_mispredicted;
    uint32_t *issued; // is filled in, unless it is NULL
} Walk;

// Gives the cycles, and the state that they leave.
static unsigned walk(Walk walk, const Account *account, Pipeline *pipeline) {
    unsigned cycles = 0;
    memcpy(pipeline, &walk.node->pipeline, pipeline_bytes(&walk.node->pipeline));
    const Stop *stop = walk.packets ? walk.span->first : NULL;
    for (unsigned i = 0; i < walk.packets; i++, stop = stop->next) {
        bool is_last = i + 1 == walk.packets;
        cycles += pipeline_issue(pipeline, stop->site, account);
        if (walk.issued) walk.issued[i] = cycles;
        cycles += pipeline_retire(pipeline, stop->site, is_last ? walk.branch : FALLS_THROUGH,
                                  is_last && walk.is_mispredicted, account);
    }
    return cycles;
}

// Passages.

static unsigned walk_route(Nodes *nodes, const Route *route, Account account, Pipeline *pipeline) {
    const Exit *exit = route->exit;
    account.sites = &nodes->model->sites;
    return walk((Walk){node_at(nodes, route->from), exit->span, exit->span->count, exit->branch,
                       route->from & MISPREDICTED, NULL},
                &account, pipeline);
}

// NULL after a failure.
static Route *find_route(Nodes *nodes, const Exit *exit, uint32_t from, uint32_t target) {
    Route **place = or_failure(nodes, (void *)hash_table_place(&nodes->routes_by_hash, mix(mix(0, from), target)));
    if (has_failed(nodes)) return NULL;
    for (Route *route = *place; route; route = route->next)
        if (route->from == from && route->target == target) return route;
    Route *route = allocate(nodes, sizeof *route);
    if (!route) return NULL;
    *route = (Route){*place, nodes->routes, exit, from, target, .costs = NULL};
    if (nodes->model->running && !(route->costs = allocate(nodes, sizeof(Costs)))) return NULL;
    Pipeline pipeline;
    int64_t cycles = walk_route(nodes, route, (Account){.copy = route->costs}, &pipeline);
    route->step = (cycles << PACE_CYCLE_SHIFT) + find_node(nodes, exit->span->space, target, &pipeline) -
                  node_at(nodes, from)->offset;
    return has_failed(nodes) ? NULL : (*place = nodes->routes = route);
}

static void empty_far_passage(FarPassage *far) {
    if (far->owner) ((Route *)far->owner)->count += far->passage.count;
    far->passage.count = 0;
}

// Where running costs are kept, every branch has to come here, so no passage is filled.
static void pass(const Way *way, Cpu *cpu) {
    const Exit *exit = (const Exit *)way;
    Nodes *nodes = exit->nodes;
    uint64_t pace = cpu->runner.pace & ~(uint64_t)UNFILLED_STEP;
    uint32_t from = (uint32_t)pace + way->offset + way_outcome(way),
             target = pace == cpu->runner.pace ? cpu->runner.sources[0] : exit->target;
    Passage *near = passage_at(nodes, from);
    if (target == exit->target && near->step != UNFILLED_STEP) {
        near->count++;
        cpu->runner.pace = pace + near->step;
        return;
    }
    Route *route = find_route(nodes, exit, from, target);
    cpu->runner.pace = route ? pace + route->step : 0;
    if (!route) return;
    route->count++;
    if (route->costs) {
        for (Cost cost = 0; cost < PROFILED_COSTS; cost++) nodes->model->running->of[cost] += route->costs->of[cost];
        return;
    }
    if (target == exit->target) {
        near->step = route->step;
        return;
    }
    FarPassage *far = &nodes->annex->far_passages[far_passage_index(from, target)];
    empty_far_passage(far);
    *far = (FarPassage){from, target, {route->step, 0}, route};
}

void nodes_settle(Nodes *nodes) {
    if (has_failed(nodes)) return;
    for (Route *route = nodes->routes; route; route = route->next_of_all) {
        FarPassage *far = &nodes->annex->far_passages[far_passage_index(route->from, route->target)];
        Passage *near = passage_at(nodes, route->from);
        if (far->owner == route) empty_far_passage(far);
        if (route->target == route->exit->target) route->count += near->count, near->count = 0;
        Pipeline pipeline;
        if (route->count) walk_route(nodes, route, (Account){.runs = route->count}, &pipeline);
        route->count = 0;
    }
    for (const Stop *stop = nodes->stops_with_banks; stop; stop = stop->next_with_banks) {
        charge_bank_conflicts(&(Account){&nodes->model->sites, .runs = *stop->watch.banks.count}, stop->site);
        *stop->watch.banks.count = 0;
    }
}

// Accesses.

static uint32_t *find_issue_times(Nodes *nodes, const Node *node) {
    const Span *span = span_of(nodes, node);
    Pipeline pipeline;
    uint32_t *issued = allocate(nodes, span->count * sizeof *issued);
    if (!issued) return NULL;
    walk((Walk){node, span, span->count, FALLS_THROUGH, false, issued}, &(Account){.sites = &nodes->model->sites},
         &pipeline);
    return issued;
}

static void notify(const Watch *watch, Cpu *cpu) {
    const Stop *stop = (const Stop *)watch;
    Nodes *nodes = stop->nodes;
    Model *model = stop->model;
    uint32_t offset = (uint32_t)cpu->runner.pace, **times = &nodes->annex->issued[offset / NODE_BYTES];
    if (has_failed(nodes) || (!*times && !(*times = find_issue_times(nodes, node_at(nodes, offset))))) return;
    uint64_t issued = model->state->cycles + (cpu->runner.pace >> PACE_CYCLE_SHIFT) + (*times)[stop->index];
    Visit visit = {&model->hierarchy, &(Account){&model->sites, 1, model->running, NULL}, stop->site, issued};
    serve_requests(&visit, cpu->runner.sources, cpu->vector_bytes);
    if (model->running) serve_bank_conflict(&visit, cpu->runner.sources);
    model->state->cycles += visit.now - issued;
}

// Every vector store comes here, so there is a copy of this for each kind of packet.
INLINE void notify_of_vectors(const Watch *watch, Cpu *cpu, unsigned bytes, bool loads, bool stores) {
    const Stop *stop = (const Stop *)watch;
    Model *model = stop->model;
    const uint32_t *issued = stop->nodes->annex->issued[(uint32_t)cpu->runner.pace / NODE_BYTES];
    if (LIKELY(issued)) {
        uint64_t since = (cpu->runner.pace >> PACE_CYCLE_SHIFT) + issued[stop->index],
                 now = model->state->cycles + since;
        if (LIKELY(
                serve_plain_vectors(&model->hierarchy, stop->site, cpu->runner.sources, bytes, loads, stores, &now))) {
            if (loads) model->state->cycles = now - since;
            return;
        }
    }
    notify(watch, cpu);
}

#define DEFINE_NOTIFIERS(bytes)                                                                                      \
    static void notify_of_load_##bytes(const Watch *w, Cpu *cpu) { notify_of_vectors(w, cpu, bytes, true, false); }  \
    static void notify_of_store_##bytes(const Watch *w, Cpu *cpu) { notify_of_vectors(w, cpu, bytes, false, true); } \
    static void notify_of_both_##bytes(const Watch *w, Cpu *cpu) { notify_of_vectors(w, cpu, bytes, true, true); }
DEFINE_NOTIFIERS(64)
DEFINE_NOTIFIERS(128)

static Notifier *notifier_for(const Model *model, const Site *site, unsigned vector_bytes) {
    bool is_long = vector_bytes == MAX_VECTOR_BYTES;
    if (model->running || !has_plain_vectors(site)) return notify;
    if (site->request_count == 2) return is_long ? notify_of_both_128 : notify_of_both_64;
    if (site->requests[0].kind == REQUEST_VECTOR_LOAD) return is_long ? notify_of_load_128 : notify_of_load_64;
    return is_long ? notify_of_store_128 : notify_of_store_64;
}

// Planning.

static Span *start_span(Nodes *nodes, const void *space, uint32_t address) {
    Span **place = or_failure(nodes, address_map_slot(&nodes->spans, address)), *span = allocate(nodes, sizeof *span);
    if (!place || !span) return NULL;
    *span = (Span){*place, .space = space};
    return *place = span;
}

static void add_bank_check(Nodes *nodes, Stop *stop) {
    stop->watch.always_notifies |= !!nodes->model->running;
    if (nodes->model->running) return;
    stop->watch.banks = (BankCheck){&nodes->annex->bank_counts[nodes->bank_count++],
                                    nodes->model->parameters.bank_conflict, stop->site->has_guarded_access};
    stop->next_with_banks = nodes->stops_with_banks;
    nodes->stops_with_banks = stop;
}

const Watch *nodes_watch(void *context, const void *space, const Cpu *cpu, const Packet *packet, unsigned index) {
    Nodes *nodes = context;
    if (nodes->bank_count == MAX_BANK_COUNTS) return NULL;
    if (!index) nodes->planned = start_span(nodes, space, packet->address);
    Span *span = nodes->planned;
    Site *site = sites_get(&nodes->model->sites, packet);
    Stop *stop = allocate(nodes, sizeof *stop);
    if (has_failed(nodes)) return NULL;
    *stop = (Stop){
        {.notify = notifier_for(nodes->model, site, cpu->vector_bytes)}, nodes, nodes->model, site, index, NULL, NULL};
    describe_requests(&nodes->model->hierarchy, site, index ? span->last->site : NULL, cpu->vector_bytes, &stop->watch);
    if (site->may_conflict) add_bank_check(nodes, stop);
    *(index ? &span->last->next : &span->first) = stop;
    span->last = stop;
    span->count++;
    return &stop->watch;
}

const Way *nodes_way(void *context, unsigned branch, uint32_t target) {
    Nodes *nodes = context;
    Span *span = nodes->planned;
    Exit *exit = allocate(nodes, sizeof *exit);
    if (!exit) return NULL;
    *exit = (Exit){{pass, nodes->annex->passages, nodes->annex->far_passages, .offset = span->way_count++ * WAY_BYTES},
                   nodes,
                   span,
                   branch,
                   target};
    predictor_bind(&nodes->model->state->predictor, span->last->site, branch, &exit->way);
    return &exit->way;
}

// Runs.

void nodes_start(void *context, const void *space, Cpu *cpu) {
    Nodes *nodes = context;
    const ModelState *state = nodes->model->state;
    if (!nodes->node_count) take_passages(nodes);
    nodes->first_cycle = state->cycles;
    cpu->runner.pace = find_node(nodes, space, cpu->reg[REG_PC], &state->pipeline);
}

void nodes_stop(void *context, Cpu *cpu, unsigned packets) {
    Nodes *nodes = context;
    Model *model = nodes->model;
    ModelState *state = model->state;
    if (has_failed(nodes)) return;
    const Node *node = node_at(nodes, (uint32_t)cpu->runner.pace);
    state->cycles += (cpu->runner.pace >> PACE_CYCLE_SHIFT) +
                     walk((Walk){node, packets ? span_of(nodes, node) : NULL, packets, FALLS_THROUGH, false, NULL},
                          &(Account){&model->sites, 1, model->running, NULL}, &state->pipeline);
    cpu->cycles += state->cycles - nodes->first_cycle;
}

// Their lives.

size_t nodes_annex_bytes(void) { return sizeof(Annex); }

Nodes *nodes_create(Model *model, uint8_t *annex) {
    Nodes *nodes = calloc(1, sizeof *nodes);
    if (nodes) nodes->model = model, nodes->annex = (Annex *)annex, nodes->spans.slot_bytes = sizeof(Span *);
    return nodes;
}

Model *nodes_model(const Nodes *nodes) { return nodes->model; }

bool nodes_are_full(void *context) {
    const Nodes *nodes = context;
    return nodes->node_count > MAX_NODES / 2 || nodes->bank_count > MAX_BANK_COUNTS / 2;
}

static void release(Nodes *nodes) {
    hash_table_release(&nodes->nodes_by_hash);
    hash_table_release(&nodes->routes_by_hash);
    address_map_release(&nodes->spans);
}

void nodes_forget(void *context) {
    Nodes *nodes = context;
    nodes_settle(nodes);
    for (const Route *route = nodes->routes; route; route = route->next_of_all)
        nodes->annex->far_passages[far_passage_index(route->from, route->target)] = (FarPassage){0};
    release(nodes);
    *nodes = (Nodes){nodes->model, nodes->annex, .spans.slot_bytes = sizeof(Span *)};
}

void nodes_destroy(Nodes *nodes) {
    if (nodes) release(nodes);
    free(nodes);
}
