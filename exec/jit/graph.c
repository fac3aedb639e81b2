#include "exec/jit/graph.h"

#include "exec/profile/recording.h"
#include "base/hash_table.h"

enum { COLD_RATIO = 128, MAX_CANDIDATES = 4 * GRAPH_MAX_BLOCKS, MAX_BRANCHES = 4 * GRAPH_MAX_SEGMENTS };

// Blocks overlap, so what they know of one branch adds up.
typedef struct BranchCounts {
    uint32_t taken, passed;
} BranchCounts;

typedef struct Candidate {
    Block *block;
    uint64_t weight;
} Candidate;

typedef struct Selector {
    Graph *graph;
    const Scout *scout; // or NULL, for one block
    uint32_t threshold; // a way that was taken less often stays out
    unsigned candidate_count, branch_count;
    bool failed;
    HashTable members;  // the first Segment of each, by address
    HashTable branches; // of BranchCounts, by the packet's address plus the branch's number
    Candidate candidates[MAX_CANDIDATES];
    BranchCounts counts[MAX_BRANCHES];
} Selector;

static unsigned opcode_at(const Block *block, unsigned index) { return block_origins(block)[index].opcode; }

// That of the op before the exit at `index`.
static uint32_t branch_key(const Block *block, unsigned index) {
    const Op *ops = block->head.body;
    unsigned start = index - 1 - (index >= 2 && opcode_at(block, index - 2) == ORIGIN_COUNT);
    bool is_second =
        start >= 2 && opcode_at(block, start - 1) == ORIGIN_EXIT && ops[start - 2].packet == ops[index - 1].packet;
    return ops[index - 1].packet + is_second;
}

// The packet after that of the op at `index`, which is a call and so has it as an operand.
static uint32_t return_address(const Block *block, unsigned index) { return block->head.body[index].imm[1]; }

// Finding the blocks.

static void propose(Selector *selector, uint32_t address, uint32_t weight) {
    if (weight < selector->threshold || address == NO_ADDRESS || hash_table_get(&selector->members, address)) return;
    Candidate *candidate = selector->candidates, *end = candidate + selector->candidate_count;
    while (candidate < end && candidate->block->head.address != address) candidate++;
    if (candidate < end) {
        candidate->weight += weight;
    } else if (selector->candidate_count < MAX_CANDIDATES) {
        *candidate = (Candidate){selector->scout->find(selector->scout->context, address), weight};
        selector->candidate_count += candidate->block != NULL;
    }
}

static uint32_t times_taken(const Selector *selector, const Block *block, unsigned index) {
    return selector->scout->times_taken(selector->scout->context, &block->head.body[index]);
}

static uint32_t times_run(const Selector *selector, const Block *block) {
    uint32_t runs = 0;
    for (unsigned i = 0; i < block->op_count; i++)
        if (opcode_at(block, i) == ORIGIN_EXIT) runs += times_taken(selector, block, i);
    return runs;
}

static void count_branch(Selector *selector, uint32_t key, uint32_t taken, uint32_t passed) {
    BranchCounts **place = (BranchCounts **)hash_table_place(&selector->branches, key);
    selector->failed |= !place;
    if (place && !*place && selector->branch_count < MAX_BRANCHES)
        *(*place = &selector->counts[selector->branch_count++]) = (BranchCounts){0};
    if (place && *place) (*place)->taken += taken, (*place)->passed += passed;
}

static void add_member(Selector *selector, Block *block) {
    Graph *graph = selector->graph;
    void **place = hash_table_place(&selector->members, block->head.address);
    selector->failed |= !place;
    if (!place) return;
    *place = &graph->segments[graph->block_count];
    graph->blocks[graph->block_count++] = block;
    uint32_t left = times_run(selector, block);
    for (unsigned i = 0; i < block->op_count; i++) {
        if (opcode_at(block, i) != ORIGIN_EXIT) continue;
        uint32_t taken = times_taken(selector, block, i);
        unsigned opcode = opcode_at(block, i - 1);
        left -= taken;
        if (opcode != ORIGIN_END) count_branch(selector, branch_key(block, i), taken, left);
        bool calls = opcode != ORIGIN_END && isa_rows[opcode].flags & ROW_CALL;
        propose(selector, calls ? return_address(block, i - 1) : block->head.body[i].target, taken);
    }
}

static unsigned exit_count(const Block *block) {
    unsigned count = 0;
    for (unsigned i = 0; i < block->op_count; i++) count += opcode_at(block, i) == ORIGIN_EXIT;
    return count;
}

static void find_members(Selector *selector, Block *seed) {
    unsigned ops = 0, segments = 0;
    selector->candidates[selector->candidate_count++] = (Candidate){seed, 0};
    while (selector->candidate_count && selector->graph->block_count < GRAPH_MAX_BLOCKS && !selector->failed) {
        Candidate *hottest = selector->candidates;
        for (Candidate *other = hottest; other < selector->candidates + selector->candidate_count; other++)
            if (other->weight > hottest->weight) hottest = other;
        Block *block = hottest->block;
        *hottest = selector->candidates[--selector->candidate_count];
        ops += block->op_count;
        segments += exit_count(block) + 1;
        if (block != seed && (ops > selector->scout->max_ops || segments > GRAPH_MAX_SEGMENTS)) return;
        add_member(selector, block);
    }
}

// Cutting them into segments. That of a block's first op has the block's own number.

static Successor way_to(const Selector *selector, uint32_t address, uint32_t count, Fuel cost, Op *exit) {
    const Segment *member = address == NO_ADDRESS ? NULL : hash_table_get(&selector->members, address);
    return (Successor){true,    false, (int16_t)(member ? member - selector->graph->segments : NO_SEGMENT),
                       address, count, cost,
                       exit,    NULL};
}

