#include "sim/check/trials.h"

#include "sim/check/shadow.h"
#include "sim/core/clock.h"
#include "exec/interp/interp.h"
#include "exec/reference/reference.h"
#include "exec/reference/staged.h"
#include "exec/translate/inspection.h"
#include "exec/cpu/host_float.h"
#include "exec/memory/mmu.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>

// What takes the place of undefined bits.
typedef enum FillingKind {
    FILL_ACTUAL,
    FILL_WORD,    // `number` in each word
    FILL_OPERAND, // the defined bits of the operand that is `number` further on, so that an equality can hold
    FILL_RANDOM,  // by the seed `number`
} FillingKind;

typedef struct Filling {
    FillingKind kind;
    uint32_t number;
} Filling;

enum { FROM_MEMORY = MAX_REGS, RANDOM_BYTES = 1 << 12 };

typedef struct Result {
    Outcome outcome;
    uint32_t target;
    Touches *touches;
} Result;

typedef struct Workshop {
    MemoryProxy proxy;
    Checker *checker;
    const Instance *instance;
    unsigned doubtful, vector_predicates; // sets of operands
    uint8_t first_alike[MAX_REGS];        // the first operand that is the same register
    Handler *handler;                     // of HVX's arithmetic, or NULL
    Filling filling;
    bool loads_undefined;
    Touches *touches;
    uint8_t slot[MAX_REGS]; // of the operands in `cpu`
    void *operands[MAX_REGS];
    Bits actual[MAX_REGS];
    Touches other_touches;
    uint8_t random[RANDOM_BYTES + MAX_VECTOR_BYTES];
    Cpu cpu;
} Workshop;

static unsigned bytes_of(const Workshop *shop, unsigned operand) {
    return reg_is_vector(shop->instance->slot[operand]) ? shop->cpu.vector_bytes : sizeof(uint32_t);
}

// Fillings.

static unsigned vector_predicates_of(const Row *row) {
    unsigned places = 0;
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++)
        if (operand->kind == OPERAND_REGISTER && operand->base == REG_Q0) places |= operand_places(operand);
    return places;
}

static unsigned doubtful_operands(const Instance *instance) {
    unsigned operands = 0;
    FOR_EACH_BIT(i, instance->row->reads) operands |= (unsigned)(instance->undefined[i] != NULL) << i;
    return operands;
}

// Of those that are read, and are vectors if this is one.
static unsigned later_operand(const Instance *instance, unsigned operand, unsigned steps) {
    bool is_vector = reg_is_vector(instance->slot[operand]);
    while (steps) {
        operand = (operand + 1) % MAX_REGS;
        steps -= instance->row->reads >> operand & 1 && reg_is_vector(instance->slot[operand]) == is_vector;
    }
    return operand;
}

// Bits are handled a piece at a time, whatever their number; what lies beyond that does not matter.
typedef uint32_t Piece __attribute__((vector_size(16), aligned(1), may_alias));

static unsigned pieces_in(unsigned bytes) { return (bytes + sizeof(Piece) - 1) / sizeof(Piece); }

// Two operands that are one register get the same bits. It may be put in `room`.
static const void *pattern_for(const Workshop *shop, unsigned operand, unsigned size, Bits *room) {
    const Instance *instance = shop->instance;
    Filling filling = shop->filling;
    unsigned first = operand == FROM_MEMORY ? operand : shop->first_alike[operand];
    if (filling.kind == FILL_RANDOM)
        return shop->random + (filling.number * (MAX_REGS + 1) + first) * 131 % RANDOM_BYTES;
    if (filling.kind == FILL_WORD || operand == FROM_MEMORY) {
        for (unsigned i = 0; i < pieces_in(size); i++) ((Piece *)room)[i] = (Piece){0} + filling.number;
        return room;
    }
    unsigned other = later_operand(instance, first, filling.number);
    const uint32_t *values = instance->values[other], *undefined = instance->undefined[other];
    for (unsigned i = 0; i < size / sizeof *values; i++)
        ((uint32_t *)room)[i] = values[i] & ~(undefined ? undefined[i] : 0);
    return room;
}

