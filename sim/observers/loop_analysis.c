#include "sim/observers/loop_analysis.h"

#include "sim/observers/timing_statistics.h"
#include "sim/timing/reasons.h"

#include <inttypes.h>
#include <sys/param.h>

// Packets.

void find_packet_use(PacketUse *use, const Counts *counts, const PacketProfile *profile) {
    *use = (PacketUse){.site = site_of(counts, profile)};
    packet_decode(&use->packet, profile->words, profile->word_count, profile->address, machine_arch(counts->machine));
    HvxUsage usage = HVX_ALL_FREE;
    FOR_EACH_INSN(insn, &use->packet) {
        if (insn->hidden) continue;
        use->slots[insn->slot % SLOT_COUNT] = insn;
        usage = hvx_units_take(usage, insn->row, use->packet.arch);
    }
    use->units = (uint8_t)(usage ? __builtin_ctz(usage) : 0);
}

SlotUse slot_use(const Insn *insn) {
    if (!insn) return USE_NONE;
    if (insn_is(insn, ROW_BRANCH | ROW_COMPOUND)) return USE_BRANCH;
    if (insn_is(insn, ROW_LOAD | ROW_STORE)) return insn_is(insn, ROW_STORE) ? USE_STORE : USE_LOAD;
    return insn_is(insn, ROW_HVX) ? USE_VECTOR : USE_SCALAR;
}

void visit_stalls(const Counts *counts, const Loop *loop, const Site *site, StallVisitor *visit, void *context) {
    const double least = 0.005;
    for (const WaitTotal *total = site->waits; total; total = total->next) {
        Cost stall = stall_for_register(total->wait.reg);
        double cycles = per_pass(loop, total->cycles);
        if (cycles >= least)
            visit(context, stall, cycles, describe_stall(counts->machine, stall, cycles, total->wait).text);
    }
    FOR_EACH_STALL(stall) {
        double cycles = per_pass(loop, site->costs.of[stall]);
        if (cycles >= least && !is_wait_for_result(stall))
            visit(context, stall, cycles, describe_stall(counts->machine, stall, cycles, (Wait){0}).text);
    }
}

// Loops.

Place describe_loop(const HotLoops *hot, const Loop *loop) {
    Place place;
    uint64_t packets = 0, cycles = loop->costs.of[COST_CYCLES];
    for (size_t i = 0; i < loop->packet_count; i++) packets += loop->packets[i]->runs;
    snprintf(place.text, sizeof place.text,
             "%.1f%% of all cycles. It was entered %" PRIu64 " time%s and made %" PRIu64
             " passes, each of %.2f cycles in %.2f packets.",
             100 * ratio(cycles, hot->cycles), loop->entries, loop->entries == 1 ? "" : "s", loop->passes,
             per_pass(loop, cycles), per_pass(loop, packets));
    return place;
}

// An instruction counts against a resource if it cannot do without it.
typedef struct Resource {
    const char *name;
    unsigned count;
    uint8_t slots, units;
    uint64_t vector_flag;
} Resource;

static const Resource resources[] = {
    {"the HVX multipliers", 2, .units = HVX_MULTIPLY_0 | HVX_MULTIPLY_1},
    {"the HVX permute unit", 1, .units = HVX_PERMUTE},
    {"the HVX shift unit", 1, .units = HVX_SHIFT},
    {"the one vector load in a packet", 1, .vector_flag = ROW_LOAD},
    {"the one vector store in a packet", 1, .vector_flag = ROW_STORE},
    {"the four HVX units", 4, .units = HVX_ALL_UNITS},
    {"slots 0 and 1, for memory", 2, .slots = 0x3},
    {"slots 2 and 3, for multiplies, shifts and jumps", 2, .slots = 0xc},
    {"the four slots", 4, .slots = 0xf},
};

static unsigned need_for(const Resource *resource, const Row *row, Arch arch) {
    if (resource->slots) return !(row->slots & ~resource->slots);
    if (resource->units) return hvx_units_least(row, arch, resource->units);
    return row->flags & ROW_HVX && row->flags & resource->vector_flag;
}

