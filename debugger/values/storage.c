#include "debugger/values/storage.h"

#include "debugger/values/lines.h"
#include "debugger/values/types.h"
#include "sim/core/symbolizer.h"

#include <dwarf.h>

typedef struct Locator {
    const Scope *scope;
    Blocks *blocks;
} Locator;

// -1 unless the operation names a general register, a pair of them or a vector.
static int register_of(const Dwarf_Op *op) {
    if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) return op->atom - DW_OP_reg0;
    if (op->atom != DW_OP_regx) return -1;
    if (op->number < DWARF_P0) return (int)(op->number % DWARF_PAIRS);
    return op->number - DWARF_V0 < REG_Q0 - REG_V0 ? (int)(op->number - DWARF_V0 + REG_V0) : -1;
}

static Lookup add_frame_base(const Locator *locator, uint64_t *number) {
    const Scope *scope = locator->scope;
    Dwarf_Attribute attribute;
    Dwarf_Op *op;
    size_t count;
    if (locator->blocks->count < 2 ||
        dwarf_getlocation(dwarf_attr(&locator->blocks->dies[1], DW_AT_frame_base, &attribute), &op, &count) ||
        count != 1 || op->atom < DW_OP_reg0 || op->atom > DW_OP_reg31)
        return LOOKUP_UNSUPPORTED;
    const Symbol *function = machine_symbol_at(scope->machine, scope->pc);
    if (!scope->dry && function &&
        (scope->pc < after_prologue(scope->machine, function->address) ||
         (scope->pc == function->address && op->atom == DW_OP_reg30))) // as there may be no lines
        return LOOKUP_IN_PROLOGUE;
    *number += scope->cpu->reg[op->atom - DW_OP_reg0];
    return LOOKUP_FOUND;
}

// The linker leaves 0 as the address of what it drops.
static Lookup relocate(Image *image, uint64_t *address) {
    const Symbol *first = *address ? NULL : symbol_at(image, image->bias);
    if (!*address && (!first || first->kind != SYMBOL_VARIABLE)) return LOOKUP_OPTIMISED_OUT;
    *address += image->bias;
    return LOOKUP_FOUND;
}

static Lookup first_operand(const Locator *locator, Dwarf_Attribute *location, Dwarf_Op *op, uint64_t *number) {
    Dwarf_Attribute indexed;
    *number = op->number;
    switch (op->atom) {
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        if (dwarf_getlocation_attr(location, op, &indexed) || dwarf_formaddr(&indexed, number))
            return LOOKUP_UNSUPPORTED;
        return relocate(locator->blocks->image, number);
    case DW_OP_addr: return relocate(locator->blocks->image, number);
    case DW_OP_breg0 ... DW_OP_breg31: *number += locator->scope->cpu->reg[op->atom - DW_OP_breg0]; return LOOKUP_FOUND;
    case DW_OP_lit0 ... DW_OP_lit31: *number = op->atom - DW_OP_lit0; return LOOKUP_FOUND;
    case DW_OP_constu:
    case DW_OP_consts: return LOOKUP_FOUND;
    case DW_OP_fbreg: return add_frame_base(locator, number);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: return LOOKUP_OPTIMISED_OUT;
    default: return LOOKUP_UNSUPPORTED;
    }
}

static bool apply(const Scope *scope, const Dwarf_Op *op, uint64_t *number) {
    uint32_t word = 0;
    if (op->atom == DW_OP_deref && (scope->dry || location_read(scope->cpu, memory_location(*number, 4), &word)))
        *number = word;
    else if (op->atom == DW_OP_plus_uconst)
        *number += op->number;
    else
        return false;
    return true;
}

// Knows the simple forms: a register, or an address or value that comes of adding constants and following pointers.
static Lookup locate(const Locator *locator, Dwarf_Die *variable, Type type, Value *value) {
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;
    *value = (Value){.type = type};
    bool is_small = type_size(&type) <= sizeof value->bits;
    if (dwarf_hasattr_integrate(variable, DW_AT_const_value))
        return is_small && attribute_number(variable, DW_AT_const_value, &value->bits) ? LOOKUP_FOUND
                                                                                       : LOOKUP_UNSUPPORTED;
    if (!dwarf_attr(variable, DW_AT_location, &location)) return LOOKUP_OPTIMISED_OUT;
    int found = dwarf_getlocation_addr(&location, locator->blocks->pc, &ops, &count, 1);
    if (found != 1 || count == 0) return found < 0 ? LOOKUP_UNSUPPORTED : LOOKUP_OPTIMISED_OUT;
    uint8_t last = ops[count - 1].atom;
    if (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address) return LOOKUP_THREAD_LOCAL;
    if (count == 1 && register_of(ops) >= 0) {
        *value = value_at(type, register_location(locator->scope->cpu, register_of(ops)));
        return LOOKUP_FOUND;
    }
    Lookup result = first_operand(locator, &location, ops, &value->bits);
    if (result != LOOKUP_FOUND) return result;
    for (size_t i = 1; i < count - (last == DW_OP_stack_value); i++)
        if (!apply(locator->scope, &ops[i], &value->bits)) return LOOKUP_UNSUPPORTED;
    if (last == DW_OP_stack_value) return is_small ? LOOKUP_FOUND : LOOKUP_UNSUPPORTED;
    *value = value_at(type, memory_location(value->bits, 0));
    return LOOKUP_FOUND;
}

static bool read_length(void *context, Dwarf_Die *variable, Dwarf_Word *length) {
    const Locator *locator = context;
    Type type = type_of(variable, NULL);
    Value value;
    if (locator->scope->dry || !type_is(&type, BASE_UNSIGNED) ||
        locate(locator, variable, type, &value) != LOOKUP_FOUND ||
        (value.location.space && !location_read(locator->scope->cpu, value.location, &value.bits)))
        return false;
    *length = number_from_bytes(&type, &value.bits);
    return true;
}

Lookup locate_variable(const Scope *scope, Blocks *blocks, Dwarf_Die *variable, Value *value) {
    Locator locator = {scope, blocks};
    return locate(&locator, variable, type_of(variable, &(LengthReader){read_length, &locator}), value);
}
