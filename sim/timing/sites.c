#include "sim/timing/sites.h"

#include "sim/timing/cache_instructions.h"
#include "decode/stages.h"

#include <string.h>

// Making them.

static bool is_forwarded(const Packet *packet, const Insn *reader, unsigned reg) {
    FOR_EACH_INSN(insn, packet)
        FOR_EACH_BIT(i, insn != reader && insn_is(insn, ROW_CUR | ROW_TMP) ? insn->row->writes : 0)
            if (insn->reg[i] == reg && reg_is_vector(reg)) return true;
    return false;
}

static unsigned list_uses(const Packet *packet, bool writes, RegisterUse *uses) {
    unsigned count = 0;
    FOR_EACH_INSN(insn, packet) {
        Stages stages = row_stages(insn->row, packet->arch);
        for (unsigned i = 0; i < insn->row->reg_count; i++) {
            uint8_t reg = insn->reg[i], stage = writes ? stages.write[i] : stages.read[i];
            if (stage && reg < REG_VTMP && (writes ? insn_commits(insn, reg) : !is_forwarded(packet, insn, reg)))
                uses[count++] = (RegisterUse){reg, stage, insn_opcode(insn)};
        }
    }
    return count;
}

static bool scatters_or_gathers(const Row *row) {
    return row->unit == UNIT_CVI_GATHER || row->unit == UNIT_CVI_GATHER_DV || row->unit == UNIT_CVI_SCATTER ||
           row->unit == UNIT_CVI_SCATTER_DV;
}

static bool is_unaligned(const Row *row) { return row->unit == UNIT_CVI_VM_VP_LDU || row->unit == UNIT_CVI_VM_STU; }

static RequestKind request_kind(const Insn *insn) {
    bool loads = insn_is(insn, ROW_LOAD), stores = insn_is(insn, ROW_STORE);
    if (manages_caches(insn_opcode(insn))) return REQUEST_CACHE;
    if (!insn_is(insn, ROW_HVX)) return !stores ? REQUEST_LOAD : loads ? REQUEST_MEMOP : REQUEST_STORE;
    if (loads) return REQUEST_VECTOR_LOAD;
    return memchr(insn->reg, REG_VTMP, insn->row->reg_count) ? REQUEST_GATHER_STORE : REQUEST_VECTOR_STORE;
}

// The rules of packets leave room for these: an instruction with more than one source has the memory slots to itself.
static void add_request(Site *site, const Packet *packet, const Insn *insn) {
    Request request = {request_kind(insn), site->source_count, is_unaligned(insn->row), insn_opcode(insn),
                       insn->imm[0]};
    if (site->request_count == SITE_MAX_REQUESTS) return;
    site->requests[site->request_count++] = request;
    site->has_guarded_access |= insn_is(insn, ROW_GUARDED);
    if (request.kind != REQUEST_CACHE)
        site->sources[site->source_count++] = (WatchSource){true, (uint8_t)(insn - packet->insns)};
    FOR_EACH_BIT(i, request.kind == REQUEST_CACHE ? insn->row->reads : 0)
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound)
        site->sources[site->source_count++] = (WatchSource){false, insn->reg[i]};
}

// A compound has the hint of the jump that the decoder has added after it.
static Branch branch_of(const Insn *insn) {
    if (row_ends_loop(insn->row))
        return (Branch){.kind = insn_opcode(insn) == OP_endloop0 ? BRANCH_LOOP0 : BRANCH_LOOP1};
    BranchKind kind = insn_is(insn, ROW_DIRECT)           ? BRANCH_DIRECT
                      : row_returns(insn->row, insn->reg) ? BRANCH_RETURN
                                                          : BRANCH_INDIRECT;
    return (Branch){kind, insn_is(insn, ROW_CONDITIONAL), insn_is(insn - insn->hidden, ROW_LIKELY)};
}

static unsigned slow_cycles(const Parameters *parameters, const Row *row, Arch arch) {
    if (row == &isa_rows[OP_V6_extractw]) return parameters->vextract;
    if (is_unaligned(row)) return parameters->vmemu;
    if (scatters_or_gathers(row)) return parameters->scatter;
    return row_stages(row, arch).has_bubbles ? parameters->bubbles : 0;
}

static bool reads_new_value(const Insn *insn) {
    FOR_EACH_BIT(i, insn->row->news)
        if (!reg_is_predicate(insn->reg[i])) return true;
    return false;
}

