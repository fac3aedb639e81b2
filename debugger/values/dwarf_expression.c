#include "debugger/values/dwarf_expression.h"

#include "debugger/values/lines.h"
#include "debugger/values/repairs.h"
#include "sim/core/symbolizer.h"
#include "loader/thread_local.h"

#include <dwarf.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_DEPTH = 64, MAX_STEPS = 10000, MAX_NESTING = 8 };

// Of the stack.
typedef enum ItemKind { GENERIC, UNSIGNED, SIGNED, FLOATING } ItemKind;

// DWARF gives a generic item 32 bits here, but clang counts on 64 for constants and pairs. So the upper bits are
// kept, and `width` says how many count where that matters.
typedef struct Item {
    uint64_t bits;
    ItemKind kind;
    unsigned width;
} Item;

typedef struct Evaluator {
    const Scope *scope;
    const DwarfExpression *expression;
    struct Shared {
        jmp_buf escape;
        Lookup failure;
        unsigned steps;
    } *shared; // with those that it starts, for a frame base or an entry value
    unsigned nesting, depth;
    Item stack[MAX_DEPTH];
} Evaluator;

static _Noreturn void give_up(const Evaluator *e, Lookup why) {
    e->shared->failure = why;
    longjmp(e->shared->escape, 1);
}

#define REQUIRE(e, holds) ((holds) ? (void)0 : give_up(e, LOOKUP_UNSUPPORTED))

static void push(Evaluator *e, Item item) {
    REQUIRE(e, e->depth < MAX_DEPTH);
    e->stack[e->depth++] = item;
}

static Item pick(const Evaluator *e, uint64_t below) {
    REQUIRE(e, below < e->depth);
    return e->stack[e->depth - 1 - below];
}

static Item pop(Evaluator *e) {
    Item top = pick(e, 0);
    e->depth--;
    return top;
}

static Item generic(uint64_t bits) {
    return (Item){bits, GENERIC, bits <= UINT32_MAX || (int64_t)bits == (int32_t)bits ? 32 : 64};
}

static uint64_t as_unsigned(Item item) { return item.bits & UINT64_MAX >> (64 - item.width); }

static int64_t as_signed(Item item) {
    uint64_t sign = 1ULL << (item.width - 1);
    return (int64_t)((as_unsigned(item) ^ sign) - sign);
}

static Item like(Item model, uint64_t bits) {
    model.bits = bits;
    if (model.kind != GENERIC) model.bits = model.kind == SIGNED ? (uint64_t)as_signed(model) : as_unsigned(model);
    return model;
}

static double as_float(Item item) {
    if (item.kind == FLOATING) return float_from_bits(item.bits, item.width / 8);
    return item.kind == SIGNED ? (double)as_signed(item) : (double)as_unsigned(item);
}

static Item float_like(Item model, double number) { return like(model, float_to_bits(number, model.width / 8)); }

// Zero, in the type that the operation names. clang's own types have their true width only in their names.
static Item named_type(const Evaluator *e, const Dwarf_Op *op) {
    Dwarf_Die type;
    Dwarf_Word encoding, size;
    bool converts = op->atom == DW_OP_convert || op->atom == DW_OP_GNU_convert || op->atom == DW_OP_reinterpret ||
                    op->atom == DW_OP_GNU_reinterpret;
    if (converts && !op->number) return generic(0);
    Dwarf_Attribute attribute = e->expression->attribute;
    REQUIRE(e, !dwarf_getlocation_die(&attribute, op, &type) && attribute_number(&type, DW_AT_encoding, &encoding) &&
                   attribute_number(&type, DW_AT_byte_size, &size));
    const char *name = dwarf_diename(&type) ?: "";
    uint64_t width = strncmp(name, "DW_ATE_", 7) ? 8 * size : strtoul(strrchr(name, '_') + 1, NULL, 10);
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    REQUIRE(e, encoding == DW_ATE_float ? width == 32 || width == 64 : width >= 1 && width <= 64);
    return (Item){0, encoding == DW_ATE_float ? FLOATING : is_signed ? SIGNED : UNSIGNED, width};
}

