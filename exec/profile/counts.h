// What a profile holds.
#pragma once

#include "decode/packet.h"

#include <stddef.h>

enum { PROFILE_MAX_BRANCHES = 2, PROFILE_MAX_INSTRUCTIONS = 4, MAX_STACK_CALLS = 1 << 20 };

typedef enum EdgeKind { EDGE_JUMP, EDGE_CALL, EDGE_TAIL_CALL, EDGE_RETURN } EdgeKind;

// One of the places to which a packet branches. Its count may be 0.
typedef struct Edge {
    struct Edge *next;
    struct PacketProfile *from;
    unsigned branch; // which of the packet's, as for packet_branch
    uint32_t target;
    EdgeKind kind;
    uint64_t count;
    uint64_t inclusive; // of timed calls: the packets that their threads ran before they were over
    uint64_t *costs;    // likewise for ProfileOptions.costs, or NULL
} Edge;

typedef struct PacketProfile {
    uint64_t runs;
    Edge *edges;                // from profile_finish on
    void *edge_tree;            // for tsearch, since one indirect branch may have any number
    struct PacketProfile *next; // other code that has been at its address
    uint32_t address, words[PACKET_MAX_WORDS];
    uint16_t opcodes[PROFILE_MAX_INSTRUCTIONS];
    uint8_t word_count, instruction_count, hvx_count;
    uint8_t kinds[PROFILE_MAX_BRANCHES]; // EdgeKind; EDGE_TAIL_CALL where that depends on the target
} PacketProfile;

static inline uint32_t profile_next_address(const PacketProfile *packet) {
    return packet->address + 4 * packet->word_count;
}

typedef struct ProfileOptions {
    bool times_calls;
    // With times_calls: whether a jump leads to the start of another function, and so is a tail call.
    bool (*enters_function)(void *context, uint32_t from, uint32_t to);
    void *context;
    // With times_calls: more counts, which are up to date at each branch.
    const uint64_t *costs;
    unsigned cost_count;
} ProfileOptions;

typedef struct Profile Profile;

// A packet's branch number `index`, or NULL. The end of a loop is a branch too.
static inline const Insn *packet_branch(const Packet *packet, unsigned index) {
    FOR_EACH_INSN(insn, packet)
        if (insn_is(insn, ROW_BRANCH) && index-- == 0) return insn;
    return NULL;
}
