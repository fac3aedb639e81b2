#include "debugger/values/variables.h"

#include "loader/debug_info.h"
#include "loader/lines.h"
#include "loader/symbols.h"
#include "base/allocate.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 16 }; // of types, in case the file is damaged

static bool attribute_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static Dwarf_Word attribute_or(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise) {
    Dwarf_Word number;
    return attribute_number(die, name, &number) ? number : otherwise;
}

#define FOR_EACH_CHILD(child, parent)                                                     \
    for (Dwarf_Die child, *more = dwarf_child(parent, &child) == 0 ? &child : NULL; more; \
         more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

static Type array_type(Dwarf_Die *array, Type element) {
    uint32_t lengths[MAX_LAYERS];
    unsigned count = 0;
    FOR_EACH_CHILD(range, array)
        if (dwarf_tag(&range) == DW_TAG_subrange_type && count < MAX_LAYERS)
            lengths[count++] = attribute_or(&range, DW_AT_count, attribute_or(&range, DW_AT_upper_bound, -1) + 1);
    while (count) element = type_around(element, lengths[--count]);
    return element;
}

// What has no type that we know, such as void or a function, counts as a byte.
static Type type_of(Dwarf_Die *owner, unsigned nesting) {
    Dwarf_Attribute attribute;
    Dwarf_Die die;
    if (nesting == MAX_NESTING || !dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), &die) ||
        dwarf_peel_type(&die, &die) != 0)
        return base_type(BASE_UNSIGNED, 1);
    uint32_t size = attribute_or(&die, DW_AT_byte_size, 1);
    switch (dwarf_tag(&die)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type: return type_around(type_of(&die, nesting + 1), LAYER_POINTER);
    case DW_TAG_array_type: return array_type(&die, type_of(&die, nesting + 1));
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return (Type){.base = BASE_RECORD, .base_size = size, .record = die};
    default: break;
    }
    if (size != 1 && size != 2 && size != 4 && size != 8) return type_around(base_type(BASE_UNSIGNED, 1), size);
    switch (attribute_or(&die, DW_AT_encoding, DW_ATE_unsigned)) {
    case DW_ATE_float: return base_type(size >= 4 ? BASE_FLOAT : BASE_UNSIGNED, size);
    case DW_ATE_signed:
    case DW_ATE_signed_char: return base_type(BASE_SIGNED, size);
    default: return base_type(dwarf_tag(&die) == DW_TAG_enumeration_type ? BASE_SIGNED : BASE_UNSIGNED, size);
    }
}

bool next_member(const Type *record, Member *member) {
    Dwarf_Die parent = record->record, *die = &member->die;
    int status = die->addr ? dwarf_siblingof(die, die) : dwarf_child(&parent, die);
    for (; status == 0; status = dwarf_siblingof(die, die)) {
        if (dwarf_tag(die) != DW_TAG_member || dwarf_hasattr(die, DW_AT_declaration)) continue;
        Dwarf_Word bit = attribute_or(die, DW_AT_data_bit_offset, 8 * attribute_or(die, DW_AT_data_member_location, 0));
        member->name = dwarf_diename(die) ?: "";
        member->type = type_of(die, 0);
        member->bit_count = attribute_or(die, DW_AT_bit_size, 0);
        Dwarf_Word from_top, bits = member->bit_count ?: 8 * type_size(&member->type);
        if (attribute_number(die, DW_AT_bit_offset, &from_top)) bit += 8 * type_size(&member->type) - from_top - bits;
        member->offset = bit / 8;
        member->first_bit = bit % 8;
        bool is_number = !member->type.depth && member->type.base != BASE_RECORD;
        if (member->bit_count <= (is_number ? 64 : 0) && bit / 8 <= record->base_size &&
            bit + bits <= 8ULL * record->base_size)
            return true;
    }
    return false;
}

uint64_t bit_field_value(const Member *member, const uint8_t *bytes) {
    uint64_t value = 0, top = 1ULL << (member->bit_count - 1);
    for (unsigned i = 0, at = member->first_bit; i < member->bit_count; i++, at++)
        value |= (uint64_t)(bytes[at / 8] >> at % 8 & 1) << i;
    return type_is(&member->type, BASE_SIGNED) ? (value ^ top) - top : value;
}

