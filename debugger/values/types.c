#include "debugger/values/types.h"

#include "debugger/values/entries.h"

#include <dwarf.h>
#include <string.h>

static Type nested_type(Dwarf_Die *owner, const LengthReader *reader, unsigned nesting);

// The default is for an attribute that is absent. False for one that is no constant.
static bool number_or(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise, Dwarf_Word *number) {
    *number = otherwise;
    return !dwarf_hasattr_integrate(die, name) || attribute_number(die, name, number);
}

static bool has_stride(Dwarf_Die *die) {
    return dwarf_hasattr(die, DW_AT_byte_stride) || dwarf_hasattr(die, DW_AT_bit_stride);
}

static uint32_t length_of(Dwarf_Die *range, const LengthReader *reader) {
    unsigned bound = dwarf_hasattr(range, DW_AT_count) ? DW_AT_count : DW_AT_upper_bound;
    Dwarf_Word length;
    Dwarf_Die variable;
    if (!attribute_number(range, bound, &length) &&
        !(reader && attribute_entry(range, bound, &variable) && reader->read(reader->context, &variable, &length)))
        return 0;
    length += bound == DW_AT_upper_bound;
    return length < LAYER_POINTER ? length : 0;
}

static Type array_type(Dwarf_Die *array, Type element, const LengthReader *reader) {
    uint32_t lengths[MAX_LAYERS];
    unsigned count = 0;
    Dwarf_Word first, size;
    FOR_EACH_CHILD(range, array) {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || count == MAX_LAYERS || has_stride(&range) ||
            !number_or(&range, DW_AT_lower_bound, 0, &first) || first)
            return unknown_type(0);
        lengths[count++] = length_of(&range, reader);
    }
    if (!count || has_stride(array)) return unknown_type(0);
    while (count) element = type_around(element, lengths[--count]);
    if (!number_or(array, DW_AT_byte_size, type_size(&element), &size)) return unknown_type(0);
    return size == type_size(&element) ? element : unknown_type(size); // a vector that is padded, or one of bits
}

// DWARF 2 does not give the type that underlies an enumeration.
static BaseKind sign_of_enumerators(Dwarf_Die *enumeration) {
    Dwarf_Word value;
    FOR_EACH_CHILD(child, enumeration)
        if (attribute_number(&child, DW_AT_const_value, &value) && (int64_t)value < 0) return BASE_SIGNED;
    return BASE_UNSIGNED;
}

static Type integer_type(BaseKind kind, uint32_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8 ? base_type(kind, size) : unknown_type(size);
}

// Only its name tells a bfloat from a half.
static Type float_type(Dwarf_Die *die, uint32_t size) {
    Type half;
    if (size == 2 && lane_type_named(strcmp(dwarf_diename(die) ?: "", "__bf16") ? "hf" : "bf", 2, &half)) return half;
    return size == 4 || size == 8 ? base_type(BASE_FLOAT, size) : unknown_type(size);
}

static Type number_type(Dwarf_Die *die, uint32_t size) {
    Dwarf_Word encoding;
    switch (attribute_number(die, DW_AT_encoding, &encoding) ? encoding : 0) {
    case DW_ATE_float: return float_type(die, size);
    case DW_ATE_complex_float: return type_around(float_type(die, size / 2), 2);
    case DW_ATE_signed:
    case DW_ATE_signed_char: return integer_type(BASE_SIGNED, size);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF: return integer_type(BASE_UNSIGNED, size);
    default: return unknown_type(size);
    }
}

static Type described_type(Dwarf_Die *die, const LengthReader *reader, unsigned nesting) {
    Dwarf_Word size;
    Type type;
    if (!attribute_number(die, DW_AT_byte_size, &size) || size > UINT32_MAX) size = 0;
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type: return number_type(die, size);
    case DW_TAG_enumeration_type:
        return dwarf_hasattr(die, DW_AT_type) ? nested_type(die, NULL, nesting)
                                              : integer_type(sign_of_enumerators(die), size);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type = type_around(nested_type(die, reader, nesting), LAYER_POINTER);
        type.is_reference = dwarf_tag(die) != DW_TAG_pointer_type && type_is_pointer(&type);
        return type;
    case DW_TAG_array_type: return array_type(die, nested_type(die, reader, nesting), reader);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return (Type){dwarf_hasattr(die, DW_AT_declaration) ? BASE_UNKNOWN : BASE_RECORD, size, .record = *die};
    case DW_TAG_subroutine_type: return void_type();
    default: return unknown_type(size);
    }
}

static Type peeled_type(Dwarf_Die *entry, const LengthReader *reader, unsigned nesting) {
    Dwarf_Die die;
    int peeled = dwarf_peel_type(entry, &die);
    if (peeled == 0) attribute_entry(&die, DW_AT_signature, &die); // it stands for one in a type unit
    Type type = peeled > 0 ? void_type() : peeled < 0 ? unknown_type(0) : described_type(&die, reader, nesting + 1);
    type.entry = *entry;
    type.entry_depth = type.depth;
    return type;
}