static bool starts_packet(const Block *block, unsigned index) {
    unsigned before = index - 1 - (opcode_at(block, index - 1) == ORIGIN_EXIT);
    return block->head.body[before].packet != block->head.body[index].packet;
}

// Whether the op at `index` starts another member, to which control should pass.
static bool joins_member(const Selector *selector, const Block *block, unsigned index) {
    return starts_packet(block, index) && hash_table_get(&selector->members, block->head.body[index].packet);
}

static Successor way_to_packet(const Selector *selector, const Op *op, uint32_t count) {
    return way_to(selector, op->packet, count, cost_before(op), NULL);
}

// Gives the segment that goes on from there, if there is one.
static Segment *end_at_branch(Selector *selector, Segment *segment, unsigned exit_index) {
    Graph *graph = selector->graph;
    Block *block = segment->block;
    Op *exit = &block->head.body[exit_index];
    const BranchCounts *known = hash_table_get(&selector->branches, branch_key(block, exit_index));
    BranchCounts counts = known ? *known : (BranchCounts){0};
    uint64_t flags = isa_rows[opcode_at(block, exit_index - 1)].flags;
    segment->taken = way_to(selector, exit->target, counts.taken, exit->cost, exit);
    if (counting_op(segment)) segment->taken.timed = counting_op(segment)->way;
    if (flags & ROW_CALL) {
        segment->taken.segment = NO_SEGMENT;
        segment->returned = way_to(selector, return_address(block, exit_index - 1), counts.taken, 0, NULL);
    }
    if (!(flags & ROW_CONDITIONAL)) return NULL;
    bool is_mid_packet = !starts_packet(block, exit_index + 1), is_cold = selector->scout && !counts.passed;
    if (!is_mid_packet && (is_cold || joins_member(selector, block, exit_index + 1))) {
        segment->next = way_to_packet(selector, exit + 1, counts.passed);
        if (opcode_at(block, exit_index + 1) == ORIGIN_END) segment->next.timed = exit[1].way;
        return NULL;
    }
    segment->next = (Successor){true, is_mid_packet, (int16_t)graph->segment_count, .count = counts.passed};
    graph->segments[graph->segment_count] = (Segment){block, .first = (uint16_t)(exit_index + 1)};
    return &graph->segments[graph->segment_count++];
}

static void cut_block(Selector *selector, Segment *segment) {
    Block *block = segment->block;
    uint32_t runs = selector->scout ? times_run(selector, block) : 0;
    for (unsigned i = 0; segment; i++) {
        Op *op = &block->head.body[i];
        unsigned opcode = opcode_at(block, i);
        segment->end = (uint16_t)i;
        if (opcode == ORIGIN_EXIT) {
            if (selector->scout) runs -= times_taken(selector, block, i);
            segment = end_at_branch(selector, segment, i);
            continue;
        }
        if (i > segment->first && !block->is_paced && joins_member(selector, block, i))
            segment->next = way_to_packet(selector, op, runs);
        else if (opcode == ORIGIN_END)
            segment->next = way_to(selector, op[1].target, runs, op[1].cost, &op[1]);
        if (opcode == ORIGIN_END) segment->next.timed = op->way;
        if (segment->next.exists || opcode == ORIGIN_SLOW_PATH) return;
    }
}

// In postorder, with the hotter way last, so that it comes first when the order is turned round.
static void visit(Graph *graph, const Successor *way) {
    if (!way->exists || way->segment == NO_SEGMENT) return;
    Segment *segment = &graph->segments[way->segment];
    if (segment->predecessors++) return;
    const Successor *taken = segment->returned.exists ? &segment->returned : &segment->taken;
    bool is_taken = taken->count > segment->next.count;
    visit(graph, is_taken ? &segment->next : taken);
    visit(graph, is_taken ? taken : &segment->next);
    if (segment->returned.exists && segment->returned.segment != NO_SEGMENT)
        graph->segments[segment->returned.segment].is_entry = true;
    graph->order[graph->order_count++] = (uint16_t)way->segment;
}

static void connect(Selector *selector) {
    Graph *graph = selector->graph;
    graph->segment_count = graph->block_count;
    for (unsigned i = 0; i < graph->block_count; i++)
        graph->segments[i] = (Segment){.block = graph->blocks[i], .is_entry = i == 0};
    for (unsigned i = 0; i < graph->block_count; i++) cut_block(selector, &graph->segments[i]);
    graph->order_count = 0;
    visit(graph, &(Successor){.exists = true});
    graph->segments[0].predecessors--;
    for (unsigned i = 0, j = graph->order_count - 1; i < j; i++, j--) {
        uint16_t other = graph->order[i];
        graph->order[i] = graph->order[j];
        graph->order[j] = other;
    }
}

static void start(Selector *selector, Graph *graph, const Scout *scout) {
    memset(selector, 0, offsetof(Selector, candidates));
    selector->graph = graph;
    selector->scout = scout;
    graph->block_count = 0;
}

void graph_of_block(Graph *graph, Block *block) {
    Selector selector;
    start(&selector, graph, NULL);
    graph->blocks[graph->block_count++] = block;
    connect(&selector);
}

bool graph_of_region(Graph *graph, Block *seed, const Scout *scout) {
    Selector selector;
    start(&selector, graph, scout);
    selector.threshold = 1 + times_run(&selector, seed) / COLD_RATIO;
    find_members(&selector, seed);
    if (!selector.failed) connect(&selector);
    hash_table_release(&selector.members);
    hash_table_release(&selector.branches);
    return !selector.failed;
}
