// Rows are drawn, given slots and operands, and encoded; the decoder then says whether the result keeps the rules.
#include "tests/unit/random_packet.h"

#include <string.h>

enum {
    SYSTEM_REGISTERS = 80,
    SLOTS = 4,
    TRIES = 3000,
    HURRIED_TRIES = 48,
    PARSE_SHIFT = 14,
    PARSE_MORE = 1,
    PARSE_LOOP_END = 2,
    PARSE_LAST = 3
};

typedef struct Draft {
    Random *random;
    const PacketRequest *request;
    const Row *rows[SLOTS]; // by slot
    uint32_t favourites[4]; // register fields, used again and again so that operands overlap
    uint32_t words[2 * SLOTS];
    unsigned word_count;
} Draft;

typedef bool RowTest(const Row *row);

bool row_is_available(Opcode row, Arch arch) {
    const Row *found = &isa_rows[row];
    return row != OP_A4_ext && found->since <= arch && arch <= found->until &&
           !(found->flags & (ROW_HIDDEN | ROW_UNIMPLEMENTED));
}

static bool has_operand(const Row *row, OperandKind kind) {
    for (unsigned i = 0; i < row->operand_count; i++)
        if (row->operands[i].kind == kind) return true;
    return false;
}

// Whether one of these places in Insn.reg belongs to a register from `first` to `last`.
static bool uses_file(const Row *row, unsigned places, unsigned first, unsigned last) {
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++)
        if (!operand_is_immediate(operand) && places >> operand->index & 1 && operand->base >= first &&
            operand->base <= last)
            return true;
    return false;
}

static int duplex_group(const Row *row) {
    static const Unit groups[] = {UNIT_SUBINSN_L1, UNIT_SUBINSN_L2, UNIT_SUBINSN_S1, UNIT_SUBINSN_S2, UNIT_SUBINSN_A};
    for (unsigned i = 0; i < COUNT_OF(groups); i++)
        if (row->unit == groups[i]) return (int)i;
    return -1;
}

static bool is_half(const Row *row) { return duplex_group(row) >= 0; }
static bool is_scalar(const Row *row) { return !(row->flags & ROW_HVX); }
static bool is_hvx(const Row *row) { return row->flags & ROW_HVX; }
static bool is_alu32(const Row *row) { return is_scalar(row) && row->slots == 0xf; }
static bool is_load(const Row *row) { return is_scalar(row) && row->flags & ROW_LOAD; }
static bool is_store(const Row *row) { return is_scalar(row) && row->flags & ROW_STORE; }
static bool is_jump(const Row *row) { return row->unit == UNIT_J; }
static bool is_branch(const Row *row) { return row->flags & (ROW_BRANCH | ROW_COMPOUND); }
static bool is_control(const Row *row) { return row->unit == UNIT_CR; }
static bool is_vector_access(const Row *row) { return is_hvx(row) && row->flags & ROW_FAULTS; }
static bool is_tmp_load(const Row *row) { return row->flags & ROW_TMP; }
static bool stores_new_vector(const Row *row) { return has_operand(row, OPERAND_NEW_VECTOR); }
static bool writes_general(const Row *row) { return !is_half(row) && uses_file(row, row->writes, REG_R0, REG_R0); }
static bool writes_predicate(const Row *row) { return uses_file(row, row->writes, REG_P0, REG_P3); }
static bool writes_vector(const Row *row) { return uses_file(row, row->writes, REG_V0, REG_V0); }

static const Row *row_that(Random *random, Arch arch, RowTest *test) {
    for (;;) {
        Opcode opcode = random_below(random, OPCODE_COUNT);
        const Row *row = &isa_rows[opcode];
        if (row_is_available(opcode, arch) && !(row->flags & (ROW_MONITOR | ROW_GUEST)) && test(row)) return row;
    }
}

Opcode random_row(Random *random, Arch arch) {
    static RowTest *const kinds[] = {is_scalar, is_scalar, is_scalar,        is_alu32,        is_alu32,
                                     is_load,   is_store,  is_jump,          is_branch,       is_control,
                                     is_half,   is_hvx,    is_vector_access, writes_predicate};
    return (Opcode)(row_that(random, arch, RANDOM_ITEM(random, kinds)) - isa_rows);
}

