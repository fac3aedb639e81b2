#include "exec/jit/vector/shuffles.h"

#include "exec/jit/vector/template.h"

#include <stdlib.h>
#include <string.h>

#define FOR_EACH_BYTE(i, set)                                                                       \
    for (uint64_t rest_##i = (set), i; rest_##i && (i = (uint64_t)__builtin_ctzll(rest_##i), true); \
         rest_##i &= rest_##i - 1)

static Part make(Dag *dag, VectorOp op, unsigned imm, Part a, Part b) {
    return dag_node(dag, (PartNode){op, (uint8_t)imm, .a = a, .b = b});
}

// Windows. The host loads from any address at no cost, which may move the bytes for nothing.

static int32_t address_of(const Dag *dag, Source source) {
    return dag->nodes[source_part(source)].offset + (int32_t)source_byte(source);
}

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
static int32_t greatest(int32_t a, int32_t b) { return a > b ? a : b; }

// A load that puts each of these bytes into the lane that wants it, or ZEROS. It stays within what was loaded anyway.
// One that straddled two registers would wait for the stores to them.
static Part window_for(Dag *dag, const Source *sources, uint64_t bytes) {
    unsigned first = (unsigned)__builtin_ctzll(bytes), base = dag->nodes[source_part(sources[first])].base;
    int32_t start = INT32_MAX, last_start = INT32_MIN, low = INT32_MAX, high = INT32_MIN, from = INT32_MIN,
            to = INT32_MAX;
    FOR_EACH_BYTE(i, bytes) {
        int32_t offset = dag->nodes[source_part(sources[i])].offset, address = address_of(dag, sources[i]);
        start = least(start, offset), last_start = greatest(last_start, offset);
        low = least(low, address), high = greatest(high, address);
        from = greatest(from, address - (int32_t)(i | (LANE_BYTES - 1))),
        to = least(to, address - (int32_t)(i & -LANE_BYTES));
    }
    from = greatest(from, start), to = least(to, last_start);
    if (from <= to && (base < MAX_BASES || start == last_start))
        return dag_load(dag, base, greatest(from, least(to, address_of(dag, sources[first]) - (int32_t)first)),
                        dag->width);
    low = base < MAX_BASES ? least(low, last_start + (int32_t)dag->width - LANE_BYTES) : low & -LANE_BYTES;
    return high - low < LANE_BYTES ? dag_load(dag, base, low, LANE_BYTES) : ZEROS;
}

static void use_windows(Dag *dag, Source *sources) {
    uint64_t loaded = 0;
    for (unsigned i = 0; i < dag->width; i++) {
        const PartNode *node = &dag->nodes[source_part(sources[i])];
        loaded |= (uint64_t)(node->op == V_LOAD && node->imm == dag->width) << i;
    }
    while (loaded) {
        Source first = sources[__builtin_ctzll(loaded)];
        unsigned base = dag->nodes[source_part(first)].base;
        uint64_t near = 0;
        FOR_EACH_BYTE(i, loaded) {
            bool is_near = base < MAX_BASES
                               ? dag->nodes[source_part(sources[i])].base == base &&
                                     abs(address_of(dag, sources[i]) - address_of(dag, first)) < (int)dag->width
                               : source_part(sources[i]) == source_part(first);
            near |= (uint64_t)is_near << i;
        }
        Part window = window_for(dag, sources, near);
        FOR_EACH_BYTE(i, window == ZEROS ? 0 : near)
        sources[i] = source_in(window, (unsigned)(address_of(dag, sources[i]) - dag->nodes[window].offset));
        loaded &= ~near;
    }
    for (unsigned i = 0; i < dag->width; i++) // of a part that repeats itself, the nearest copy will do
        if (sources[i]) sources[i] |= i & -dag_period(dag, source_part(sources[i]));
}

// Within lanes. A table has an index below LANE_BYTES for each byte, or ZERO_BYTE; that for two operands has indices
// from LANE_BYTES up for the second.

// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): a part has two lanes at least

static bool repeats(const Dag *dag, const uint8_t *table) {
    return !memcmp(table, table + LANE_BYTES, dag->width - LANE_BYTES);
}

// Whether the first lane moves whole elements of this size.
static bool moves_elements(const uint8_t *table, unsigned size) {
    for (unsigned i = 0; i < LANE_BYTES; i++)
        if (table[i] & ZERO_BYTE || table[i] != (table[i & -size] & -size) + i % size) return false;
    return true;
}

static unsigned word_picks(const uint8_t *table) {
    unsigned picks = 0;
    for (unsigned i = 0; i < 4; i++) picks |= table[4 * (size_t)i] / 4U % 4 << 2 * i;
    return picks;
}

static bool shifts(const uint8_t *table, unsigned size, int bytes) {
    for (unsigned i = 0; i < LANE_BYTES; i++)
        if (table[i] != (((i + (unsigned)bytes) ^ i) < size ? i + (unsigned)bytes : ZERO_BYTE)) return false;
    return true;
}

static bool is_in_place(const Dag *dag, const uint8_t *table) {
    for (unsigned i = 0; i < dag->width; i++)
        if (table[i] != ZERO_BYTE && table[i] % LANE_BYTES != i % LANE_BYTES) return false;
    return true;
}

static Part mask_below(Dag *dag, const uint8_t *table, unsigned limit) {
    uint8_t mask[MAX_PART_BYTES];
    for (unsigned i = 0; i < dag->width; i++) mask[i] = table[i] < limit ? UINT8_MAX : 0;
    return dag_constant(dag, mask);
}

static Part from_one(Dag *dag, Part part, const uint8_t *table) {
    if (is_in_place(dag, table))
        return memchr(table, ZERO_BYTE, dag->width) ? make(dag, V_AND, 0, part, mask_below(dag, table, ZERO_BYTE))
                                                    : part;
    if (repeats(dag, table)) {
        if (moves_elements(table, 4)) return make(dag, V_PICK_WORDS, word_picks(table), part, ZEROS);
        for (int bytes = 1; bytes < 4; bytes++) {
            if (shifts(table, 4, bytes)) return make(dag, V_SHR_W_BY, 8U * (unsigned)bytes, part, ZEROS);
            if (shifts(table, 4, -bytes)) return make(dag, V_SHL_W_BY, 8U * (unsigned)bytes, part, ZEROS);
        }
        if (shifts(table, 2, 1) || shifts(table, 2, -1))
            return make(dag, table[0] == ZERO_BYTE ? V_SHL_H_BY : V_SHR_H_BY, 8, part, ZEROS);
    }
    return make(dag, V_LOOK_UP, 0, part, dag_constant(dag, table));
}

static bool interleaves(const uint8_t *table, unsigned size) {
    for (unsigned i = 0; i < LANE_BYTES; i++)
        if (table[i] != (table[0] & 8) + i / size % 2 * LANE_BYTES + i / (2 * size) * size + i % size) return false;
    return true;
}

static bool aligns(const uint8_t *table) {
    for (unsigned i = 0; i < LANE_BYTES; i++)
        if (table[i] != table[0] + i) return false;
    return true;
}

// The bits that say which elements come from the second operand, or -1 if they are not whole.
static int blend_bits(const uint8_t *table, unsigned size) {
    int bits = 0;
    for (unsigned i = 0; i < 8 * size; i++) {
        if ((table[i] ^ table[i & -size]) & LANE_BYTES) return -1;
        bits |= table[i] / LANE_BYTES << i / size;
    }
    return bits;
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

// One instruction for two operands, of which the first gives the first byte; or V_NOTHING.
static PartNode from_two(const Dag *dag, Part a, Part b, const uint8_t *table) {
    static const uint8_t opcodes[][2] = {
        [1] = {0x60, 0x68}, [2] = {0x61, 0x69}, [4] = {0x62, 0x6a}, [8] = {0x6c, 0x6d}};
    if (memchr(table, ZERO_BYTE, dag->width)) return (PartNode){.op = V_NOTHING};
    if (is_in_place(dag, table)) {
        int words = dag->width < MAX_PART_BYTES ? blend_bits(table, 4) : -1, halves = blend_bits(table, 2);
        if (words >= 0) return (PartNode){V_BLEND_WORDS, (uint8_t)words, .a = a, .b = b};
        if (halves >= 0 && dag->width < MAX_PART_BYTES && repeats(dag, table))
            return (PartNode){V_BLEND_HALVES, (uint8_t)halves, .a = a, .b = b};
        return (PartNode){V_BLEND, .b = a, .c = b};
    }
    if (!repeats(dag, table)) return (PartNode){.op = V_NOTHING};
    if (aligns(table)) return (PartNode){V_ALIGN, table[0], .a = b, .b = a};
    for (unsigned size = 1; size < LANE_BYTES; size *= 2)
        if (interleaves(table, size)) return (PartNode){V_INTERLEAVE, opcodes[size][table[0] / 8], .a = a, .b = b};
    if (moves_elements(table, 4) && table[4] < LANE_BYTES && table[8] >= LANE_BYTES && table[12] >= LANE_BYTES)
        return (PartNode){V_PAIR_WORDS, (uint8_t)word_picks(table), .a = a, .b = b};
    return (PartNode){.op = V_NOTHING};
}

// Across lanes. Each lane that gives bytes is first brought to where they are wanted.

enum { MAX_OPERANDS_OF_SHUFFLE = MAX_PART_BYTES };

typedef struct Gathering {
    unsigned count;
    unsigned crossings;                       // operands that must be made first
    Source lanes[MAX_OPERANDS_OF_SHUFFLE][2]; // the starts of an operand's two, or on AVX-512 of the whole; or 0
    uint8_t operand_of[MAX_PART_BYTES];
} Gathering;

static unsigned add_distinct(Source *list, unsigned count, Source source) {
    list[count] = source;
    unsigned at = 0;
    while (list[at] != source) at++;
    return at;
}

static void gather_halves(Gathering *gathering, const Source *sources) {
    Source lanes[2][LANE_BYTES + 1];
    uint8_t ranks[2 * LANE_BYTES], places[2][LANE_BYTES];
    unsigned counts[2] = {0}, paired[2] = {0};
    for (unsigned i = 0; i < 2 * LANE_BYTES; i++) {
        unsigned side = i / LANE_BYTES;
        ranks[i] = sources[i] ? (uint8_t)add_distinct(lanes[side], counts[side], sources[i] & -LANE_BYTES) : 0;
        counts[side] += sources[i] && ranks[i] == counts[side];
    }
    unsigned whole = 0;
    for (unsigned low = 0; low < counts[0]; low++) {
        unsigned high = add_distinct(lanes[1], counts[1], lanes[0][low] + LANE_BYTES);
        if (high == counts[1]) continue;
        places[0][low] = places[1][high] = (uint8_t)whole++;
        paired[0] |= 1U << low, paired[1] |= 1U << high;
    }
    gathering->count = counts[0] > counts[1] ? counts[0] : counts[1];
    memset(gathering->lanes, 0, gathering->count * sizeof *gathering->lanes);
    for (unsigned side = 0; side < 2; side++) {
        for (unsigned rank = 0, next = whole; rank < counts[side]; rank++) {
            if (!(paired[side] >> rank & 1)) places[side][rank] = (uint8_t)next++;
            gathering->lanes[places[side][rank]][side] = lanes[side][rank];
        }
    }
    for (unsigned i = 0; i < 2 * LANE_BYTES; i++)
        gathering->operand_of[i] = sources[i] ? places[i / LANE_BYTES][ranks[i]] : UINT8_MAX;
    gathering->crossings = 0;
    for (Source(*pair)[2] = gathering->lanes; pair < gathering->lanes + gathering->count; pair++) {
        for (unsigned side = 0; side < 2; side++)
            if (!(*pair)[side]) (*pair)[side] = ((*pair)[!side] & ~LANE_BYTES) | side * LANE_BYTES;
        gathering->crossings += (*pair)[1] != (*pair)[0] + LANE_BYTES;
    }
}

static void gather_parts(Gathering *gathering, const Source *sources) {
    Source parts[MAX_PART_BYTES + 1];
    gathering->count = gathering->crossings = 0;
    for (unsigned i = 0; i < MAX_PART_BYTES; i++) {
        Source start = sources[i] & -MAX_PART_BYTES;
        unsigned at = start ? add_distinct(parts, gathering->count, start) : UINT8_MAX;
        gathering->operand_of[i] = (uint8_t)at;
        if (at == gathering->count) gathering->lanes[gathering->count++][0] = start;
        if (start && (sources[i] ^ i) % MAX_PART_BYTES >= LANE_BYTES) gathering->crossings = 1;
    }
}

static void gather(const Dag *dag, Gathering *gathering, const Source *sources) {
    (dag->width == MAX_PART_BYTES ? gather_parts : gather_halves)(gathering, sources);
}

static Part pick_lanes(Dag *dag, Source low, Source high) {
    unsigned from_low = source_byte(low) / LANE_BYTES, from_high = source_byte(high) / LANE_BYTES;
    if (from_low < from_high && source_part(low) == source_part(high)) return source_part(low);
    if (from_low < from_high) return make(dag, V_BLEND_WORDS, 0xf0, source_part(low), source_part(high));
    return make(dag, V_PICK_LANES, from_low | (2 + from_high) << 4, source_part(low), source_part(high));
}

static Part operand(Dag *dag, const Gathering *gathering, unsigned index) {
    const Source *lanes = gathering->lanes[index];
    return dag->width == MAX_PART_BYTES ? source_part(lanes[0]) : pick_lanes(dag, lanes[0], lanes[1]);
}

// For the operand `first`, and for `second` unless that is the same. Indices are taken modulo `span`.
static void fill_table(const Dag *dag, const Gathering *gathering, const Source *sources, unsigned first,
                       unsigned second, unsigned span, uint8_t *table) {
    for (unsigned i = 0; i < dag->width; i++) {
        unsigned from = gathering->operand_of[i], index = sources[i] & (span - 1);
        table[i] = (uint8_t)(from == first ? index : from == second ? span + index : ZERO_BYTE);
    }
}

// With the numbers of the operands in place of parts.
static PartNode single_instruction(const Dag *dag, const Gathering *gathering, const Source *sources, uint8_t *table) {
    unsigned first = gathering->operand_of[0];
    if (gathering->count != 2 || first > 1) return (PartNode){.op = V_NOTHING};
    fill_table(dag, gathering, sources, first, !first, LANE_BYTES, table);
    return from_two(dag, (Part)first, !first, table);
}

static Part within_lanes(Dag *dag, const Gathering *gathering, const Source *sources) {
    uint8_t table[MAX_PART_BYTES];
    PartNode node = single_instruction(dag, gathering, sources, table);
    if (node.op != V_NOTHING) {
        for (unsigned i = node.op == V_BLEND; i < operand_count(node.op); i++)
            node.operands[i] = operand(dag, gathering, node.operands[i]);
        if (node.op == V_BLEND) node.a = mask_below(dag, table, LANE_BYTES);
        return dag_node(dag, node);
    }
    Part result = ZEROS;
    for (unsigned i = 0; i < gathering->count; i++) {
        fill_table(dag, gathering, sources, i, i, LANE_BYTES, table);
        Part piece = from_one(dag, operand(dag, gathering, i), table);
        result = i ? make(dag, V_OR, 0, result, piece) : piece;
    }
    return result;
}

// AVX-512 takes bytes from anywhere in two registers, so each further operand costs one more instruction.
static Part permute_freely(Dag *dag, const Gathering *gathering, const Source *sources) {
    uint8_t table[MAX_PART_BYTES];
    Part result = operand(dag, gathering, 0);
    fill_table(dag, gathering, sources, 0, 1, MAX_PART_BYTES, table);
    if (gathering->count == 1) result = make(dag, V_PERMUTE, 0, dag_constant(dag, table), result);
    for (unsigned n = 1; n < gathering->count; n++) {
        for (unsigned i = 0; n > 1 && i < MAX_PART_BYTES; i++)
            table[i] = (uint8_t)(gathering->operand_of[i] == n ? MAX_PART_BYTES + source_byte(sources[i]) : i);
        result = dag_node(dag, (PartNode){V_PERMUTE_TWO, .a = dag_constant(dag, table), .b = result,
                                          .c = operand(dag, gathering, n)});
    }
    bool has_zeros = memchr(gathering->operand_of, UINT8_MAX, MAX_PART_BYTES);
    return has_zeros ? make(dag, V_AND, 0, result, mask_below(dag, gathering->operand_of, UINT8_MAX)) : result;
}

// Whether each lane takes from the same lane of several parts, as in interleaving two vectors. It is then better to
// work within lanes first, since the next part of the result needs the other halves of that work.
static bool crosses_last(const Dag *dag, const Gathering *gathering) {
    if (dag->width == MAX_PART_BYTES || gathering->count < 2 || !gathering->crossings) return false;
    for (unsigned i = 1; i < gathering->count; i++)
        for (unsigned side = 0; side < 2; side++)
            if ((gathering->lanes[i][side] ^ gathering->lanes[0][side]) & LANE_BYTES) return false;
    return true;
}

// Makes one lane of the result in both lanes, each from its own.
static Source in_both_lanes(Dag *dag, const Source *lane, Source side) {
    Source sources[2 * LANE_BYTES];
    Gathering gathering;
    for (unsigned i = 0; i < 2 * LANE_BYTES; i++)
        sources[i] = lane[i % LANE_BYTES] ? (lane[i % LANE_BYTES] & ~LANE_BYTES) | (i & LANE_BYTES) : 0;
    gather_halves(&gathering, sources);
    return source_in(within_lanes(dag, &gathering, sources), side & LANE_BYTES);
}

unsigned shuffle_cost(Dag *dag, const Source *sources) {
    Source moved[MAX_PART_BYTES];
    uint8_t table[MAX_PART_BYTES];
    Gathering gathering;
    use_windows(dag, memcpy(moved, sources, dag->width * sizeof(Source)));
    gather(dag, &gathering, moved);
    if (dag->width == MAX_PART_BYTES && gathering.crossings) return 2 * gathering.count - (gathering.count > 1 ? 2 : 0);
    unsigned crossings = crosses_last(dag, &gathering) ? 1 : gathering.crossings;
    if (single_instruction(dag, &gathering, moved, table).op != V_NOTHING) return crossings + 1;
    fill_table(dag, &gathering, moved, 0, 0, LANE_BYTES, table);
    bool is_whole = is_in_place(dag, table) && !memchr(table, ZERO_BYTE, dag->width);
    return crossings + (is_whole ? 0 : 2 * gathering.count - 1);
}

Part lower_shuffle(Dag *dag, const Source *sources) {
    Source moved[MAX_PART_BYTES];
    Gathering gathering;
    use_windows(dag, memcpy(moved, sources, dag->width * sizeof(Source)));
    gather(dag, &gathering, moved);
    if (dag->width == MAX_PART_BYTES && gathering.crossings) return permute_freely(dag, &gathering, moved);
    if (!crosses_last(dag, &gathering)) return within_lanes(dag, &gathering, moved);
    Source low = in_both_lanes(dag, moved, gathering.lanes[0][0]);
    return pick_lanes(dag, low, in_both_lanes(dag, moved + LANE_BYTES, gathering.lanes[0][1]));
}