static Type nested_type(Dwarf_Die *owner, const LengthReader *reader, unsigned nesting) {
    Dwarf_Die die;
    if (!dwarf_hasattr_integrate(owner, DW_AT_type)) return void_type();
    if (nesting == MAX_ENTRY_NESTING || !attribute_entry(owner, DW_AT_type, &die)) return unknown_type(0);
    return peeled_type(&die, reader, nesting);
}

Type type_of_entry(Dwarf_Die *entry) { return peeled_type(entry, NULL, 0); }

Type type_of(Dwarf_Die *owner, const LengthReader *reader) {
    return dwarf_hasattr_integrate(owner, DW_AT_type) ? nested_type(owner, reader, 0) : unknown_type(0);
}

typedef struct Completion {
    Type *type;
    Qualifier qualifier;
} Completion;

static void complete_from(void *context, Dwarf_Die *definition) {
    Completion *completion = context;
    Type *type = completion->type;
    if (type->base != BASE_UNKNOWN || dwarf_tag(definition) == DW_TAG_typedef ||
        strcmp(qualifier_of(definition).text, completion->qualifier.text) != 0)
        return;
    Type whole = type_of_entry(definition);
    if (!type_is(&whole, BASE_RECORD)) return;
    type->base = BASE_RECORD;
    type->base_size = whole.base_size;
    type->record = whole.record;
}

Type completed_type(const Machine *machine, Type type) {
    const char *name = type.base == BASE_UNKNOWN && type.record.addr ? dwarf_diename(&type.record) : NULL;
    for (unsigned i = 0; i < type.depth; i++)
        if (type.layers[i] == LAYER_POINTER) return type;
    if (!name) return type;
    Completion completion = {&type, qualifier_of(&type.record)};
    for (unsigned i = 0; i < machine->image_count && type.base == BASE_UNKNOWN; i++)
        visit_definitions(machine, machine->images[i], ANY_TYPE, name, complete_from, &completion);
    return type;
}

// DWARF 2 has an expression here.
static bool byte_offset(Dwarf_Die *member, Dwarf_Word *offset) {
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (number_or(member, DW_AT_data_member_location, 0, offset)) return true;
    if (dwarf_getlocation(dwarf_attr(member, DW_AT_data_member_location, &attribute), &ops, &count) != 0 || count != 1)
        return false;
    *offset = ops->number;
    return ops->atom == DW_OP_plus_uconst;
}

// An old-style bit field counts from the top of the unit that holds it, and may reach past that if it is packed.
static bool place_member(const Type *record, Member *member) {
    Dwarf_Die *die = &member->die;
    Dwarf_Word offset, bit, width, unit, from_top, size = type_size(&member->type);
    if (!byte_offset(die, &offset) || offset > record->base_size ||
        !number_or(die, DW_AT_data_bit_offset, 8 * offset, &bit) || !number_or(die, DW_AT_bit_size, 0, &width) ||
        !number_or(die, DW_AT_byte_size, size, &unit))
        return false;
    if (dwarf_hasattr(die, DW_AT_bit_offset)) {
        if (!attribute_number(die, DW_AT_bit_offset, &from_top)) return false;
        bit += 8 * unit - from_top - width;
    }
    bool is_integer = type_is(&member->type, BASE_SIGNED) || type_is(&member->type, BASE_UNSIGNED);
    if (width > (is_integer ? 64 : 0) || (!width && bit % 8) || bit / 8 > record->base_size ||
        bit + (width ?: 8 * size) > 8ULL * record->base_size)
        return false;
    member->offset = bit / 8;
    member->first_bit = bit % 8;
    member->bit_count = width;
    return true;
}

bool next_member(const Machine *machine, const Type *record, Member *member) {
    Dwarf_Die parent = record->record, die = member->die, base;
    for (int status = die.addr ? dwarf_siblingof(&die, &die) : dwarf_child(&parent, &die); status == 0;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag != DW_TAG_member && tag != DW_TAG_inheritance && tag != DW_TAG_variant_part) continue;
        if (dwarf_hasattr(&die, DW_AT_declaration)) continue; // a static one
        *member = (Member){
            .die = die, .type = completed_type(machine, type_of(&die, NULL)), .is_base = tag == DW_TAG_inheritance};
        if (member->is_base && type_is(&member->type, BASE_RECORD))
            base = member->type.record;
        else if (!member->is_base || !attribute_entry(&die, DW_AT_type, &base))
            base = die;
        member->name = dwarf_diename(&base) ?: "";
        member->is_placed = place_member(record, member);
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