static void describe(Site *site, const Packet *packet, const Parameters *parameters) {
    site->address = packet->address;
    site->word_count = packet->word_count;
    site->has_hvx = packet->hvx_count;
    memcpy(site->words, packet->words, packet->word_count * sizeof *site->words);
    FOR_EACH_INSN(insn, packet) {
        const Row *row = insn->row;
        unsigned slow = slow_cycles(parameters, row, packet->arch);
        bool accesses = insn_is(insn, ROW_LOAD | ROW_STORE) && !scatters_or_gathers(row);
        if (accesses || manages_caches(insn_opcode(insn))) add_request(site, packet, insn);
        if (insn_is(insn, ROW_BRANCH)) site->branches[site->branch_count++] = branch_of(insn);
        if (slow > site->slow_cycles) site->slow_cycles = (uint16_t)slow;
        site->has_new_value_store |= insn_is(insn, ROW_STORE) && !insn_is(insn, ROW_HVX) && reads_new_value(insn);
        site->has_late_jump |= row->timing == TIMING_NEW_VALUE_JUMP || row->timing == TIMING_RETURN;
        site->hints_jump |= insn_opcode(insn) == OP_J4_hintjumpr;
        site->starts_loop |= insn_is(insn, ROW_LOOP_SETUP) && memchr(insn->reg, REG_SA0, row->reg_count);
    }
    site->may_conflict =
        site->request_count == 2 && site->requests[0].kind <= REQUEST_MEMOP && site->requests[1].kind <= REQUEST_MEMOP;
}

static Site *with_words(Site *site, const uint32_t *words) {
    while (site && memcmp(site->words, words, site->word_count * sizeof *words) != 0) site = site->next;
    return site;
}

static void *allocate(Sites *sites, size_t bytes) {
    void *memory = address_map_allocate(&sites->map, bytes);
    sites->has_failed |= !memory;
    return memory;
}

Site *sites_get(Sites *sites, const Packet *packet) {
    Site **place = (Site **)address_map_slot(&sites->map, packet->address);
    Site *site = place ? with_words(*place, packet->words) : NULL;
    sites->has_failed |= !place;
    if (site || !place) return site;
    RegisterUse uses[2 * PACKET_MAX_INSNS * MAX_REGS];
    unsigned reads = list_uses(packet, false, uses), writes = list_uses(packet, true, uses + reads);
    if (!(site = allocate(sites, sizeof *site + (reads + writes) * sizeof *uses))) return NULL;
    site->read_count = (uint8_t)reads, site->write_count = (uint8_t)writes;
    memcpy(site->uses, uses, (reads + writes) * sizeof *uses);
    describe(site, packet, sites->parameters);
    site->next = *place;
    return *place = site;
}

const Site *sites_find(const Sites *sites, uint32_t address, const uint32_t *words) {
    Site **place = (Site **)address_map_find(&sites->map, address);
    return place ? with_words(*place, words) : NULL;
}

void sites_release(Sites *sites) { address_map_release(&sites->map); }

// Their costs.

void charge_wait(const Account *account, Site *site, Wait wait, unsigned cycles) {
    charge_stall(account, site, stall_for_register(wait.reg), cycles);
    if (account->wait) *account->wait = wait;
    if (!account->runs) return;
    WaitTotal **place = &site->waits; // in order, so that no engine leaves its mark on a report
    int64_t order = 1;
    while (*place && (order = (int64_t)(*place)->wait.producer - wait.producer ?: (*place)->wait.reg - wait.reg) < 0)
        place = &(*place)->next;
    if (order != 0) {
        WaitTotal *added = allocate(account->sites, sizeof *added);
        if (!added) return;
        *added = (WaitTotal){*place, wait, 0};
        *place = added;
    }
    (*place)->cycles += cycles * account->runs;
}

static void add_costs(void *sum, void *slot) {
    for (const Site *site = *(Site **)slot; site; site = site->next) costs_add(sum, &site->costs);
}

Costs sites_total(const Sites *sites) {
    Costs total = {0};
    address_map_visit(&sites->map, add_costs, &total);
    return total;
}

static void clear_costs(void *context, void *slot) {
    (void)context;
    for (Site *site = *(Site **)slot; site; site = site->next) site->costs = (Costs){0}, site->waits = NULL;
}

void sites_clear_costs(Sites *sites) { address_map_visit(&sites->map, clear_costs, NULL); }
