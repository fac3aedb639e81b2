#include "sim/timing/stops.h"

#include "sim/timing/requests.h"

// Running.

static const Stop *stop_of(const Watch *watch) { return (const Stop *)((const char *)watch - offsetof(Stop, watch)); }

static uint32_t *find_issue_times(Nodes *nodes, const Node *node) {
    const Span *span = span_of(nodes, node);
    Pipeline pipeline;
    uint32_t *issued = allocate(nodes, span->count * sizeof *issued);
    if (!issued) return NULL;
    walk_packets((Walk){node, span, span->count, FALLS_THROUGH, false, issued},
                 &(Account){.sites = &nodes->model->sites}, &pipeline);
    return issued;
}

static void notify(const Watch *watch, Cpu *cpu) {
    const Stop *stop = stop_of(watch);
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
    const Stop *stop = stop_of(watch);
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

const Watch *stops_watch(void *context, const void *space, const Cpu *cpu, const Packet *packet, unsigned index) {
    Nodes *nodes = context;
    if (nodes->bank_count == MAX_BANK_COUNTS) return NULL;
    if (!index) nodes->planned = start_span(nodes, space, packet->address);
    Span *span = nodes->planned;
    Site *site = sites_get(&nodes->model->sites, packet);
    Stop *stop = allocate(nodes, sizeof *stop);
    if (has_failed(nodes)) return NULL;
    *stop = (Stop){
        .nodes = nodes, nodes->model, site, index, {.notify = notifier_for(nodes->model, site, cpu->vector_bytes)}};
    describe_requests(&nodes->model->hierarchy, site, index ? span->last->site : NULL, cpu->vector_bytes, &stop->watch);
    if (site->may_conflict) add_bank_check(nodes, stop);
    *(index ? &span->last->next : &span->first) = stop;
    span->last = stop;
    span->count++;
    return &stop->watch;
}

void stops_settle(Nodes *nodes) {
    for (const Stop *stop = nodes->stops_with_banks; stop; stop = stop->next_with_banks) {
        charge_bank_conflicts(&(Account){&nodes->model->sites, .runs = *stop->watch.banks.count}, stop->site);
        *stop->watch.banks.count = 0;
    }
}