static void fill_vector(const Workshop *shop, unsigned operand, Piece *to, const Piece *values, const Piece *undefined,
                        unsigned size) {
    Bits room;
    const Piece *pattern = pattern_for(shop, operand, size, &room);
    if (operand != FROM_MEMORY &&
        shop->vector_predicates >> operand & 1) { // each of whose bytes is all zeros or all ones
        for (unsigned i = 0; i < size; i++) room.bytes[i] = -(((const uint8_t *)pattern)[i] & 1);
        pattern = (const Piece *)&room;
    }
    for (unsigned i = 0; i < pieces_in(size); i++) to[i] = (values[i] & ~undefined[i]) | (pattern[i] & undefined[i]);
}

static uint32_t fill_scalar(const Workshop *shop, unsigned operand, uint32_t value, uint32_t undefined) {
    Bits room;
    uint32_t pattern;
    memcpy(&pattern, pattern_for(shop, operand, sizeof pattern, &room), sizeof pattern);
    return (value & ~undefined) | (pattern & undefined);
}

// Memory.

uint32_t unrounded_address(const Instance *instance, const Touch *touch) {
    const Row *row = instance->row;
    bool is_rounded = row->flags & ROW_HVX && row->unit != UNIT_CVI_VM_VP_LDU && row->unit != UNIT_CVI_VM_STU &&
                      row->unit != UNIT_CVI_ZW && !row_scatters_or_gathers(row);
    if (!is_rounded) return touch->extent.address;
    return touch->extent.address +
           *(const uint32_t *)instance->values[__builtin_ctz(row->addressing)] % touch->extent.size;
}

static Touch *add_touch(Workshop *shop, ProxyAccess access) {
    Touch *touch = &shop->touches->list[shop->touches->count++];
    *touch = (Touch){{access.address, access.size}, .alignment = (uint8_t)access.alignment};
    return touch;
}

// A load that runs out of its block gets undefined bytes from there on, whatever it finds further off.
static bool find_undefined(Workshop *shop, const Touch *touch, uint8_t *undefined) {
    Checker *checker = shop->checker;
    Extent extent = touch->extent;
    bool is_inside = !checks(checker, CHECK_HEAP) || shadow_find(checker, MAP_FORBIDDEN, extent) == extent.size;
    if (is_inside && shadow_find(checker, MAP_UNDEFINED, extent) == extent.size) return false;
    const uint8_t *shadow = shadow_span(checker, MAP_UNDEFINED, extent, ACCESS_READ);
    const uint8_t *forbidden = is_inside ? NULL : shadow_span(checker, MAP_FORBIDDEN, extent, ACCESS_READ);
    if (!shadow) return false;
    memcpy(undefined, shadow, extent.size);
    bool was_inside = false, has_left = false;
    for (unsigned i = 0; forbidden && i < extent.size; i++) {
        has_left |= was_inside && forbidden[i];
        was_inside |= !forbidden[i];
        if (has_left || forbidden[i]) undefined[i] = UINT8_MAX;
    }
    return true;
}

static void proxy_load(MemoryProxy *proxy, ProxyAccess access, void *to) {
    Workshop *shop = (Workshop *)proxy;
    const Touch *touch = add_touch(shop, access);
    Bits undefined, loaded;
    bool is_undefined = checks(shop->checker, CHECK_UNINIT) && find_undefined(shop, touch, undefined.bytes);
    shop->loads_undefined |= is_undefined;
    if (!(is_undefined || shop->doubtful) || !mmu_peek(shop->checker->cpu, access.address, &loaded, access.size))
        memset(&loaded, 0, access.size); // then no shadow depends on it
    if (is_undefined && shop->filling.kind != FILL_ACTUAL)
        fill_vector(shop, FROM_MEMORY, (Piece *)&loaded, (Piece *)&loaded, (Piece *)&undefined, access.size);
    memcpy(to, &loaded, access.size);
}