// The cycles that a pass would take if nothing else held it up.
static double cycles_for(const Resource *resource, const Counts *counts, const Loop *loop) {
    const Parameters *parameters = counts->sites->parameters;
    uint64_t needed = 0;
    for (size_t i = 0; i < loop->packet_count; i++)
        for (unsigned n = 0; n < loop->packets[i]->instruction_count; n++)
            needed += loop->packets[i]->runs *
                      need_for(resource, &isa_rows[loop->packets[i]->opcodes[n]], machine_arch(counts->machine));
    return per_pass(loop, needed) / resource->count * (resource->slots ? parameters->gap : parameters->hvx_gap);
}

static const char *const advice[FIRST_EVENT] = {
    [STALL_DEPENDENCY] = "Put other work between a result and its use, by unrolling or pipelining the loop.",
    [STALL_HVX_DEPENDENCY] = "Put other work between a result and its use, by unrolling or pipelining the loop.",
    [STALL_THREADS] = "The other threads use those cycles.",
    [STALL_SLOW_INSTRUCTION] = "Align the accesses, and move such instructions out of the loop.",
    [STALL_BRANCH] = "Use hardware loops, and predicates or vmux in the place of branches.",
    [STALL_FETCH_CROSSING] = "Align the targets of its jumps, or use a hardware loop.",
    [STALL_BANK_CONFLICT] = "Shift one of the arrays by 8 bytes, or use wider accesses.",
    [STALL_NEW_VALUE_STORE] = "Store several results at once.",
    [STALL_FETCH] = "Unroll and inline less.",
    [STALL_DATA] = "Fetch ahead with dcfetch or l2fetch, or work on blocks that fit the cache.",
    [STALL_VECTOR_DATA] = "Fetch ahead with l2fetch, or work on blocks that fit L2.",
    [STALL_STORE_TO_LOAD] = "Keep the vector in a register, or load it later.",
};

static bool is_bus_full(const Parameters *parameters, const uint64_t *costs) {
    const double full_share = 0.85;
    double reading = (double)costs[EVENT_BUS_READS] * parameters->l2_miss / parameters->misses_in_flight;
    double crossing =
        (double)(costs[EVENT_BUS_READS] + costs[EVENT_BUS_WRITES]) * parameters->l2_line / parameters->bus_bytes;
    return MAX(reading, crossing) > full_share * (double)costs[COST_CYCLES];
}

// The gap between HVX packets is the price of a packet, and so goes with the resources.
Place describe_bound(const Counts *counts, const Loop *loop) {
    const double stall_share = 0.2, busy_share = 0.7;
    const uint64_t *costs = loop->costs.of;
    Cost worst = FIRST_STALL;
    uint64_t stalls = 0;
    FOR_EACH_STALL(stall) {
        if (stall == STALL_HVX_ISSUE) continue;
        stalls += costs[stall];
        if (costs[stall] > costs[worst]) worst = stall;
    }
    const Resource *busiest = resources;
    for (const Resource *other = resources; other < resources + sizeof resources / sizeof *resources; other++)
        if (cycles_for(other, counts, loop) > cycles_for(busiest, counts, loop)) busiest = other;
    double least = cycles_for(busiest, counts, loop), cycles = per_pass(loop, costs[COST_CYCLES]);
    Place place;
    if (is_bus_full(counts->sites->parameters, costs))
        snprintf(place.text, sizeof place.text,
                 "Bound by the bandwidth of main memory, with %.2f lines in each pass.\nOnly moving less data helps.",
                 per_pass(loop, costs[EVENT_BUS_READS] + costs[EVENT_BUS_WRITES]));
    else if (ratio(costs[worst], costs[COST_CYCLES]) >= stall_share)
        snprintf(place.text, sizeof place.text,
                 "Bound by %s, at %.0f%% of its cycles.\n%s\nGoing by %s, a pass could take %.2f cycles.",
                 cost_names[worst].words, 100 * ratio(costs[worst], costs[COST_CYCLES]), advice[worst], busiest->name,
                 least);
    else if (least >= busy_share * (cycles - per_pass(loop, stalls)))
        snprintf(place.text, sizeof place.text, "Bound by %s, in use for %.0f%% of its cycles.", busiest->name,
                 100 * least / cycles);
    else
        snprintf(place.text, sizeof place.text,
                 "Bound by its number of packets, which have room to spare.\nUnroll it, so that they can be filled.\n"
                 "Going by %s, a pass could take %.2f cycles.",
                 busiest->name, least);
    return place;
}