static Dwarf *dwarf_of(Image *image) {
    if (!image) return NULL;
    lines_all(image, &(size_t){0}); // which opens every unit with the loader's care
    if (image->omission == OMISSION_MEMORY) out_of_memory();
    Dwarf *dwarf = image_dwarf(image);
    if (dwarf) dwarf_new_oom_handler(dwarf, out_of_memory);
    return dwarf;
}

// The blocks and functions around an address, outermost first, after their unit.
typedef struct Blocks {
    Image *image;
    Dwarf_Addr pc;     // without the image's bias
    Dwarf_Off reached; // The search only goes forwards, however a damaged file links its entries.
    unsigned count;
    Dwarf_Die dies[32];
} Blocks;

static bool descend(Blocks *blocks, Dwarf_Die *parent, unsigned nesting) {
    FOR_EACH_CHILD(child, parent) {
        if (dwarf_dieoffset(&child) <= blocks->reached) return false;
        blocks->reached = dwarf_dieoffset(&child);
        if (dwarf_tag(&child) == DW_TAG_namespace && nesting < MAX_NESTING && descend(blocks, &child, nesting + 1))
            return true;
        if (dwarf_haspc(&child, blocks->pc) != 1) continue;
        blocks->dies[blocks->count++] = child;
        return true;
    }
    return false;
}

static Blocks blocks_around(Image *image, uint32_t address) {
    Blocks blocks = {.image = image, .pc = image ? address - image->bias : 0};
    Dwarf *dwarf = dwarf_of(image);
    for (Dwarf_CU *unit = NULL;
         dwarf && !blocks.count && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, blocks.dies, NULL) == 0;)
        blocks.count = dwarf_haspc(blocks.dies, blocks.pc) == 1;
    while (blocks.count && blocks.count < sizeof blocks.dies / sizeof *blocks.dies &&
           descend(&blocks, &blocks.dies[blocks.count - 1], 0))
        continue;
    return blocks;
}

uint64_t block_identity(Image *image, uint32_t address) {
    Blocks blocks = blocks_around(image, address);
    return blocks.count ? dwarf_dieoffset(&blocks.dies[blocks.count - 1]) : 0;
}

// clang describes a function's calls only when it optimises.
bool is_optimised(Image *image, uint32_t function) {
    Blocks blocks = blocks_around(image, function);
    return blocks.count > 1 && (dwarf_hasattr(&blocks.dies[1], DW_AT_call_all_calls) ||
                                dwarf_hasattr(&blocks.dies[1], DW_AT_GNU_all_call_sites));
}

static const char *variable_name(Dwarf_Die *die) {
    bool is_variable = dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter;
    return is_variable && !dwarf_hasattr(die, DW_AT_declaration) ? dwarf_diename(die) : NULL;
}

static bool child_named(Dwarf_Die *parent, const char *name, Dwarf_Die *found) {
    FOR_EACH_CHILD(child, parent) {
        if (strcmp(variable_name(&child) ?: "", name) != 0) continue;
        *found = child;
        return true;
    }
    return false;
}

static bool frame_base(Blocks *blocks, const Cpu *cpu, uint32_t *base) {
    Dwarf_Attribute attribute;
    Dwarf_Op *op;
    size_t count;
    if (blocks->count < 2 ||
        dwarf_getlocation(dwarf_attr(&blocks->dies[1], DW_AT_frame_base, &attribute), &op, &count) || count != 1 ||
        op->atom < DW_OP_reg0 || op->atom > DW_OP_reg31)
        return false;
    *base = cpu->reg[op->atom - DW_OP_reg0];
    return true;
}

static bool first_operand(Blocks *blocks, const Cpu *cpu, Dwarf_Attribute *location, Dwarf_Op *op, uint64_t *number) {
    Dwarf_Attribute indexed;
    uint32_t base;
    *number = op->number;
    switch (op->atom) {
    case DW_OP_addrx:
        if (dwarf_getlocation_attr(location, op, &indexed) != 0 || dwarf_formaddr(&indexed, number) != 0) return false;
        __attribute__((fallthrough));
    case DW_OP_addr: *number += blocks->image->bias; return true;
    case DW_OP_breg0 ... DW_OP_breg31: *number += cpu->reg[op->atom - DW_OP_breg0]; return true;
    case DW_OP_lit0 ... DW_OP_lit31: *number = op->atom - DW_OP_lit0; return true;
    case DW_OP_constu:
    case DW_OP_consts: return true;
    case DW_OP_fbreg:
        if (!frame_base(blocks, cpu, &base)) return false;
        *number += base;
        return true;
    default: return false;
    }
}