static void proxy_store(MemoryProxy *proxy, ProxyAccess access, const void *from, const void *mask) {
    Workshop *shop = (Workshop *)proxy;
    Touches *touches = shop->touches;
    Touch *touch = add_touch(shop, access);
    touch->stores = true, touch->is_masked = mask, touch->is_only_checked = !from;
    if (!from) return;
    touch->at = (uint8_t)touches->stored_bytes;
    touches->stored_bytes += access.size;
    memcpy(touches->stored.bytes + touch->at, from, access.size);
    if (mask) memcpy(touches->enabled.bytes, mask, access.size);
}

Workshop *workshop_create(void) {
    Workshop *shop = aligned_alloc(_Alignof(Workshop), sizeof *shop);
    if (!shop) return NULL;
    memset(shop, 0, sizeof *shop);
    shop->proxy = (MemoryProxy){proxy_load, proxy_store};
    uint64_t seed = 1;
    for (unsigned i = 0; i < sizeof shop->random; i++) shop->random[i] = (uint8_t)next_random(&seed);
    return shop;
}

// Running.

// HVX's arithmetic runs on the interpreter's handlers, which are far quicker than the reference engine's.
static Workshop *set_up(Checker *checker, const Instance *instance) {
    const Row *row = instance->row;
    Workshop *shop = checker->workshop;
    Cpu *cpu = &shop->cpu;
    shop->checker = checker, shop->instance = instance, shop->loads_undefined = false;
    shop->doubtful = doubtful_operands(instance);
    shop->vector_predicates = shop->doubtful ? vector_predicates_of(row) : 0;
    cpu->arch = checker->cpu->arch, cpu->vector_bytes = checker->cpu->vector_bytes;
    cpu->privilege = checker->cpu->privilege;
    cpu->reg[REG_USR] = checker->cpu->reg[REG_USR];
    shop->handler = (row->flags & (ROW_HVX | ROW_FAULTS)) != ROW_HVX
                        ? NULL
                        : interp_handler((Origin){(uint16_t)(row - isa_rows), MODE_CHECKED},
                                         checker->machine->options.engine.level, cpu->vector_bytes);
    memset(shop->slot, 0, sizeof shop->slot);
    for (unsigned i = 0; i < row->reg_count; i++) {
        bool is_vector = reg_is_vector(instance->slot[i]);
        shop->slot[i] = (uint8_t)(is_vector ? FIRST_VECTOR_TEMPORARY + i : i);
        shop->operands[i] = is_vector ? (void *)cpu_vector(cpu, shop->slot[i]) : &cpu->reg[i];
        shop->first_alike[i] = (uint8_t)i;
        FOR_EACH_BIT(other, shop->doubtful)
            if (other < shop->first_alike[i] && instance->slot[other] == instance->slot[i])
                shop->first_alike[i] = (uint8_t)other;
    }
    return shop;
}

// The actual values must have been filled in before any others.
static void fill_operands(Workshop *shop, Filling filling) {
    const Instance *instance = shop->instance;
    const Row *row = instance->row;
    shop->filling = filling;
    FOR_EACH_BIT(i, filling.kind == FILL_ACTUAL ? row->reads : shop->doubtful | (row->reads & row->writes)) {
        const void *value = instance->values[i],
                   *undefined = filling.kind == FILL_ACTUAL ? NULL : instance->undefined[i];
        if (!reg_is_vector(instance->slot[i]))
            shop->cpu.reg[i] =
                undefined ? fill_scalar(shop, i, scalar_read(value), scalar_read(undefined)) : scalar_read(value);
        else if (undefined)
            fill_vector(shop, i, shop->operands[i], value, undefined, shop->cpu.vector_bytes);
        else
            memcpy(shop->operands[i], value, sizeof(Bits));
    }
}

static BlockExit end_run(HANDLER_PARAMETERS) {
    (void)cpu, (void)op, (void)fuel, (void)map;
    return EXIT_LOOKUP;
}

