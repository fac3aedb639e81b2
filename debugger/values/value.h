// The values of expressions, and their types.
#pragma once

#include "debugger/values/location.h"
#include "loader/image.h"

#include <elfutils/libdw.h>

typedef enum BaseKind {
    BASE_UNSIGNED,
    BASE_SIGNED,
    BASE_FLOAT,
    BASE_RECORD,  // a struct or union
    BASE_UNKNOWN, // bytes that cannot be interpreted; the size is 0 if that is unknown too
    BASE_MASK,    // a bit of a Q register, which is kept as a byte
} BaseKind;

enum { MAX_LAYERS = 8 };
#define LAYER_POINTER UINT32_MAX

// A base type inside any number of arrays and pointers.
typedef struct Type {
    BaseKind base;
    uint32_t base_size;
    const FloatLanes *lanes; // with BASE_FLOAT, a format that the host lacks, or NULL
    Dwarf_Die record;        // with BASE_UNKNOWN, its declaration or zeros
    bool is_reference;       // the outermost pointer is C++'s kind
    unsigned depth;
    uint32_t layers[MAX_LAYERS]; // innermost first: an array's length, or LAYER_POINTER

    // For its name. Layers from entry_depth on are not in the debug information, as when & has added one.
    Dwarf_Die entry; // with its typedefs and qualifiers, or zeros
    unsigned entry_depth;
    const char *base_name; // without an entry: "void", or NULL for the usual name
} Type;

// A variable's location expression, or its DW_AT_const_value.
typedef struct DwarfExpression {
    Image *image;
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
} DwarfExpression;

typedef struct Value {
    Type type;
    Location location; // in SPACE_NONE for a result that is in `bits`, or for the bytes of `pieces` that it is
    uint64_t bits;
    DwarfExpression pieces; // of a variable that is not simply in one place
    Dwarf_Die reference;    // the type of the C++ reference that stands for it, or zeros
    bool is_register;       // it was named as one, so it is shown as one
} Value;

static inline bool is_in_pieces(const Value *value) { return value->pieces.image; }

static inline Type base_type(BaseKind base, uint32_t size) { return (Type){.base = base, .base_size = size}; }
static inline Type void_type(void) { return (Type){.base_size = 1, .base_name = "void"}; } // a byte, as in GNU C
static inline Type unknown_type(uint32_t size) { return base_type(BASE_UNKNOWN, size); }
static inline bool type_is_pointer(const Type *type) {
    return type->depth && type->layers[type->depth - 1] == LAYER_POINTER;
}
static inline bool type_is_array(const Type *type) { return type->depth && !type_is_pointer(type); }
static inline bool type_is(const Type *type, BaseKind base) { return !type->depth && type->base == base; }
static inline bool type_is_scalar(const Type *type) {
    return !type_is_array(type) && !type_is(type, BASE_RECORD) && !type_is(type, BASE_UNKNOWN);
}
static inline uint32_t type_length(const Type *array) { return array->layers[array->depth - 1]; }

Type type_around(Type inner, uint32_t layer); // past MAX_LAYERS, what is inside becomes unknown
Type type_inside(Type type);                  // of an array or pointer
uint64_t type_size(const Type *type);

// What to say of a value of BASE_UNKNOWN.
#define UNKNOWN_TYPE_ERROR                                                                                        \
    "That type is not supported, or its debug information is missing. See its bytes with x or with lanes, as in " \
    "name.ub."

// The type of lanes that are named "b", "ub", "h", "uh", "w", "uw", "d", "ud" or "df", or as a FloatLanes is.
bool lane_type_named(const char *name, size_t length, Type *type);

// From V79 on, a qfloat in a register has more bits than its lane. So this makes the location read as the IEEE format
// of that size, and gives that type. Other lanes stay as they are.
Type lanes_in_place(const Cpu *cpu, Location *location, Type lane);

const char *lane_type_name(const Type *type); // of a number or a pointer

// A number of this type, extended to 64 bits; a float stays as its bits.
uint64_t number_from_bytes(const Type *type, const void *bytes);
double float_from_bits(uint64_t bits, uint32_t size);
uint64_t float_to_bits(double number, uint32_t size);
double float_of_type(const Type *type, uint64_t bits);
uint64_t float_to_type(const Type *type, double number);

Value value_at(Type type, Location start);
Value value_of_register(const Cpu *cpu, unsigned reg, unsigned count);
