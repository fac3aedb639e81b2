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

static int compare_packets(const void *left, const void *right) {
    const Packet *a = left, *b = right;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return a->word_count - b->word_count ?: memcmp(a->words, b->words, a->word_count * sizeof *a->words);
}

PacketTally *tally_packet(Tally *tally, const Packet *packet) {
    PacketTally **found = tfind(packet, &tally->packets, compare_packets);
    if (found) return *found;
    PacketTally *added = malloc(sizeof *added);
    if (added) *added = (PacketTally){.packet = *packet};
    if (added && tsearch(added, &tally->packets, compare_packets)) {
        tally->packet_count++;
        return added;
    }
    free(added);
    tally->failed = true;
    return NULL;
}

static EdgeKind edge_kind(const TallyOptions *options, const Packet *packet, unsigned branch, uint32_t target) {
    const Insn *insn = packet_branch(packet, branch);
    if (insn_is(insn, ROW_CALL)) return EDGE_CALL;
    if (insn_is(insn, ROW_HIDDEN | ROW_MONITOR) || target == NO_ADDRESS) return EDGE_JUMP;
    if (!insn_is(insn, ROW_DIRECT) && (insn_is(insn, ROW_LOAD) || memchr(insn->reg, REG_LR, insn->row->reg_count)))
        return EDGE_RETURN;
    bool is_tail_call = options->times_calls && options->enters_function(options->context, packet->address, target);
    return is_tail_call ? EDGE_TAIL_CALL : EDGE_JUMP;
}

Edge *tally_edge(Tally *tally, PacketTally *from, unsigned branch, uint32_t target) {
    Edge **place = &from->edges; // they are kept in order, so that no engine leaves its mark on a report
    while (*place && ((*place)->branch != branch ? (*place)->branch < branch : (*place)->target < target))
        place = &(*place)->next;
    if (*place && (*place)->branch == branch && (*place)->target == target) return *place;
    Edge *edge = malloc(sizeof *edge);
    tally->failed |= !edge;
    if (!edge) return NULL;
    *edge = (Edge){*place, branch, target, .kind = edge_kind(&tally->options, &from->packet, branch, target)};
    return *place = edge;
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
    *tally = (Tally){.follow_slowly = follow_slowly, .options = *options};
    if (!add_stack(tally)) {
        tally_destroy(tally);
        return NULL;
    }
    tally->stack = tally->stacks[0];
    return tally;
}

static void list_packet(const void *node, VISIT visit, void *context) {
    const PacketTally *packet = *(PacketTally *const *)node, ***end = context;
    if ((visit == postorder || visit == leaf) && packet->runs) *(*end)++ = packet;
}

const PacketTally **tally_finish(Tally *tally, size_t *count) {
    for (unsigned thread = 0; thread < tally->thread_count; thread++) {
        tally_switch_thread(tally, thread);
        while (tally->stack.top > tally->stack.first) end_top_call(&tally->stack, tally->stack.time);
    }
    const PacketTally **list = tally->failed ? NULL : calloc(tally->packet_count + 1, sizeof(PacketTally *)),
                      **end = list;
    if (!list) return NULL;
    twalk_r(tally->packets, list_packet, &end);
    *count = end - list;
    return list;
}

static void free_packet(void *packet) {
    for (Edge *edge = ((PacketTally *)packet)->edges, *next; edge; edge = next) {
        next = edge->next;
        free(edge);
    }
    free(packet);
}

void tally_destroy(Tally *tally) {
    if (!tally) return;
    if (tally->thread_count) tally->stacks[tally->thread] = tally->stack;
    for (unsigned thread = 0; thread < tally->thread_count; thread++) free(tally->stacks[thread].first);
    free(tally->stacks);
    tdestroy(tally->packets, free_packet);
    free(tally);
}