static Result run(Workshop *shop, Filling filling, Touches *touches) {
    const Instance *instance = shop->instance;
    Result result = {OUTCOME_DONE, .touches = touches};
    fill_operands(shop, filling);
    shop->touches = touches;
    touches->count = touches->stored_bytes = 0;
    if (shop->handler) {
        Op ops[] = {{.imm = {instance->imm[0], instance->imm[1]}}, {.run = end_run}};
        memcpy(ops->slot, shop->slot, sizeof shop->slot);
        shop->handler(&shop->cpu, ops, 0, NULL);
    } else {
        result.outcome =
            reference_try(&shop->cpu, instance->row, instance->imm, shop->operands, &shop->proxy, &result.target);
    }
    return result;
}

// Comparing.

// Gives whether any of the differences is new.
static bool add_differences(Bits *undefined, const void *a, const void *b, unsigned size) {
    Piece added = {0}, *known = (Piece *)undefined;
    unsigned pieces = size / sizeof(Piece);
    for (unsigned i = 0; i < pieces; i++) {
        Piece difference = ((const Piece *)a)[i] ^ ((const Piece *)b)[i];
        added |= difference & ~known[i];
        known[i] |= difference;
    }
    for (unsigned i = pieces * sizeof(Piece); i < size; i++) {
        uint8_t difference = ((const uint8_t *)a)[i] ^ ((const uint8_t *)b)[i];
        added[0] |= difference & ~undefined->bytes[i];
        undefined->bytes[i] |= difference;
    }
    return added[0] | added[1] | added[2] | added[3];
}

static bool touch_the_same(const Touches *a, const Touches *b) {
    for (unsigned i = 0; i < a->count && i < b->count; i++)
        if (a->list[i].extent.address != b->list[i].extent.address) return false;
    return a->count == b->count;
}

// A byte that may or may not be stored is undefined either way.
static void add_doubtful_lanes(Effects *effects, const Touches *other) {
    for (unsigned i = 0; i < other->stored_bytes; i++)
        if (other->enabled.bytes[i] != effects->touches.enabled.bytes[i])
            effects->stored_undefined.bytes[i] = UINT8_MAX, effects->may_be_stored.bytes[i] = 1;
}

// Gives whether it has found more.
static bool try_filling(Workshop *shop, Effects *effects, Result actual, Filling filling) {
    const Row *row = shop->instance->row;
    Result other = run(shop, filling, &shop->other_touches);
    bool has_grown = false, is_gather = row_scatters_or_gathers(row) && row->writes;
    if (other.outcome == OUTCOME_FAILED) return false;
    if (!is_gather && !touch_the_same(actual.touches, other.touches)) effects->doubt = DOUBT_ADDRESS;
    if (other.outcome != actual.outcome || other.target != actual.target) effects->doubt = DOUBT_BRANCH;
    if (effects->doubt) return false;
    FOR_EACH_BIT(i, effects->written) {
        bool is_new =
            add_differences(&effects->undefined[i], shop->actual[i].bytes, shop->operands[i], bytes_of(shop, i));
        effects->tainted |= is_new << i, has_grown |= is_new;
    }
    if (!actual.touches->stored_bytes || other.touches->stored_bytes != actual.touches->stored_bytes) return has_grown;
    has_grown |= add_differences(&effects->stored_undefined, actual.touches->stored.bytes, other.touches->stored.bytes,
                                 actual.touches->stored_bytes);
    if (actual.touches->list->is_masked) add_doubtful_lanes(effects, other.touches);
    effects->stores_undefined = true;
    return has_grown;
}

