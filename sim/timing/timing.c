#include "sim/timing/timing.h"

#include "sim/timing/requests.h"
#include "sim/timing/routes.h"
#include "sim/timing/stops.h"
#include "sim/timing/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { STATE_ROOM = 40 << 20 }; // with the largest caches

typedef struct Timing {
    CycleModel face;
    Hook hook; // whose context is the nodes
    PacketTiming last;
    Costs running;
    Model model;
    Nodes nodes;
} Timing;

static Timing *timing_of(Model *model) { return (Timing *)((char *)model - offsetof(Timing, model)); }

static unsigned taken_branch(const PacketRecord *record) {
    if (record->taken < 0) return FALLS_THROUGH;
    unsigned earlier = 0;
    for (int i = 0; i < record->taken; i++) earlier += insn_is(&record->packet.insns[i], ROW_BRANCH);
    return earlier;
}

// The whole model, for one packet. Fast code must come to the same.
static void step(void *context, Cpu *cpu, PacketRecord *record) {
    Model *model = ((Nodes *)context)->model;
    Timing *timing = timing_of(model);
    ModelState *state = model->state;
    Site *site = sites_get(&model->sites, &record->packet);
    if (!site) return;
    timing->last = (PacketTiming){0};
    Account account = {&model->sites, 1, &timing->last.costs, &timing->last.wait};
    Visit visit = {&model->hierarchy, &account, site, state->cycles + pipeline_issue(&state->pipeline, site, &account)};
    uint32_t sources[WATCH_MAX_SOURCES] = {0};
    for (unsigned i = 0; i < site->source_count; i++) sources[i] = recorded_source(record, site->sources[i]);
    serve_requests(&visit, sources, cpu->vector_bytes);
    serve_bank_conflict(&visit, sources);
    Way way = {0};
    unsigned taken = taken_branch(record);
    predictor_bind(&state->predictor, site, taken, &way);
    way_predict(&way);
    visit.now += pipeline_retire(&state->pipeline, site, taken, way_outcome(&way), &account);
    cpu->cycles += visit.now - state->cycles;
    state->cycles = visit.now;
    if (record->packet.flags & ROW_SYSTEM) state->turn_end = 0; // threads may start or stop
    if (model->running) costs_add(model->running, &timing->last.costs);
    record->timing = &timing->last;
}

static size_t in_pages(size_t bytes) { return roundup(bytes, PAGE_BYTES); }

static void settle(Nodes *nodes) {
    routes_settle(nodes);
    stops_settle(nodes);
}

static void forget(void *context) {
    Nodes *nodes = context;
    settle(nodes);
    routes_forget(nodes);
    nodes_reset(nodes, nodes->model, nodes->annex);
}

// The annex may be gone already.
static void release(Timing *timing) {
    nodes_reset(&timing->nodes, &timing->model, NULL);
    sites_release(&timing->model.sites);
}

// A new program starts with cold caches.
static bool attach(CycleModel *face, Machine *machine, Failure *failure) {
    Timing *timing = (Timing *)face;
    Model *model = &timing->model;
    release(timing);
    *model = (Model){.running = model->running, .sites = sites_for(&model->parameters)};
    Core core = *core_nearest(machine_arch(machine));
    core.threads = (uint8_t)machine->options.hardware_threads ?: core.threads;
    if (!parameters_read(&model->parameters, &core, machine->options.timing, failure)) return false;
    face->megahertz = model->parameters.megahertz;
    face->state_bytes = offsetof(ModelState, hierarchy) + hierarchy_state_bytes(&model->parameters);
    face->state = model->state = memory_take_annex(machine->memory, in_pages(face->state_bytes));
    uint8_t *pass_map = memory_take_annex(machine->memory, PASS_MAP_BYTES);
    timing->nodes.annex = memory_take_annex(machine->memory, in_pages(sizeof(Annex)));
    if (!model->state || !pass_map || !timing->nodes.annex)
        return fail(failure, FAILURE_SIMULATOR, "cannot reserve memory for the timing model: %s", strerror(errno));
    hierarchy_open(&model->hierarchy, &model->parameters, machine_arch(machine), &model->state->hierarchy, pass_map);
    model->state->pipeline.gap = (uint8_t)model->parameters.gap;
    for (unsigned lane = 0; lane < MAX_HARDWARE_THREADS; lane++)
        model->state->lanes[lane] = machine->state.clock.cycles;
    engine_hook(machine->engine, &timing->hook);
    return true;
}

static void resume(CycleModel *face, Machine *machine, Thread *thread) {
    place_thread(&((Timing *)face)->model, machine, thread);
}

static bool suspend(CycleModel *face, const Thread *thread) {
    Model *model = &((Timing *)face)->model;
    model->state->lanes[model->state->lane] = thread->cpu.cycles;
    return !model->sites.has_failed;
}

static void restore(CycleModel *face, const void *state) {
    Model *model = &((Timing *)face)->model;
    memcpy(model->state, state, face->state_bytes);
    hierarchy_publish(&model->hierarchy);
}

CycleModel *timing_create(void) {
    Timing *timing = calloc(1, sizeof *timing);
    if (!timing) return NULL;
    timing->face = (CycleModel){STATE_ROOM + PASS_MAP_BYTES + in_pages(sizeof(Annex)), .attach = attach,
                                .resume = resume, .suspend = suspend, .restore = restore};
    timing->hook =
        (Hook){stops_watch, routes_way, nodes_start, nodes_stop, step, nodes_are_full, forget, &timing->nodes};
    return &timing->face;
}

void timing_destroy(CycleModel *model) {
    if (model) release((Timing *)model);
    free(model);
}

const Sites *timing_sites(CycleModel *model) {
    Timing *timing = (Timing *)model;
    settle(&timing->nodes);
    return &timing->model.sites;
}

void timing_clear_costs(CycleModel *model) { sites_clear_costs((Sites *)timing_sites(model)); }

const Costs *timing_keep_running_costs(CycleModel *model, Machine *machine) {
    Timing *timing = (Timing *)model;
    engine_hook(machine->engine, NULL); // which drops the blocks
    engine_hook(machine->engine, &timing->hook);
    return timing->model.running = &timing->running;
}

PacketTiming timing_preview(CycleModel *model, const Thread *thread, const Packet *packet) {
    Model *own = &((Timing *)model)->model;
    PacketTiming timing = {0};
    Pipeline pipeline = own->state->pipeline;
    if (thread->number != own->state->thread) pipeline = (Pipeline){.gap = pipeline.gap};
    Site *site = sites_get(&own->sites, packet);
    if (site) pipeline_issue(&pipeline, site, &(Account){&own->sites, 0, &timing.costs, &timing.wait});
    return timing;
}
