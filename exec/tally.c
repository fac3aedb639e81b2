#include "exec/tallying.h"

#include <search.h>
#include <stdlib.h>

enum { FIRST_STACK_CALLS = 8, MAX_STACK_CALLS = 1 << 20 };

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
static void push_on_full_stack(CallStack *stack, OpenCall call) {
    size_t calls = stack->last + 1 - stack->first;
    if (calls == MAX_STACK_CALLS || !resize_stack(stack, 2 * calls))
        while (stack->top >= stack->first + calls / 2) end_top_call(stack, call.start);
    *++stack->top = call;
}

// A return that does not match the last call, as from longjmp, ends those whose frames it has left.
static void unwind(CallStack *stack, OpenCall taken) {
    const OpenCall *call = stack->top;
    while (call > stack->first && call->return_address == NO_ADDRESS) call--;
    if (call > stack->first && call->return_address == taken.edge->target)
        while (stack->top >= call) end_top_call(stack, taken.start);
    else
        while (stack->top > stack->first && stack->top->stack_pointer <= taken.stack_pointer)
            end_top_call(stack, taken.start);
}

static void follow_slowly(Tally *tally, OpenCall taken) {
    if (taken.edge->kind == EDGE_RETURN)
        unwind(&tally->stack, taken);
    else
        push_on_full_stack(&tally->stack, taken);
}

static bool add_stack(Tally *tally) {
    CallStack *stacks = reallocarray(tally->stacks, tally->thread_count + 1, sizeof *stacks);
    if (!stacks) return false;
    tally->stacks = stacks;
    stacks[tally->thread_count] = (CallStack){0};
    if (!resize_stack(&stacks[tally->thread_count], FIRST_STACK_CALLS)) return false;
    tally->thread_count++;
    return true;
}

void tally_switch_thread(Tally *tally, unsigned thread) {
    tally->stacks[tally->thread] = tally->stack;
    while (!tally->failed && thread >= tally->thread_count) tally->failed = !add_stack(tally);
    if (!tally->failed) tally->thread = thread;
    tally->stack = tally->stacks[tally->thread];
}

// Packets and edges.

static EdgeKind branch_kind(const Insn *insn) {
    if (insn_is(insn, ROW_CALL)) return EDGE_CALL;
    if (insn_is(insn, ROW_HIDDEN | ROW_MONITOR)) return EDGE_JUMP;
    bool returns =
        !insn_is(insn, ROW_DIRECT) && (insn_is(insn, ROW_LOAD) || memchr(insn->reg, REG_LR, insn->row->reg_count));
    return returns ? EDGE_RETURN : EDGE_TAIL_CALL;
}

static void describe(PacketTally *added, const Packet *packet) {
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

static void *allocate(Tally *tally, size_t bytes) {
    void *memory = address_map_allocate(&tally->packets, bytes);
    tally->failed |= !memory;
    return memory;
}

// Packets at one address, like the edges of one packet, are kept in order, so that no engine leaves its mark on a
// report.
PacketTally *tally_packet(Tally *tally, const Packet *packet) {
    PacketTally **place = (PacketTally **)address_map_slot(&tally->packets, packet->address);
    tally->failed |= !place;
    if (!place) return NULL;
    int order = 1;
    while (*place && (order = memcmp((*place)->words, packet->words, packet->word_count * sizeof *packet->words)) < 0)
        place = &(*place)->next;
    if (order == 0) return *place;
    PacketTally *added = allocate(tally, sizeof *added);
    if (!added) return NULL;
    describe(added, packet);
    added->next = *place;
    tally->packet_count++;
    return *place = added;
}

static EdgeKind edge_kind(const TallyOptions *options, const PacketTally *from, unsigned branch, uint32_t target) {
    if (from->kinds[branch] != EDGE_TAIL_CALL) return from->kinds[branch];
    return options->times_calls && options->enters_function(options->context, from->address, target) ? EDGE_TAIL_CALL
                                                                                                     : EDGE_JUMP;
}

// Last to first.
static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    if (a->from != b->from) return (uintptr_t)a->from < (uintptr_t)b->from ? 1 : -1;
    return (int)b->branch - (int)a->branch ?: (a->target < b->target) - (a->target > b->target);
}

Edge *tally_edge(Tally *tally, PacketTally *from, unsigned branch, uint32_t target) {
    Edge wanted = {.from = from, .branch = branch, .target = target};
    Edge **known = (Edge **)tfind(&wanted, &tally->edges, compare_edges);
    if (known) return *known;
    Edge *edge = allocate(tally, sizeof *edge);
    if (!edge) return NULL;
    *edge = wanted;
    edge->kind = edge_kind(&tally->options, from, branch, target);
    tally->failed |= !tsearch(edge, &tally->edges, compare_edges);
    return tally->failed ? NULL : edge;
}

static void list_edge(const void *node, VISIT visit, int depth) {
    (void)depth;
    if (visit != postorder && visit != leaf) return;
    Edge *edge = *(Edge *const *)node;
    edge->next = edge->from->edges;
    edge->from->edges = edge;
}

void tally_step(Tally *tally, const Cpu *cpu, const PacketRecord *record) {
    const Packet *packet = &record->packet;
    PacketTally *from = tally_packet(tally, packet);
    tally->stack.time++;
    if (from) from->runs++;
    if (!from || record->taken < 0) return;
    Edge *edge = tally_edge(tally, from, packet_branch(packet, 0) != &packet->insns[record->taken], cpu->reg[REG_PC]);
    if (edge) edge->count++;
    if (!edge || edge->kind == EDGE_JUMP || !tally->options.times_calls) return;
    uint32_t return_address = edge->kind == EDGE_CALL ? packet_next_address(packet) : NO_ADDRESS;
    tally_follow(tally, edge->kind, edge->target,
                 (OpenCall){edge, tally->stack.time, return_address, cpu->reg[REG_SP]});
}

// The whole.

Tally *tally_create(const TallyOptions *options) {
    Tally *tally = malloc(sizeof *tally);
    if (!tally) return NULL;
    *tally = (Tally){.follow_slowly = follow_slowly, .options = *options, .packets.slot_bytes = sizeof(PacketTally *)};
    if (!add_stack(tally)) {
        tally_destroy(tally);
        return NULL;
    }
    tally->stack = tally->stacks[0];
    return tally;
}

static void list_packets(void *context, void *slot) {
    const PacketTally ***end = (const PacketTally ***)context;
    for (const PacketTally *packet = *(PacketTally **)slot; packet; packet = packet->next)
        if (packet->runs) *(*end)++ = packet;
}

const PacketTally **tally_finish(Tally *tally, size_t *count) {
    for (unsigned thread = 0; thread < tally->thread_count; thread++) {
        tally_switch_thread(tally, thread);
        while (tally->stack.top > tally->stack.first) end_top_call(&tally->stack, tally->stack.time);
    }
    const PacketTally **list = tally->failed ? NULL : calloc(tally->packet_count + 1, sizeof(PacketTally *)),
                      **end = list;
    if (!list) return NULL;
    twalk(tally->edges, list_edge);
    address_map_visit(&tally->packets, list_packets, (void *)&end);
    *count = end - list;
    return list;
}

static void leave_edge(void *edge) { (void)edge; }

void tally_destroy(Tally *tally) {
    if (!tally) return;
    if (tally->thread_count) tally->stacks[tally->thread] = tally->stack;
    for (unsigned thread = 0; thread < tally->thread_count; thread++) free(tally->stacks[thread].first);
    free(tally->stacks);
    tdestroy(tally->edges, leave_edge);
    address_map_release(&tally->packets);
    free(tally);
}