// Knows the simple forms: a register, an address, or a value that is one of these plus a constant.
static bool locate(Blocks *blocks, const Cpu *cpu, Dwarf_Die *variable, Value *value) {
    Type type = type_of(variable, 0);
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;
    *value = (Value){.type = type};
    bool is_small = type_size(&type) <= sizeof value->bits;
    if (attribute_number(variable, DW_AT_const_value, &value->bits)) return is_small;
    if (dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &location), blocks->pc, &ops, &count, 1) != 1 ||
        count == 0)
        return false;
    Dwarf_Word reg = ops->atom == DW_OP_regx ? ops->number : (Dwarf_Word)ops->atom - DW_OP_reg0;
    if (count == 1 && (reg <= REG_LR || (ops->atom == DW_OP_regx && reg - DWARF_V0 < REG_Q0 - REG_V0))) {
        *value = value_at(type, register_location(cpu, reg <= REG_LR ? reg : reg - DWARF_V0 + REG_V0));
        return true;
    }
    if (!first_operand(blocks, cpu, &location, ops, &value->bits)) return false;
    if (count == 1) *value = value_at(type, memory_location(value->bits, 0));
    return count == 1 || (count == 2 && ops[1].atom == DW_OP_stack_value && is_small);
}

static Value value_of_symbol(const Symbol *symbol) {
    Type byte = base_type(BASE_UNSIGNED, 1);
    if (symbol->kind != SYMBOL_VARIABLE || !symbol->size)
        return (Value){.type = type_around(byte, LAYER_POINTER), .bits = symbol->address};
    bool is_number = symbol->size <= 8 && !(symbol->size & (symbol->size - 1));
    return value_at(is_number ? base_type(BASE_SIGNED, symbol->size) : type_around(byte, symbol->size),
                    memory_location(symbol->address, 0));
}

static Lookup global_named(Image *image, const Cpu *cpu, const char *name, Value *value) {
    const Symbol *symbol = symbol_named(image, name);
    Dwarf *dwarf = !symbol || symbol->kind == SYMBOL_VARIABLE ? dwarf_of(image) : NULL;
    Dwarf_Die die, variable;
    Lookup result = LOOKUP_MISSING;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        if (!child_named(&die, name, &variable)) continue;
        if (locate(&(Blocks){.image = image}, cpu, &variable, value)) return LOOKUP_FOUND;
        result = LOOKUP_OPTIMISED_OUT;
    }
    if (!symbol) return result;
    *value = value_of_symbol(symbol);
    return LOOKUP_FOUND;
}

Lookup variable_named(const Machine *machine, const Cpu *cpu, uint32_t pc, const char *name, Value *value) {
    Blocks blocks = blocks_around(machine_image_at(machine, pc), pc);
    Dwarf_Die variable;
    for (unsigned i = blocks.count; i-- > 0;) {
        if (!child_named(&blocks.dies[i], name, &variable)) continue;
        if (locate(&blocks, cpu, &variable, value)) return LOOKUP_FOUND;
        if (i) return LOOKUP_OPTIMISED_OUT;
    }
    Lookup result = LOOKUP_MISSING;
    for (unsigned i = 0; !result && i < machine->image_count; i++)
        result = global_named(machine->images[i], cpu, name, value);
    return result;
}

void visit_locals(const Machine *machine, uint32_t pc, NameVisitor *visit, void *context) {
    Blocks blocks = blocks_around(machine_image_at(machine, pc), pc);
    for (unsigned i = blocks.count; i-- > 1;) {
        FOR_EACH_CHILD(child, &blocks.dies[i])
            if (variable_name(&child)) visit(context, variable_name(&child));
        if (dwarf_tag(&blocks.dies[i]) == DW_TAG_inlined_subroutine) break;
    }
}

void visit_symbols(const Machine *machine, NameVisitor *visit, void *context) {
    for (unsigned i = 0; i < machine->image_count; i++) {
        size_t count;
        const Symbol *symbols = symbols_all(machine->images[i], &count);
        for (size_t n = 0; n < count; n++) visit(context, symbols[n].name);
    }
}
