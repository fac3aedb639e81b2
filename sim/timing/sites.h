// A site is a packet as the timing model sees it: what it asks of the pipeline and of memory, and what it has cost.
#pragma once

#include "sim/timing/costs.h"
#include "sim/timing/parameters.h"
#include "exec/hooks/watch.h"
#include "base/address_map.h"

typedef struct RegisterUse {
    uint8_t reg, stage;
    uint16_t opcode;
} RegisterUse;

typedef enum BranchKind { BRANCH_DIRECT, BRANCH_INDIRECT, BRANCH_RETURN, BRANCH_LOOP0, BRANCH_LOOP1 } BranchKind;

typedef struct Branch {
    uint8_t kind;    // BranchKind
    bool is_guessed; // it is conditional, and not the end of a loop
    bool is_likely;
} Branch;

typedef enum RequestKind {
    REQUEST_LOAD,
    REQUEST_STORE,
    REQUEST_MEMOP,
    REQUEST_VECTOR_LOAD,
    REQUEST_VECTOR_STORE,
    REQUEST_GATHER_STORE,
    REQUEST_CACHE, // an instruction that manages the caches
} RequestKind;

typedef struct Request {
    uint8_t kind;   // RequestKind
    uint8_t source; // its first
    bool is_unaligned;
    uint16_t opcode;
    uint32_t offset; // of dcfetch
} Request;

typedef struct WaitTotal {
    struct WaitTotal *next;
    Wait wait;
    uint64_t cycles;
} WaitTotal;

enum { SITE_MAX_BRANCHES = 2, SITE_MAX_REQUESTS = 2 };

typedef struct Site {
    uint32_t address;
    uint8_t word_count, request_count, source_count, branch_count, read_count, write_count;
    Request requests[SITE_MAX_REQUESTS];
    WatchSource sources[WATCH_MAX_SOURCES];
    Branch branches[SITE_MAX_BRANCHES];
    bool has_hvx, has_guarded_access, may_conflict, has_new_value_store, has_late_jump, hints_jump, starts_loop;
    uint16_t slow_cycles;
    uint32_t words[PACKET_MAX_WORDS];
    struct Site *next; // other code that has been at its address
    WaitTotal *waits;
    Costs costs;
    RegisterUse uses[]; // the reads, then the writes
} Site;

static inline uint32_t site_end(const Site *site) { return site->address + 4 * site->word_count; }

typedef struct Sites {
    const Parameters *parameters;
    bool has_failed; // for lack of memory
    AddressMap map;
} Sites;

static inline Sites sites_for(const Parameters *parameters) {
    return (Sites){parameters, .map.slot_bytes = sizeof(Site *)};
}

Site *sites_get(Sites *sites, const Packet *packet); // NULL for lack of memory
const Site *sites_find(const Sites *sites, uint32_t address, const uint32_t *words);
Costs sites_total(const Sites *sites);
void sites_clear_costs(Sites *sites);
void sites_release(Sites *sites);

// Where costs go.
typedef struct Account {
    Sites *sites;
    uint64_t runs; // of each site that is charged; with 0 the model is only being asked
    Costs *copy;   // gets the costs of one run too, or is NULL
    Wait *wait;    // likewise
} Account;

static inline void count_event(const Account *account, Site *site, Cost cost, uint64_t count) {
    site->costs.of[cost] += count * account->runs;
    if (account->copy) account->copy->of[cost] += count;
}

// Gives the cycles back.
static inline uint64_t charge_stall(const Account *account, Site *site, Cost stall, uint64_t cycles) {
    if (cycles) count_event(account, site, stall, cycles), count_event(account, site, COST_CYCLES, cycles);
    return cycles;
}

void charge_wait(const Account *account, Site *site, Wait wait, unsigned cycles);