// Gives the row any free slot that suits it.
static bool place(Draft *draft, const Row *row) {
    unsigned first = random_below(draft->random, SLOTS);
    for (unsigned i = 0; i < SLOTS; i++) {
        unsigned slot = (first + i) % SLOTS;
        if (draft->rows[slot] || !(row->slots >> slot & 1)) continue;
        draft->rows[slot] = row;
        return true;
    }
    return false;
}

static void place_one_that(Draft *draft, RowTest *test) {
    place(draft, row_that(draft->random, draft->request->arch, test));
}

// Adds the rows that this one is likely to need, if there is room.
static bool place_with_partners(Draft *draft, const Row *row) {
    if (!place(draft, row)) return false;
    if (is_half(row)) place_one_that(draft, is_half);
    if (has_operand(row, OPERAND_NEW_SCALAR)) place_one_that(draft, writes_general);
    if (stores_new_vector(row)) place_one_that(draft, writes_vector);
    if (uses_file(row, row->news, REG_P0, REG_P3)) place_one_that(draft, writes_predicate);
    if (row->flags & ROW_ALL_VECTORS) place_one_that(draft, is_tmp_load);
    if (uses_file(row, row->writes, REG_VTMP, REG_VTMP)) place_one_that(draft, stores_new_vector);
    return true;
}

static void choose_rows(Draft *draft, unsigned companions) {
    const PacketRequest *request = draft->request;
    const Row *wanted = &isa_rows[request->row];
    place_with_partners(draft, wanted);
    for (unsigned i = 0; i < companions; i++) {
        bool vector = is_hvx(wanted) && !random_one_in(draft->random, 4);
        place_with_partners(draft, vector ? row_that(draft->random, request->arch,
                                                     random_one_in(draft->random, 3) ? is_vector_access : is_hvx)
                                          : &isa_rows[random_row(draft->random, request->arch)]);
    }
}

static uint32_t deposit(uint32_t word, uint32_t field, uint32_t value) {
    for (; field; field &= field - 1, value >>= 1) {
        uint32_t bit = field & -field;
        word = value & 1 ? word | bit : word & ~bit;
    }
    return word;
}

static uint32_t extender_for(uint32_t value) { return deposit(0, 0x0fff3fff, value >> 6); }

static uint32_t random_field(Draft *draft, const Operand *operand) {
    Random *random = draft->random;
    int width = __builtin_popcount(operand->field);
    switch (operand->kind) {
    case OPERAND_NEW_SCALAR: return 2 + 2 * random_below(random, 3);
    case OPERAND_NEW_VECTOR: return 2 + random_below(random, 6);
    case OPERAND_SYSTEM:
    case OPERAND_GUEST: return random_below(random, SYSTEM_REGISTERS) & ~(uint32_t)operand->pair;
    case OPERAND_REGISTER:
    case OPERAND_COMPACT: {
        uint32_t field = random_one_in(random, 3) ? random_bits(random) : RANDOM_ITEM(random, draft->favourites);
        bool reversed = operand->base == REG_V0 && draft->request->arch >= ARCH_V67 && random_one_in(random, 8);
        return operand->pair && width == 5 && !reversed ? field & ~1u : field;
    }
    default: {
        const uint32_t edges[] = {0, 1, UINT32_MAX, 1u << (width - 1), (1u << (width - 1)) - 1};
        return random_one_in(random, 3) ? RANDOM_ITEM(random, edges) : random_bits(random);
    }
    }
}

static uint32_t random_extension(Draft *draft, const Row *row) {
    const PacketRequest *request = draft->request;
    if (!(row->flags & (ROW_LOAD | ROW_STORE)) || random_one_in(draft->random, 4))
        return random_edge_word(draft->random);
    return request->data + (random_below(draft->random, request->data_bytes) & -(1u << random_below(draft->random, 6)));
}

// Returns the row's bits, having added an extender to the words if it is to have one.
static uint32_t encode(Draft *draft, const Row *row, bool may_extend) {
    uint32_t bits = row->match;
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++) {
        if (!operand->field) continue;
        uint32_t field = random_field(draft, operand);
        if (operand->extendable && may_extend && (row->flags & ROW_MUST_EXTEND || random_one_in(draft->random, 3))) {
            uint32_t value = random_extension(draft, row) & (operand->kind == OPERAND_RELATIVE ? ~3u : ~0u);
            draft->words[draft->word_count++] = extender_for(value);
            field = (field & ~63u) | (value & 63);
        }
        bits = deposit(bits, operand->field, field);
    }
    return bits;
}

