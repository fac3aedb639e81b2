#include "sim/timing/pipeline.h"

#include "decode/stages.h"

#include <sys/param.h>

// Lets cycles pass in which nothing issues.
static void drain(Pipeline *pipeline, unsigned cycles) {
    unsigned kept = 0;
    pipeline->hvx_wait = (uint8_t)(pipeline->hvx_wait > cycles + 1 ? pipeline->hvx_wait - cycles : 0);
    for (Result *result = pipeline->results; result < pipeline->results + pipeline->result_count; result++) {
        unsigned earliest = reg_is_vector(result->reg) ? EARLIEST_VECTOR_READ : EARLIEST_SCALAR_READ;
        if (result->stage <= earliest + cycles + 1) continue;
        result->stage -= cycles;
        pipeline->results[kept++] = *result;
    }
    pipeline->result_count = (uint8_t)kept;
}

// The result that the packet waits for longest, or NULL if none takes more than *distance.
static const Result *find_slowest(const Pipeline *pipeline, const Site *site, unsigned *distance) {
    const Result *slowest = NULL;
    for (const RegisterUse *use = site->uses; use < site->uses + site->read_count; use++)
        for (const Result *result = pipeline->results; result < pipeline->results + pipeline->result_count; result++)
            if (result->reg == use->reg && result->stage > use->stage + *distance)
                slowest = result, *distance = result->stage - use->stage;
    return slowest;
}

static void add_results(Pipeline *pipeline, const Site *site) {
    const RegisterUse *writes = site->uses + site->read_count;
    for (const RegisterUse *use = writes; use < writes + site->write_count; use++) {
        unsigned at = 0;
        while (at < pipeline->result_count && pipeline->results[at].reg != use->reg) at++;
        if (at == PIPELINE_MAX_RESULTS) continue;
        pipeline->result_count += at == pipeline->result_count;
        pipeline->results[at] = (Result){site->address, use->opcode, use->reg, use->stage};
    }
}

static void count_requests(const Account *account, Site *site) {
    for (const Request *request = site->requests; request < site->requests + site->request_count; request++) {
        RequestKind kind = request->kind;
        count_event(account, site, EVENT_LOADS, kind == REQUEST_LOAD || kind == REQUEST_MEMOP);
        count_event(account, site, EVENT_STORES, kind == REQUEST_STORE || kind == REQUEST_MEMOP);
        count_event(account, site, EVENT_VECTOR_LOADS, kind == REQUEST_VECTOR_LOAD);
        count_event(account, site, EVENT_VECTOR_STORES, kind == REQUEST_VECTOR_STORE || kind == REQUEST_GATHER_STORE);
    }
}

// Each cause is charged with what it adds to those before it.
unsigned pipeline_issue(Pipeline *pipeline, Site *site, const Account *account) {
    const Parameters *parameters = account->sites->parameters;
    unsigned gap = pipeline->gap, distance = gap;
    count_event(account, site, COST_CYCLES, 1);
    count_event(account, site, EVENT_HVX_PACKETS, site->has_hvx);
    count_requests(account, site);
    charge_stall(account, site, STALL_THREADS, gap - 1);
    if (site->has_hvx && pipeline->hvx_wait > distance)
        distance += charge_stall(account, site, STALL_HVX_ISSUE, roundup(pipeline->hvx_wait, gap) - distance);
    if (pipeline->has_jumped &&
        site->address / parameters->fetch_boundary != (site_end(site) - 1) / parameters->fetch_boundary)
        distance += charge_stall(account, site, STALL_FETCH_CROSSING,
                                 MAX(roundup(1 + parameters->fetch_crossing, gap), distance) - distance);
    unsigned needed = distance;
    const Result *slowest = find_slowest(pipeline, site, &needed);
    if (slowest) {
        charge_wait(account, site, (Wait){slowest->producer, slowest->opcode, slowest->reg},
                    roundup(needed, gap) - distance);
        distance = roundup(needed, gap);
    }
    if (distance <= 2) count_event(account, site, distance == 1 ? EVENT_BACK_TO_BACK : EVENT_BACK_SKIP_BACK, 1);
    drain(pipeline, distance);
    add_results(pipeline, site);
    if (site->has_hvx) pipeline->hvx_wait = (uint8_t)parameters->hvx_gap;
    return distance;
}

// Whether a short loop has just ended, before the core could see that coming.
static bool follow_loop(Pipeline *pipeline, const Site *site, unsigned taken, const Parameters *parameters) {
    enum { MOST_PASSES = 2 };
    bool is_young = pipeline->loop_packets && pipeline->loop_packets++ <= parameters->short_loop;
    bool is_at_end = site->branch_count && site->branches[0].kind == BRANCH_LOOP0, has_ended = is_at_end && taken != 0;
    if (!is_young || has_ended || (pipeline->loop_passes += is_at_end) == MOST_PASSES)
        pipeline->loop_packets = pipeline->loop_passes = 0;
    if (site->starts_loop) pipeline->loop_packets = 1, pipeline->loop_passes = 0;
    return is_young && has_ended;
}

// The predictor follows a packet's first branch. A second goes by its hint.
static unsigned branch_penalty(Pipeline *pipeline, Site *site, unsigned taken, bool is_mispredicted,
                               const Account *account) {
    const Parameters *parameters = account->sites->parameters;
    const Branch *branch = taken < site->branch_count ? &site->branches[taken] : NULL, *second = &site->branches[1];
    bool is_indirect = branch && branch->kind == BRANCH_INDIRECT, is_redirected = is_indirect && !pipeline->has_hint;
    is_mispredicted |= taken != 0 && second->is_guessed && second->is_likely != (taken == 1);
    is_mispredicted |= follow_loop(pipeline, site, taken, parameters);
    pipeline->has_hint = site->hints_jump || (pipeline->has_hint && !is_indirect);
    pipeline->has_jumped = branch && branch->kind < BRANCH_LOOP0;
    count_event(account, site, EVENT_MISPREDICTS, is_mispredicted);
    count_event(account, site, EVENT_INDIRECT_JUMPS, is_redirected);
    unsigned penalty = is_mispredicted || is_redirected ? parameters->mispredict : 0;
    if (site->has_late_jump && parameters->new_value_jump > pipeline->gap + penalty)
        penalty = parameters->new_value_jump - pipeline->gap;
    return roundup(penalty, pipeline->gap);
}

// Results go on while the core refetches. The other delays hold back everything in flight.
unsigned pipeline_retire(Pipeline *pipeline, Site *site, unsigned taken, bool is_mispredicted, const Account *account) {
    unsigned cycles = branch_penalty(pipeline, site, taken, is_mispredicted, account);
    drain(pipeline, charge_stall(account, site, STALL_BRANCH, cycles));
    cycles += charge_stall(account, site, STALL_SLOW_INSTRUCTION, site->slow_cycles);
    if (site->has_new_value_store)
        cycles += charge_stall(account, site, STALL_NEW_VALUE_STORE, account->sites->parameters->new_value_store);
    return cycles;
}