// A load or a store only moves bits, so zeros and ones show all. Other instructions are tried at the limits of each
// size of lane, on what they may be compared with, and at random until that has long found nothing new.
static void try_fillings(Workshop *shop, Effects *effects, Result actual) {
    enum { SCALAR_ROUNDS = 48, QUIET_SCALAR_ROUNDS = 12, VECTOR_ROUNDS = 7, QUIET_VECTOR_ROUNDS = 2 };
    static const uint32_t limits[] = {0x7fffffff, 0x80000000, 0x7fff7fff, 0x80008000, 0x7f7f7f7f, 0x80808080};
    const Instance *instance = shop->instance;
    const Row *row = instance->row;
    try_filling(shop, effects, actual, (Filling){FILL_WORD, 0});
    try_filling(shop, effects, actual, (Filling){FILL_WORD, UINT32_MAX});
    if (actual.touches->count == 1 && !(shop->doubtful & deciding_operands(row, instance->slot))) return;
    bool is_scalar = !(row->flags & ROW_HVX), compares = is_scalar || row->writes & shop->vector_predicates;
    for (unsigned i = 0; compares && i < sizeof limits / sizeof *limits; i++)
        try_filling(shop, effects, actual, (Filling){FILL_WORD, limits[i]});
    for (int steps = 1; compares && steps < __builtin_popcount(row->reads); steps++)
        try_filling(shop, effects, actual, (Filling){FILL_OPERAND, steps});
    if (is_scalar) try_filling(shop, effects, actual, (Filling){FILL_WORD, instance->imm[0]});
    unsigned rounds = is_scalar ? SCALAR_ROUNDS : VECTOR_ROUNDS;
    unsigned patience = is_scalar ? QUIET_SCALAR_ROUNDS : QUIET_VECTOR_ROUNDS;
    for (unsigned round = 0, quiet = 0; quiet < patience && round < rounds && !effects->doubt; round++)
        quiet = try_filling(shop, effects, actual, (Filling){FILL_RANDOM, round}) ? 0 : quiet + 1;
}

// A histogram counts into whichever registers its lanes pick, so if those are in doubt, all are.
static bool spoils_histogram(Workshop *shop) {
    uint8_t (*counters)[MAX_VECTOR_BYTES] = shop->cpu.vector, first[REG_Q0 - REG_V0][MAX_VECTOR_BYTES];
    fill_operands(shop, (Filling){FILL_ACTUAL, 0});
    for (uint32_t word = 0;; word = UINT32_MAX) {
        memset(counters, 0, sizeof first);
        run(shop, (Filling){FILL_WORD, word}, &shop->other_touches);
        if (word) return memcmp(counters, first, sizeof first) != 0;
        memcpy(first, counters, sizeof first);
    }
}

static void start_effects(Effects *effects, unsigned written) {
    effects->written = (uint8_t)written, effects->tainted = 0;
    effects->fails = effects->loads_undefined = effects->stores_undefined = false;
    effects->doubt = DOUBT_NONE;
    effects->touches.count = 0;
}

static Result try_actual(Workshop *shop, Effects *effects) {
    Result actual = run(shop, (Filling){FILL_ACTUAL, 0}, &effects->touches);
    effects->fails = actual.outcome == OUTCOME_FAILED;
    effects->loads_undefined = shop->loads_undefined;
    return actual;
}

void try_accesses(Checker *checker, const Instance *instance, Effects *effects) {
    start_effects(effects, 0);
    try_actual(set_up(checker, instance), effects);
}

static void make_all_undefined(const Instance *instance, Effects *effects) {
    effects->tainted = effects->written = instance->row->writes;
    FOR_EACH_BIT(i, effects->written) memset(&effects->undefined[i], UINT8_MAX, sizeof(Bits));
}

