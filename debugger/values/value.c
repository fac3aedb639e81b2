#include "debugger/values/value.h"

#include <dwarf.h>
#include <string.h>

Type type_around(Type inner, uint32_t layer) {
    if (inner.depth == MAX_LAYERS) inner = unknown_type(type_size(&inner));
    inner.is_reference = false;
    inner.layers[inner.depth++] = layer;
    return inner;
}

// One entry describes all the dimensions of an array.
static void name_inside(Type *type) {
    Dwarf_Die outer, range;
    Dwarf_Attribute attribute;
    int tag = dwarf_peel_type(&type->entry, &outer) == 0 ? dwarf_tag(&outer) : DW_TAG_base_type;
    unsigned layers = tag != DW_TAG_array_type;
    type->entry = (Dwarf_Die){0};
    if (tag == DW_TAG_base_type || tag == DW_TAG_subprogram) return;
    for (int end = dwarf_child(&outer, &range); !end && layers < type->depth; end = dwarf_siblingof(&range, &range))
        layers++;
    type->entry_depth = type->depth - (layers ?: 1);
    if (!dwarf_formref_die(dwarf_attr(&outer, DW_AT_type, &attribute), &type->entry)) type->base_name = "void";
}

Type type_inside(Type type) {
    if (type.entry.addr && type.entry_depth == type.depth) name_inside(&type);
    type.depth--;
    type.is_reference = false;
    return type;
}

uint64_t type_size(const Type *type) {
    uint64_t size = type->base_size;
    for (unsigned i = 0; i < type->depth; i++) {
        size = type->layers[i] == LAYER_POINTER ? 4 : size * type->layers[i];
        if (size > UINT32_MAX) size = UINT32_MAX;
    }
    return size;
}

bool lane_type_named(const char *name, size_t length, Type *type) {
    static const char sizes[] = {'b', 'h', 'w', 'd'};
    if (length == 2 && name[1] == 'f' && (name[0] == 's' || name[0] == 'd')) {
        *type = base_type(BASE_FLOAT, name[0] == 's' ? 4 : 8);
        return true;
    }
    const FloatLanes *lanes = float_lanes_named(name, length);
    if (lanes) {
        *type = base_type(BASE_FLOAT, lanes->bytes);
        type->lanes = lanes, type->base_name = lanes->name;
        return true;
    }
    bool is_unsigned = length == 2 && name[0] == 'u';
    const char *size = length == 1U + is_unsigned ? memchr(sizes, name[is_unsigned], sizeof sizes) : NULL;
    if (size) *type = base_type(is_unsigned ? BASE_UNSIGNED : BASE_SIGNED, 1U << (size - sizes));
    return size;
}

Type lanes_in_place(const Cpu *cpu, Location *location, Type lane) {
    if (!lane.lanes || lane.lanes->kind != LANES_QFLOAT || location->space != SPACE_REGISTERS ||
        !has_extension(cpu->arch, location->reg))
        return lane;
    location->qfloats = lane.lanes;
    lane.lanes = ieee_lanes_like(lane.lanes);
    return lane;
}

const char *lane_type_name(const Type *type) {
    static const char *const names[] = {[1] = "ub", [2] = "uh", [4] = "uw", [8] = "ud"};
    if (type_is(type, BASE_FLOAT)) return type->lanes ? type->base_name : type->base_size == 4 ? "sf" : "df";
    return names[type_size(type)] + type_is(type, BASE_SIGNED);
}

uint64_t number_from_bytes(const Type *type, const void *bytes) {
    uint64_t number = 0, size = type_size(type);
    memcpy(&number, bytes, size < sizeof number ? size : sizeof number);
    if (type_is(type, BASE_MASK)) return number != 0;
    if (!type_is(type, BASE_SIGNED) || size == 0 || size >= sizeof number) return number;
    uint64_t sign = 1ULL << (8 * size - 1);
    return (number ^ sign) - sign;
}

double float_from_bits(uint64_t bits, uint32_t size) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits};
    return size == sizeof(float) ? number.narrow : number.wide;
}

uint64_t float_to_bits(double number, uint32_t size) {
    uint64_t bits = 0;
    memcpy(&bits, size == sizeof(float) ? (void *)&(float){(float)number} : &number, size);
    return bits;
}

double float_of_type(const Type *type, uint64_t bits) {
    return type->lanes && !type->depth ? float_lane_value(type->lanes, (uint32_t)bits)
                                       : float_from_bits(bits, type_size(type));
}

uint64_t float_to_type(const Type *type, double number) {
    return type->lanes ? float_lane_bits(type->lanes, number) : float_to_bits(number, type->base_size);
}

Value value_at(Type type, Location start) {
    start.size = type_size(&type);
    return (Value){.type = type, .location = start};
}

Value value_of_register(const Cpu *cpu, unsigned reg, unsigned count) {
    Location location = register_location(cpu, reg);
    Type type = base_type(reg < REG_SP ? BASE_SIGNED : BASE_UNSIGNED, 4 * count);
    if (reg_is_mask(reg))
        type = type_around(base_type(BASE_MASK, 1), location.size * count);
    else if (is_vector_register(reg))
        type = type_around(base_type(BASE_UNSIGNED, 4), location.size / 4 * count);
    Value value = value_at(type, location);
    value.is_register = true;
    return value;
}