static bool encode_duplex(Draft *draft) {
    // By the groups of the slot 1 half and of the slot 0 half.
    static const int8_t classes[5][5] = {
        {0, 1, 8, 12, -1}, {-1, 2, 9, 13, -1}, {-1, -1, 10, 11, -1}, {-1, -1, -1, 14, -1}, {4, 5, 6, 7, 3},
    };
    const Row *high = draft->rows[1], *low = draft->rows[0];
    if (!high || !low || !is_half(high) || !is_half(low)) return false;
    int8_t class = classes[duplex_group(high)][duplex_group(low)];
    if (class < 0) return false;
    uint32_t word = encode(draft, high, true) << 16;
    word |= encode(draft, low, false);
    draft->words[draft->word_count++] = deposit(word, 0xe0002000, (uint32_t)class);
    return true;
}

static bool encode_packet(Draft *draft) {
    bool duplex = false;
    for (int slot = SLOTS - 1; slot >= 0 && !duplex; slot--) {
        const Row *row = draft->rows[slot];
        if (!row) continue;
        duplex = is_half(row);
        if (duplex) {
            if (!encode_duplex(draft)) return false;
        } else {
            uint32_t word = encode(draft, row, true);
            draft->words[draft->word_count++] = word;
        }
    }
    unsigned loop_ends = draft->request->loop_ends, last = draft->word_count - 1;
    if (last >= PACKET_MAX_WORDS || loop_ends >> last) return false;
    for (unsigned i = 0; i < last; i++)
        draft->words[i] |= (loop_ends >> i & 1 ? PARSE_LOOP_END : PARSE_MORE) << PARSE_SHIFT;
    if (!duplex) draft->words[last] |= PARSE_LAST << PARSE_SHIFT;
    return true;
}

static bool holds(const Packet *packet, Opcode row) {
    for (unsigned i = 0; i < packet->insn_count; i++)
        if (!packet->insns[i].hidden && insn_opcode(&packet->insns[i]) == row) return true;
    return false;
}

// The same rows get several sets of operands, or else the packets that are easy to make valid would crowd out the rest.
static bool try_operands(const Draft *rows, Packet *packet) {
    const PacketRequest *request = rows->request;
    for (int i = 0; i < 6; i++) {
        Draft draft = *rows;
        if (encode_packet(&draft) &&
            !packet_decode(packet, draft.words, draft.word_count, request->address, request->arch) &&
            holds(packet, request->row))
            return true;
    }
    return false;
}

bool random_packet(Random *random, const PacketRequest *request, Packet *packet) {
    if (request->loop_ends && (is_branch(&isa_rows[request->row]) || isa_rows[request->row].flags & ROW_SOLO))
        return false;
    unsigned companions = isa_rows[request->row].flags & ROW_SOLO ? 0 : random_below(random, request->companions + 1);
    for (unsigned tries = 0; tries < (request->is_hurried ? HURRIED_TRIES : TRIES); tries++) {
        if (tries % 16 == 15) companions = random_below(random, request->companions + 1);
        Draft draft = {.random = random, .request = request};
        for (unsigned i = 0; i < COUNT_OF(draft.favourites); i += 2) {
            draft.favourites[i] =
                random_one_in(random, 6) ? REG_SP + random_below(random, 3) : random_below(random, 32);
            draft.favourites[i + 1] = draft.favourites[i] ^ 1;
        }
        choose_rows(&draft, companions);
        if (try_operands(&draft, packet)) return true;
    }
    return false;
}

void aim_branches(Random *random, Packet *packet, Arch arch, const uint32_t *targets, unsigned target_count) {
    uint32_t words[PACKET_MAX_WORDS];
    memcpy(words, packet->words, sizeof words);
    FOR_EACH_INSN(insn, packet) {
        for (unsigned i = 0; i < insn->row->operand_count && !insn->hidden; i++) {
            const Operand *operand = &insn->row->operands[i];
            if (operand->kind != OPERAND_RELATIVE) continue;
            uint32_t offset = targets[random_below(random, target_count)] - packet->address, *word = &words[insn->word];
            *word = deposit(*word, operand->field, insn->extended ? offset & 63 : offset >> 2);
            if (insn->extended) word[-1] = (word[-1] & PARSE_LAST << PARSE_SHIFT) | extender_for(offset);
        }
    }
    packet_decode(packet, words, packet->word_count, packet->address, arch);
}