static Item convert(const Evaluator *e, Item from, Item type) {
    if (type.kind == FLOATING) return float_like(type, as_float(from));
    if (from.kind != FLOATING) return like(type, from.kind == GENERIC ? as_unsigned(from) : from.bits);
    double number = as_float(from);
    REQUIRE(e, number >= -0x1p63 && number < 0x1p63);
    return like(type, (uint64_t)(int64_t)number);
}

static void repair_registers(const Evaluator *e, Location *location) {
    if (e->nesting) return;
    bool is_pair = location->size == 8;
    int low = register_meant(e->scope, e->expression, location->reg);
    int high = is_pair ? register_meant(e->scope, e->expression, location->reg + 1) : low + 1;
    if (low == NO_REGISTER) give_up(e, LOOKUP_OPTIMISED_OUT);
    if (high != low + 1 || (is_vector_register(low) && low != (int)location->reg)) location->size /= 2;
    location->reg = low;
}

// A pair of vectors has the number of its lower half.
static Piece register_piece(const Evaluator *e, uint64_t number) {
    Piece piece = {.lookup = LOOKUP_FOUND, .location = {.space = SPACE_REGISTERS, .size = 4}};
    Location *location = &piece.location;
    if (number < DWARF_P0) {
        location->reg = number % DWARF_PAIRS;
        location->size = number < DWARF_PAIRS ? 4 : 8;
    } else if (number < DWARF_V0) {
        location->reg = number < DWARF_C0 ? REG_P0 + number - DWARF_P0 : REG_C0 + number - DWARF_C0;
    } else {
        REQUIRE(e, number - DWARF_V0 < REG_Z0 - REG_V0);
        location->reg = REG_V0 + number - DWARF_V0;
        location->size = (reg_is_mask(location->reg) ? 1 : 2) * e->scope->cpu->vector_bytes;
    }
    repair_registers(e, location);
    if (!reg_is_predicate(location->reg)) return piece;
    if (e->scope->frame.is_outer) give_up(e, LOOKUP_NOT_SAVED);
    // It holds a bool, as all ones.
    return (Piece){LOOKUP_FOUND, PIECE_NUMBER, .location.size = 8, .number = e->scope->cpu->reg[location->reg] & 1};
}

Lookup piece_read(const Scope *scope, const Piece *piece, uint64_t offset, uint32_t size, void *to) {
    Location part = piece->location;
    if (piece->lookup != LOOKUP_FOUND) return piece->lookup;
    if (offset + size > part.size) return LOOKUP_OPTIMISED_OUT;
    part.offset += offset, part.size = size;
    if (piece->kind != PIECE_LOCATED) {
        memcpy(to, (piece->kind == PIECE_BYTES ? piece->bytes : (const uint8_t *)&piece->number) + offset, size);
        return LOOKUP_FOUND;
    }
    if (part.space == SPACE_MEMORY || !scope->frame.is_outer)
        return location_read(scope->cpu, part, to) ? LOOKUP_FOUND : LOOKUP_UNREADABLE;
    for (uint32_t i = 0; i < size; i++) {
        unsigned at = part.offset + i, reg = part.reg + at / 4;
        if (!reg_is_general(reg) || !(scope->frame.known >> reg & 1)) return LOOKUP_NOT_SAVED;
        ((uint8_t *)to)[i] = scope->frame.real.reg[reg] >> 8 * (at % 4);
    }
    return LOOKUP_FOUND;
}

static Item load(const Evaluator *e, Piece piece, uint64_t size) {
    Item item = {0, GENERIC, size > 4 ? 64 : 32};
    REQUIRE(e, size >= 1 && size <= sizeof item.bits);
    Lookup lookup = piece_read(e->scope, &piece, 0, size, &item.bits);
    if (lookup != LOOKUP_FOUND) give_up(e, lookup);
    return item;
}

static Piece memory_piece(uint32_t address) {
    return (Piece){.lookup = LOOKUP_FOUND, .location = memory_location(address, UINT32_MAX)};
}

static Item register_value(const Evaluator *e, uint64_t number, uint64_t offset) {
    Piece piece = register_piece(e, number);
    Item item = load(e, piece, number >= DWARF_PAIRS && number < DWARF_P0 ? 8 : 4);
    return like(item, item.bits + offset);
}