void try_instruction(Checker *checker, const Instance *instance, Effects *effects) {
    const Row *row = instance->row;
    const uint32_t *guard = row->flags & ROW_GUARDED ? instance->undefined[row->guard] : NULL;
    bool accesses = row->flags & (ROW_LOAD | ROW_STORE), is_doubtful = doubtful_operands(instance);
    start_effects(effects, is_cancelled(instance) || row_ends_loop(row) ? 0 : row->writes);
    if (guard && *guard & 1 && (accesses || row->flags & ROW_BRANCH))
        effects->doubt = DOUBT_BRANCH;
    else if (guard && *guard & 1)
        make_all_undefined(instance, effects);
    if ((guard && *guard & 1) || is_cancelled(instance) || row->flags & ROW_SYSTEM ||
        !(row->flags & ROW_FAULTS || is_doubtful))
        return;
    Workshop *shop = set_up(checker, instance);
    if (row->flags & ROW_ALL_VECTORS) {
        effects->stores_undefined = spoils_histogram(shop);
        return;
    }
    HostFloat host = row->flags & ROW_FLAGS ? host_float_save() : (HostFloat){0};
    Result actual = try_actual(shop, effects);
    if (!effects->fails && (is_doubtful || effects->loads_undefined)) {
        FOR_EACH_BIT(i, effects->written) {
            memcpy(&shop->actual[i], shop->operands[i], bytes_of(shop, i));
            memset(&effects->undefined[i], 0, sizeof(Bits));
        }
        memset(&effects->stored_undefined, 0, sizeof(Bits));
        effects->may_be_stored = effects->touches.enabled;
        try_fillings(shop, effects, actual);
    }
    if (row->flags & ROW_FLAGS) host_float_restore(host);
}

// What a device gives later is its own affair.
static bool keeps_stores(const Cpu *cpu, uint32_t address) {
    return memory_permissions(cpu->memory, mmu_locate(cpu, address)) & ACCESS_WRITE;
}

static void apply_store(Checker *checker, const Effects *effects, const Touch *touch) {
    static const Bits defined;
    bool is_undefined = effects->stores_undefined && keeps_stores(checker->cpu, touch->extent.address);
    const uint8_t *stored = is_undefined ? effects->stored_undefined.bytes + touch->at : defined.bytes;
    const Bits *enabled = is_undefined ? &effects->may_be_stored : &effects->touches.enabled;
    uint8_t *shadow = shadow_span(checker, MAP_UNDEFINED, touch->extent, ACCESS_WRITE), any = 0;
    if (!shadow) return;
    if (!touch->is_masked && !is_undefined) memset(shadow, 0, touch->extent.size);
    for (unsigned i = 0; (touch->is_masked || is_undefined) && i < touch->extent.size; i++)
        if (!touch->is_masked || enabled->bytes[i]) any |= shadow[i] = stored[i];
    if (any) shadow_note_origin(checker, touch->extent);
}

void apply_stores(Checker *checker, const Effects *effects) {
    const Touches *touches = &effects->touches;
    for (const Touch *touch = touches->list; touch < touches->list + touches->count; touch++)
        if (touch->stores && !touch->is_only_checked) apply_store(checker, effects, touch);
}

void try_saturation(Checker *checker, const Instance *instance, Bits marks[MAX_REGS]) {
    const Row *row = instance->row;
    Workshop *shop = set_up(checker, instance);
    unsigned length = shop->cpu.vector_bytes, piece = row->flags & ROW_LANEWISE ? LANEWISE_BYTES : length;
    run(shop, (Filling){FILL_ACTUAL, 0}, &shop->other_touches);
    FOR_EACH_BIT(i, row->writes) memcpy(&shop->actual[i], shop->operands[i], bytes_of(shop, i));
    fill_operands(shop, (Filling){FILL_ACTUAL, 0});
    for (unsigned offset = 0; offset < length; offset += piece) {
        void *operands[MAX_REGS];
        for (unsigned i = 0; i < row->reg_count; i++)
            operands[i] = (uint8_t *)shop->operands[i] + (reg_is_vector(instance->slot[i]) ? offset : 0);
        Context cx = {.cpu = &shop->cpu, .usr = &shop->cpu.reg[REG_USR]};
        (piece == 64 ? hvx_marked_64 : hvx_marked_128)[row->action - SCALAR_ACTION_COUNT](
            &cx, operands, instance->imm[0], instance->imm[1]);
    }
    FOR_EACH_BIT(i, row->writes) {
        memset(&marks[i], 0, sizeof *marks);
        add_differences(&marks[i], shop->actual[i].bytes, shop->operands[i], bytes_of(shop, i));
    }
}
