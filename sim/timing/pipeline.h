// A thread's pipeline: the stalls that follow from the packets alone, and from which way their branches go.
#pragma once

#include "sim/timing/sites.h"
#include "exec/hooks/hook.h"

enum { PIPELINE_MAX_RESULTS = 24 };

// On its way to a register.
typedef struct Result {
    uint32_t producer;
    uint16_t opcode;
    uint8_t reg;
    uint8_t stage; // its write's, less the cycles since its packet issued
} Result;

// It keeps only what can still hold a packet up, so a program has few of these. Equal ones have equal bytes.
typedef struct Pipeline {
    uint8_t gap;      // between packets
    uint8_t hvx_wait; // before the next packet with HVX can issue
    bool has_jumped, has_hint;
    uint8_t loop_packets, loop_passes; // 1 + the packets since a loop was set up, while it may yet be a short one
    uint8_t unused, result_count;
    Result results[PIPELINE_MAX_RESULTS];
} Pipeline;

static inline size_t pipeline_bytes(const Pipeline *pipeline) {
    return offsetof(Pipeline, results) + pipeline->result_count * sizeof(Result);
}

// The two halves of a packet, between which it reaches memory. Each gives its cycles. `taken` is the number of a
// branch or FALLS_THROUGH, and `is_mispredicted` is about the first.
unsigned pipeline_issue(Pipeline *pipeline, Site *site, const Account *account);
unsigned pipeline_retire(Pipeline *pipeline, Site *site, unsigned taken, bool is_mispredicted, const Account *account);