// -1 unless that is all that the expression does.
static int64_t register_named_by(const Dwarf_Op *ops, size_t count) {
    if (count != 1) return -1;
    if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31) return ops->atom - DW_OP_reg0;
    return ops->atom == DW_OP_regx ? (int64_t)(ops->number & INT64_MAX) : -1;
}

static Piece run(Evaluator *e, size_t next, size_t end);

static DwarfExpression expression_in(const Evaluator *e, Image *image, Dwarf_Attribute *attribute) {
    DwarfExpression expression = {.image = image};
    REQUIRE(e, attribute && !dwarf_getlocation(attribute, &expression.ops, &expression.count));
    expression.attribute = *attribute;
    return expression;
}

// What it leaves on the stack, or the contents of the register that it names.
static Item value_of(const Evaluator *e, const Scope *scope, DwarfExpression expression) {
    REQUIRE(e, e->nesting < MAX_NESTING);
    Evaluator inner = {scope, &expression, e->shared, .nesting = e->nesting + 1};
    int64_t reg = register_named_by(expression.ops, expression.count);
    if (reg >= 0) return register_value(&inner, reg, 0);
    run(&inner, 0, expression.count);
    return pop(&inner);
}

static uint32_t caller_stack_pointer(const Scope *scope) {
    Frame caller = scope->frame.real;
    return frame_unwind(scope->machine, scope->cpu, &caller) ? caller.reg[REG_SP] : 0;
}

// Optimised code has no marked prologue, and may set its frame up late or never.
static bool is_in_prologue(const Scope *scope, bool uses_fp) {
    const Symbol *function = machine_symbol_at(scope->machine, scope_pc(scope));
    if (!function || scope->frame.real.calling) return false;
    uint32_t body = after_prologue(scope->machine, function->address);
    if (body != function->address) return scope_pc(scope) < body;
    return uses_fp && (scope_pc(scope) == body || caller_stack_pointer(scope) == scope->frame.real.reg[REG_SP]);
}

static uint64_t frame_base(const Evaluator *e) {
    Blocks blocks = scope_blocks(e->scope);
    REQUIRE(e, blocks.count > 1);
    DwarfExpression base =
        expression_in(e, blocks.image, dwarf_attr(&blocks.dies[1], DW_AT_frame_base, &(Dwarf_Attribute){0}));
    if (is_in_prologue(e->scope, register_named_by(base.ops, base.count) == REG_FP)) give_up(e, LOOKUP_IN_PROLOGUE);
    return value_of(e, e->scope, base).bits;
}

// A site that names another function has reached this one by a tail call, which may have changed the arguments.
static bool is_call_of(Dwarf_Die *site, Dwarf_Addr return_address, Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    Dwarf_Die callee;
    bool is_old = dwarf_tag(site) == DW_TAG_GNU_call_site;
    return (is_old || dwarf_tag(site) == DW_TAG_call_site) &&
           !dwarf_formaddr(dwarf_attr(site, is_old ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute), &address) &&
           address == return_address &&
           attribute_entry(site, is_old ? DW_AT_abstract_origin : DW_AT_call_origin, &callee) &&
           !strcmp(linkage_name(&callee) ?: "?", linkage_name(function) ?: "");
}

static bool find_argument(Dwarf_Die *site, int64_t reg, Dwarf_Attribute *value) {
    FOR_EACH_CHILD(parameter, site) {
        Dwarf_Op *ops;
        size_t count;
        if (!dwarf_getlocation(dwarf_attr(&parameter, DW_AT_location, value), &ops, &count) &&
            register_named_by(ops, count) == reg)
            return dwarf_attr(&parameter, DW_AT_call_value, value) ||
                   dwarf_attr(&parameter, DW_AT_GNU_call_site_value, value);
    }
    return false;
}

