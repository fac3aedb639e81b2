#include "sim/observers/counting.h"

#include "sim/timing/timing.h"
#include "sim/core/clock.h"
#include "sim/core/notices.h"
#include "sim/core/report.h"
#include "sim/core/symbolizer.h"
#include "loader/lines.h"

static bool enters_function(void *machine, uint32_t from, uint32_t to) {
    const Symbol *symbol = machine_symbol_at(machine, to);
    return symbol && symbol->kind == SYMBOL_FUNCTION && symbol->address == to &&
           symbol != machine_symbol_at(machine, from);
}

static void drop_profile(Machine *machine) {
    if (machine->engine) engine_count(machine->engine, NULL, 0);
    profile_destroy(machine->profile);
    machine->profile = NULL;
}

bool counting_restart(Counting *counting) {
    Machine *machine = counting->machine;
    counting->start = machine->state.counters;
    counting->packets_shared = counting->start.packets;
    counting->first_cycle = counting->cycles_shared = clock_cycles(machine);
    counting->inherited_images = 0;
    if (!counting->counts) return true;
    drop_profile(machine);
    ProfileOptions options = {counting->times_calls, enters_function, machine, NULL, 0};
    if (machine->cycle_model) timing_clear_costs(machine->cycle_model);
    if (machine->cycle_model && counting->times_calls)
        options.costs = timing_keep_running_costs(machine->cycle_model, machine)->of,
        options.cost_count = PROFILED_COSTS;
    return (machine->profile = profile_create(&options));
}

bool counting_restart_as_child(Counting *counting) {
    bool restarted = counting_restart(counting);
    counting->inherited_images = counting->machine->image_count;
    counting->first_packet = machine_thread(counting->machine)->cpu.reg[REG_PC];
    return restarted;
}

// What is read now need not be read again by each child.
bool counting_prepare_to_share(Counting *counting) {
    const Machine *machine = counting->machine;
    for (unsigned i = 0; counting->needs_lines && i < machine->image_count; i++) {
        lines_all(machine->images[i], &(size_t){0});
        image_functions(machine->images[i]);
    }
    return counting->shared || (counting->shared = shared_counts_create(counting->counts));
}

void counting_share_packets(Counting *counting) {
    uint64_t now = counting->machine->state.counters.packets;
    counting->shared->packets += now - counting->packets_shared;
    counting->packets_shared = now;
    counting->shared->cycles += clock_cycles(counting->machine) - counting->cycles_shared;
    counting->cycles_shared = clock_cycles(counting->machine);
}

// The caller frees the packets, which are NULL if the host is out of memory.
static Counts finish(const Counting *counting) {
    Machine *machine = counting->machine;
    const Counters *now = &machine->state.counters, *start = &counting->start;
    if (machine->engine) engine_count(machine->engine, NULL, 0);
    Counts counts = {
        .machine = machine,
        .total = {.packets = now->packets - start->packets,
                  .instructions = now->instructions - start->instructions,
                  .hvx_instructions = now->hvx_instructions - start->hvx_instructions},
        .sites = machine->cycle_model ? timing_sites(machine->cycle_model) : NULL,
        .cycles = clock_cycles(machine) - counting->first_cycle,
        .inherited_images = counting->inherited_images,
        .first_packet = counting->first_packet,
    };
    if (profile_passed_call_limit(machine->profile))
        machine_notice(machine,
                       "the profile has reached the limit of %d open calls, so some inclusive costs are too low",
                       MAX_STACK_CALLS);
    counts.packets = profile_finish(machine->profile, &counts.packet_count);
    return counts;
}

bool counting_hand_over(Counting *counting, const ReportStreams *wanted) {
    counting_share_packets(counting);
    if (!counting->counts) return true;
    Counts counts = finish(counting);
    bool done = counts.packets && reports_hand_over(wanted, &counts, counting->shared);
    free(counts.packets);
    return done && report_omissions(counting->machine);
}

bool counting_write(Counting *counting, const ReportStreams *out, RunEnd end, Filtered *filtered) {
    if (!counting->counts) return true;
    Counts counts = finish(counting);
    end.parts = counting->shared ? counting->shared->parts : NULL;
    bool done = counts.packets && reports_write(out, &counts, end, filtered);
    free(counts.packets);
    return done;
}

void counting_stop(Counting *counting) {
    drop_profile(counting->machine);
    counting->counts = false;
}
