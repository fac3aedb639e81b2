#include "sim/timing/routes.h"

typedef struct Exit {
    Way way;
    Nodes *nodes;
    const Span *span;
    unsigned branch;
    uint32_t target; // of its near passages
} Exit;

// A passage, with where it comes from.
typedef struct Route {
    struct Route *next, *next_of_all;
    const Exit *exit;
    uint32_t from, target;
    int64_t step;
    uint64_t count; // besides that of its passage
    Costs *costs;   // of one run, if the model keeps running costs
} Route;

static unsigned walk_route(Nodes *nodes, const Route *route, Account account, Pipeline *pipeline) {
    const Exit *exit = route->exit;
    account.sites = &nodes->model->sites;
    return walk_packets((Walk){node_at(nodes, route->from), exit->span, exit->span->count, exit->branch,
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

static void add_profiled_costs(uint64_t *restrict sum, const uint64_t *restrict costs) {
    for (unsigned cost = 0; cost < PROFILED_COSTS; cost++) sum[cost] += costs[cost];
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
    FarPassage *far = &nodes->annex->far_passages[far_passage_index(from, target)];
    Route *route = far->owner;
    if (!route || route->from != from || route->target != target) route = find_route(nodes, exit, from, target);
    cpu->runner.pace = route ? pace + route->step : 0;
    if (!route) return;
    route->count++;
    if (route->costs) {
        add_profiled_costs(nodes->model->running->of, route->costs->of);
        far->owner = route;
    } else if (target == exit->target) {
        near->step = route->step;
    } else {
        empty_far_passage(far);
        *far = (FarPassage){from, target, {route->step, 0}, route};
    }
}

const Way *routes_way(void *context, unsigned branch, uint32_t target) {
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

void routes_settle(Nodes *nodes) {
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
}

void routes_forget(Nodes *nodes) {
    for (const Route *route = nodes->routes; route; route = route->next_of_all)
        nodes->annex->far_passages[far_passage_index(route->from, route->target)] = (FarPassage){0};
}