// It is known at the function's first packet, and where the caller can still say what it passed.
static Item entry_value(const Evaluator *e, const Dwarf_Op *op) {
    Dwarf_Attribute outer = e->expression->attribute, attribute;
    REQUIRE(e, !dwarf_getlocation_attr(&outer, op, &attribute));
    DwarfExpression wanted = expression_in(e, e->expression->image, &attribute);
    Blocks own = scope_blocks(e->scope);
    Dwarf_Addr entry;
    REQUIRE(e, own.count > 1);
    if (!e->scope->frame.real.calling && !dwarf_lowpc(&own.dies[1], &entry) && entry == own.pc)
        return value_of(e, e->scope, wanted);
    Scope caller = *e->scope;
    int64_t reg = register_named_by(wanted.ops, wanted.count);
    if (reg < 0 || !stack_real_caller(caller.machine, caller.cpu, &caller.frame)) give_up(e, LOOKUP_OPTIMISED_OUT);
    Blocks blocks = scope_blocks(&caller);
    for (unsigned i = 1; i < blocks.count; i++)
        FOR_EACH_CHILD(site, &blocks.dies[i])
            if (is_call_of(&site, caller.frame.real.resume - blocks.image->bias, &own.dies[1]) &&
                find_argument(&site, reg, &attribute))
                return value_of(e, &caller, expression_in(e, blocks.image, &attribute));
    give_up(e, LOOKUP_OPTIMISED_OUT);
}

// The linker leaves 0 as the address of what it drops.
static Item relocate(const Evaluator *e, uint32_t address) {
    Image *image = e->expression->image;
    const Symbol *first = address ? NULL : symbol_at(image, image->bias);
    if (!address && (!first || first->kind != SYMBOL_VARIABLE)) give_up(e, LOOKUP_OPTIMISED_OUT);
    return generic(address + image->bias);
}

static uint64_t indexed(const Evaluator *e, const Dwarf_Op *op) {
    Dwarf_Attribute outer = e->expression->attribute, attribute;
    uint64_t number;
    REQUIRE(e, !dwarf_getlocation_attr(&outer, op, &attribute) &&
                   (!dwarf_formaddr(&attribute, &number) || !dwarf_formudata(&attribute, &number)));
    return number;
}

// The program's own block ends at the thread pointer. Where a library's lies is the C library's secret.
static Item thread_local_address(const Evaluator *e, uint32_t offset) {
    uint32_t pointer = e->scope->cpu->reg[REG_UGP];
    REQUIRE(e, e->expression->image == e->scope->machine->images[0]);
    if (!pointer) give_up(e, LOOKUP_NO_THREAD_POINTER);
    return generic(pointer - thread_local_distance(e->expression->image) + offset);
}

static bool compares(uint8_t atom, bool less, bool equal, bool greater) {
    return atom == DW_OP_eq   ? equal
           : atom == DW_OP_ne ? !equal
           : atom == DW_OP_lt ? less
           : atom == DW_OP_le ? less || equal
           : atom == DW_OP_gt ? greater
                              : greater || equal;
}

static Item float_arithmetic(const Evaluator *e, uint8_t atom, Item left, Item right) {
    double a = as_float(left), b = as_float(right);
    switch (atom) {
    case DW_OP_plus: return float_like(left, a + b);
    case DW_OP_minus: return float_like(left, a - b);
    case DW_OP_mul: return float_like(left, a * b);
    case DW_OP_div: return float_like(left, a / b);
    case DW_OP_eq ... DW_OP_ne: return generic(compares(atom, a < b, a == b, b < a));
    default: give_up(e, LOOKUP_UNSUPPORTED);
    }
}

static Item arithmetic(const Evaluator *e, uint8_t atom, Item left, Item right) {
    if (left.kind == FLOATING) return float_arithmetic(e, atom, left, right);
    if (left.kind == GENERIC && right.width > left.width) left.width = right.width;
    if (right.kind == GENERIC && left.width > right.width) right.width = left.width;
    uint64_t a = as_unsigned(left), b = as_unsigned(right);
    int64_t x = as_signed(left), y = as_signed(right);
    bool is_signed = left.kind == SIGNED || (left.kind == GENERIC && atom != DW_OP_mod);
    uint64_t quotient = !b ? 0 : !is_signed ? a / b : y == -1 ? -(uint64_t)x : (uint64_t)(x / y);
    if (!b && (atom == DW_OP_div || atom == DW_OP_mod)) give_up(e, LOOKUP_OPTIMISED_OUT);
    switch (atom) {
    case DW_OP_plus: return like(left, left.bits + right.bits);
    case DW_OP_minus: return like(left, left.bits - right.bits);
    case DW_OP_mul: return like(left, left.bits * right.bits);
    case DW_OP_div: return like(left, quotient);
    case DW_OP_mod: return like(left, is_signed ? x - quotient * y : a - quotient * b);
    case DW_OP_and: return like(left, left.bits & right.bits);
    case DW_OP_or: return like(left, left.bits | right.bits);
    case DW_OP_xor: return like(left, left.bits ^ right.bits);
    case DW_OP_shl: return like(left, b < 64 ? left.bits << b : 0);
    case DW_OP_shr: return like(left, b < 64 ? a >> b : 0);
    case DW_OP_shra: return like(left, x >> MIN(b, 63));
    default: return generic(is_signed ? compares(atom, x < y, x == y, y < x) : compares(atom, a < b, a == b, b < a));
    }
}

