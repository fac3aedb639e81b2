#include "exec/profile/recording.h"

#include <search.h>
#include <stdlib.h>

enum { FIRST_STACK_CALLS = 8 };

// Calls.

static bool resize_stack(CallStack *stack, size_t calls) {
    ptrdiff_t depth = stack->first ? stack->top - stack->first : 0;
    OpenCall *first = reallocarray(stack->first, calls, sizeof *first);
    if (!first) return false;
    *first = (OpenCall){.return_address = NO_ADDRESS};
    *stack = (CallStack){first, first + depth, first + calls - 1, stack->time};
    return true;
}

// An endless chain of tail calls would fill any stack, so at some depth the newer half of the calls count as over.
static void push_on_full_stack(Profile *profile, OpenCall call) {
    CallStack *stack = &profile->stack;
    size_t calls = stack->last + 1 - stack->first;
    profile->cut_calls_short |= calls == MAX_STACK_CALLS;
    if (calls == MAX_STACK_CALLS || !resize_stack(stack, 2 * calls))
        while (stack->top >= stack->first + calls / 2) end_top_call(profile, call.start);
    start_call(profile, call);
}

// A return that does not match the last call, as from longjmp, ends those whose frames it has left.
static void unwind(Profile *profile, OpenCall taken) {
    const CallStack *stack = &profile->stack;
    const OpenCall *call = stack->top;
    while (call > stack->first && call->return_address == NO_ADDRESS) call--;
    if (call > stack->first && call->return_address == taken.edge->target)
        while (stack->top >= call) end_top_call(profile, taken.start);
    else
        while (stack->top > stack->first && stack->top->stack_pointer <= taken.stack_pointer)
            end_top_call(profile, taken.start);
}

void profile_follow_slowly(Profile *profile, OpenCall taken) {
    if (taken.edge->kind == EDGE_RETURN)
        unwind(profile, taken);
    else
        push_on_full_stack(profile, taken);
}

bool profile_add_stack(Profile *profile) {
    CallStack *stacks = reallocarray(profile->stacks, profile->thread_count + 1, sizeof *stacks);
    if (!stacks) return false;
    profile->stacks = stacks;
    stacks[profile->thread_count] = (CallStack){0};
    if (!resize_stack(&stacks[profile->thread_count], FIRST_STACK_CALLS)) return false;
    profile->thread_count++;
    return true;
}

void profile_add_costs(const Profile *profile, const Edge *edge, int sign) {
    for (unsigned i = 0; i < profile->options.cost_count; i++) edge->costs[i] += sign * profile->options.costs[i];
}

// All threads add to the same costs, so for those a thread's calls end with its turn.
static void add_open_costs(const Profile *profile, int sign) {
    for (const OpenCall *call = profile->stack.top; profile->options.costs && call > profile->stack.first; call--)
        profile_add_costs(profile, call->edge, sign);
}

void profile_switch_thread(Profile *profile, unsigned thread) {
    if (thread == profile->thread) return;
    add_open_costs(profile, 1);
    profile->stacks[profile->thread] = profile->stack;
    while (!profile->failed && thread >= profile->thread_count) profile->failed = !profile_add_stack(profile);
    if (!profile->failed) profile->thread = thread;
    profile->stack = profile->stacks[profile->thread];
    add_open_costs(profile, -1);
}

// Packets and edges.

static EdgeKind branch_kind(const Insn *insn) {
    if (insn_is(insn, ROW_CALL)) return EDGE_CALL;
    if (insn_is(insn, ROW_HIDDEN | ROW_MONITOR)) return EDGE_JUMP;
    return row_returns(insn->row, insn->reg) ? EDGE_RETURN : EDGE_TAIL_CALL;
}

static void describe(PacketProfile *added, const Packet *packet) {
    added->address = packet->address;
    added->word_count = packet->word_count;
    added->hvx_count = packet->hvx_count;
    memcpy(added->words, packet->words, packet->word_count * sizeof *packet->words);
    unsigned branches = 0;
    FOR_EACH_INSN(insn, packet) {
        if (!insn->hidden) added->opcodes[added->instruction_count++] = insn_opcode(insn);
        if (insn_is(insn, ROW_BRANCH)) added->kinds[branches++] = branch_kind(insn);
    }
}

static void *allocate(Profile *profile, size_t bytes) {
    void *memory = address_map_allocate(&profile->packets, bytes);
    profile->failed |= !memory;
    return memory;
}

// Packets at one address, like the edges of one packet, are kept in order, so that no engine leaves its mark on a
// report.
PacketProfile *profile_packet(Profile *profile, const Packet *packet) {
    PacketProfile **place = (PacketProfile **)address_map_slot(&profile->packets, packet->address);
    profile->failed |= !place;
    if (!place) return NULL;
    int order = 1;
    while (*place && (order = memcmp((*place)->words, packet->words, packet->word_count * sizeof *packet->words)) < 0)
        place = &(*place)->next;
    if (order == 0) return *place;
    PacketProfile *added = allocate(profile, sizeof *added);
    if (!added) return NULL;
    describe(added, packet);
    added->next = *place;
    profile->packet_count++;
    return *place = added;
}

static EdgeKind edge_kind(const ProfileOptions *options, const PacketProfile *from, unsigned branch, uint32_t target) {
    if (from->kinds[branch] != EDGE_TAIL_CALL) return from->kinds[branch];
    return options->times_calls && options->enters_function(options->context, from->address, target) ? EDGE_TAIL_CALL
                                                                                                     : EDGE_JUMP;
}

// Last to first.
static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    return (int)b->branch - (int)a->branch ?: (a->target < b->target) - (a->target > b->target);
}

Edge *profile_edge(Profile *profile, PacketProfile *from, unsigned branch, uint32_t target) {
    Edge wanted = {.from = from, .branch = branch, .target = target};
    Edge **known = (Edge **)tfind(&wanted, &from->edge_tree, compare_edges);
    if (known) return *known;
    Edge *edge = allocate(profile, sizeof *edge);
    if (!edge) return NULL;
    *edge = wanted;
    edge->kind = edge_kind(&profile->options, from, branch, target);
    if (profile->options.costs && (edge->kind == EDGE_CALL || edge->kind == EDGE_TAIL_CALL))
        edge->costs = allocate(profile, profile->options.cost_count * sizeof *edge->costs);
    profile->failed |= !tsearch(edge, &from->edge_tree, compare_edges);
    return profile->failed ? NULL : edge;
}

void profile_step(Profile *profile, const Cpu *cpu, const PacketRecord *record) {
    const Packet *packet = &record->packet;
    PacketProfile *from = profile_packet(profile, packet);
    profile->stack.time++;
    if (from) from->runs++;
    if (!from || record->taken < 0) return;
    Edge *edge =
        profile_edge(profile, from, packet_branch(packet, 0) != &packet->insns[record->taken], cpu->reg[REG_PC]);
    if (edge) edge->count++;
    if (!edge || edge->kind == EDGE_JUMP || !profile->options.times_calls) return;
    uint32_t return_address = edge->kind == EDGE_CALL ? packet_next_address(packet) : NO_ADDRESS;
    profile_follow(profile, edge->kind, edge->target,
                   (OpenCall){edge, profile->stack.time, return_address, cpu->reg[REG_SP]});
}