static Item negated(Item item) {
    return item.kind == FLOATING ? float_like(item, -as_float(item)) : like(item, -item.bits);
}

static Item typed_constant(const Evaluator *e, const Dwarf_Op *op) {
    Dwarf_Attribute outer = e->expression->attribute, attribute;
    Dwarf_Block block;
    REQUIRE(e, !dwarf_getlocation_attr(&outer, op, &attribute) && !dwarf_formblock(&attribute, &block));
    Piece piece = {LOOKUP_FOUND, PIECE_BYTES, .location.size = block.length, .bytes = block.data};
    return like(named_type(e, op), load(e, piece, block.length).bits);
}

// The result of an operation that pushes one item.
static Item result_of(Evaluator *e, const Dwarf_Op *op) {
    Item top;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31: return generic(op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts: return generic(op->number);
    case DW_OP_constx:
    case DW_OP_GNU_const_index: return generic(indexed(e, op));
    case DW_OP_const_type:
    case DW_OP_GNU_const_type: return typed_constant(e, op);
    case DW_OP_addr: return relocate(e, op->number);
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index: return relocate(e, indexed(e, op));
    case DW_OP_breg0 ... DW_OP_breg31: return register_value(e, op->atom - DW_OP_breg0, op->number);
    case DW_OP_bregx: return register_value(e, op->number, op->number2);
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type: return like(named_type(e, op), register_value(e, op->number, 0).bits);
    case DW_OP_fbreg: return generic((uint32_t)(frame_base(e) + op->number));
    case DW_OP_call_frame_cfa: return generic(caller_stack_pointer(e->scope));
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: return entry_value(e, op);
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address: return thread_local_address(e, pop(e).bits);
    case DW_OP_dup: return pick(e, 0);
    case DW_OP_over: return pick(e, 1);
    case DW_OP_pick: return pick(e, op->number);
    case DW_OP_deref: return load(e, memory_piece(pop(e).bits), 4);
    case DW_OP_deref_size: return load(e, memory_piece(pop(e).bits), op->number);
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type: return like(named_type(e, op), load(e, memory_piece(pop(e).bits), op->number).bits);
    case DW_OP_convert:
    case DW_OP_GNU_convert: return convert(e, pop(e), named_type(e, op));
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret: return like(named_type(e, op), pop(e).bits);
    case DW_OP_neg: return negated(pop(e));
    case DW_OP_not: return top = pop(e), like(top, ~top.bits);
    case DW_OP_abs: return top = pop(e), top.kind != UNSIGNED && as_signed(top) < 0 ? negated(top) : top;
    case DW_OP_plus_uconst: return arithmetic(e, DW_OP_plus, pop(e), generic(op->number));
    case DW_OP_and ... DW_OP_mul:
    case DW_OP_or:
    case DW_OP_plus:
    case DW_OP_shl ... DW_OP_xor:
    case DW_OP_eq ... DW_OP_ne: return top = pop(e), arithmetic(e, op->atom, pop(e), top);
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
    case DW_OP_GNU_parameter_ref: give_up(e, LOOKUP_OPTIMISED_OUT);
    default: give_up(e, LOOKUP_UNSUPPORTED);
    }
}

// The top item goes below the next `count`.
static void sink(Evaluator *e, unsigned count) {
    Item top = pick(e, 0);
    REQUIRE(e, count < e->depth);
    Item *place = &e->stack[e->depth - 1 - count];
    memmove(place + 1, place, count * sizeof *place);
    *place = top;
}

// The index of the operation that it jumps to. The distance counts from the end of its three bytes.
static size_t branch_target(const Evaluator *e, const Dwarf_Op *op) {
    size_t index = 0;
    while (index < e->expression->count && e->expression->ops[index].offset < op->offset + 3 + (int16_t)op->number)
        index++;
    return index;
}

static Piece implicit_value(const Evaluator *e, const Dwarf_Op *op) {
    Dwarf_Attribute attribute = e->expression->attribute;
    Dwarf_Block block;
    REQUIRE(e, !dwarf_getlocation_implicit_value(&attribute, op, &block));
    return (Piece){LOOKUP_FOUND, PIECE_BYTES, .location.size = block.length, .bytes = block.data};
}

static bool dereferences(const Dwarf_Op *op) { return op->atom == DW_OP_deref || op->atom == DW_OP_deref_size; }

// If the operation gives the address at which a register is saved, it stands for the register. clang may leave the
// load out, too; but the same address may be that of the end of an array.
static bool is_false_spill(const Evaluator *e, const Dwarf_Op *op, bool is_last, Piece *piece) {
    if (op->atom != DW_OP_breg29 && op->atom != DW_OP_breg30) return false;
    int reg = register_saved_at(e->scope, e->scope->frame.real.reg[op->atom - DW_OP_breg0] + op->number);
    if (reg == NO_REGISTER || !(is_last || dereferences(op + 1) || list_ever_uses(e->expression, reg))) return false;
    if (!holds_first_value(e->scope, reg)) give_up(e, LOOKUP_OPTIMISED_OUT);
    bool is_pair = reg % 2 == 0 && holds_first_value(e->scope, reg + 1);
    *piece = (Piece){LOOKUP_FOUND, .location = {SPACE_REGISTERS, reg, .size = is_pair ? 8 : 4}};
    return true;
}

static Piece run(Evaluator *e, size_t next, size_t end) {
    if (next == end) give_up(e, LOOKUP_OPTIMISED_OUT);
    while (next < end) {
        const Dwarf_Op *op = &e->expression->ops[next++];
        REQUIRE(e, ++e->shared->steps < MAX_STEPS);
        Piece kept;
        if (is_false_spill(e, op, next == end, &kept)) {
            if (next == end) return kept;
            uint64_t size = op[1].atom == DW_OP_deref_size ? op[1].number : op[1].atom == DW_OP_deref ? 4 : 0;
            push(e, load(e, kept, size ?: kept.location.size));
            next += dereferences(op + 1);
            continue;
        }
        switch (op->atom) {
        case DW_OP_reg0 ... DW_OP_reg31:
        case DW_OP_regx: return REQUIRE(e, next == end), register_piece(e, register_named_by(op, 1));
        case DW_OP_stack_value:
            return (Piece){LOOKUP_FOUND, PIECE_NUMBER, .location.size = 8, .number = pick(e, 0).bits};
        case DW_OP_implicit_value: return implicit_value(e, op);
        case DW_OP_nop: break;
        case DW_OP_drop: pop(e); break;
        case DW_OP_swap: sink(e, 1); break;
        case DW_OP_rot: sink(e, 2); break;
        case DW_OP_skip: next = branch_target(e, op); break;
        case DW_OP_bra: next = as_unsigned(pop(e)) ? branch_target(e, op) : next; break;
        default: push(e, result_of(e, op));
        }
    }
    return memory_piece(pick(e, 0).bits);
}

static Piece try_to_run(Evaluator *e, size_t next, size_t end) {
    if (setjmp(e->shared->escape)) return (Piece){.lookup = e->shared->failure};
    return run(e, next, end);
}

Piece next_piece(const Scope *scope, const DwarfExpression *expression, size_t *next) {
    const Dwarf_Op *ops = expression->ops;
    size_t end = *next;
    while (end < expression->count && ops[end].atom != DW_OP_piece && ops[end].atom != DW_OP_bit_piece) end++;
    Piece piece = try_to_run(&(Evaluator){scope, expression, .shared = &(struct Shared){.steps = 0}}, *next, end);
    *next = end + 1;
    piece.bit_count = WHOLE;
    if (end == expression->count) return piece;
    piece.bit_count = MIN(ops[end].number, UINT32_MAX) * (ops[end].atom == DW_OP_piece ? 8 : 1);
    if (ops[end].atom == DW_OP_bit_piece) piece.first_bit = MIN(ops[end].number2, UINT32_MAX);
    return piece;
}
