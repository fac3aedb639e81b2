#include "debugger/values/operators.h"

#include "debugger/values/types.h"
#include "base/suggest.h"

#include <inttypes.h>
#include <stdarg.h>

enum { MAX_SEARCHED_MEMBERS = 100000 }; // in a damaged file, a union may hold itself many times over

void give_up(Evaluation *e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(e->scope->error, sizeof e->scope->error, format, arguments);
    va_end(arguments);
    longjmp(e->escape, 1);
}

static Value result_of(Type type, uint64_t bits) {
    return (Value){.type = type, .bits = number_from_bytes(&type, &bits)};
}

Value integer_value(uint64_t number, BaseKind kind, uint32_t size) { return result_of(base_type(kind, size), number); }

Value float_value(double number, uint32_t size) {
    return (Value){.type = base_type(BASE_FLOAT, size), .bits = float_to_bits(number, size)};
}

// Of a number or a bit field, unless it is in `bits` already.
static void read_bytes(Evaluation *e, const Value *value, void *to) {
    uint8_t missing[2 * sizeof value->bits];
    Lookup lookup = is_in_pieces(value) ? read_pieces(e->scope, value, to, missing) : LOOKUP_FOUND;
    if (lookup != LOOKUP_FOUND && !e->scope->dry) give_up(e, "That %s.", lookup_explanation(lookup));
    if (value->location.space && !location_read(e->scope->cpu, value->location, to) && !e->scope->dry)
        give_up(e, "Cannot read memory at 0x%08x.", value->location.offset);
}

static Value address_of(Evaluation *e, Value value, Type target) {
    if (value.location.space != SPACE_MEMORY && !e->scope->dry)
        give_up(e, "That is not in memory, so it has no address.");
    return result_of(type_around(target, LAYER_POINTER), value.location.offset);
}

Value fetch(Evaluation *e, Value value) {
    if (type_is_array(&value.type) && value.location.space == SPACE_REGISTERS)
        give_up(e, "That has several lanes. Choose one, as in v1.h[0].");
    if (type_is_array(&value.type)) return address_of(e, value, type_inside(value.type));
    if (type_is(&value.type, BASE_RECORD)) give_up(e, "That is a struct or union. Choose one of its members.");
    if (type_is(&value.type, BASE_UNKNOWN)) give_up(e, UNKNOWN_TYPE_ERROR);
    read_bytes(e, &value, &value.bits);
    return result_of(value.type, value.bits);
}

static bool is_float(Value value) { return type_is(&value.type, BASE_FLOAT); }

static double as_double(Value value) {
    if (is_float(value)) return float_of_type(&value.type, value.bits);
    return type_is(&value.type, BASE_SIGNED) ? (double)(int64_t)value.bits : (double)value.bits;
}

bool is_true(Evaluation *e, Value value) { return as_double(fetch(e, value)) != 0; }

uint64_t whole_number(Evaluation *e, Value value) {
    value = fetch(e, value);
    if (!is_float(value)) return value.bits;
    double number = as_double(value);
    if (!(number >= -0x1p63 && number < 0x1p63)) give_up(e, "%g is no whole number of 64 bits.", number);
    return (uint64_t)(int64_t)number;
}

// As in GDB, a cast to an array or a record gives the same bytes another type.
Value convert(Evaluation *e, Value value, Type type) {
    if (type_is(&type, BASE_UNKNOWN)) give_up(e, UNKNOWN_TYPE_ERROR);
    if (!type_is_scalar(&type)) {
        if (type_size(&type) > type_size(&value.type) && value.location.space != SPACE_MEMORY)
            give_up(e, "That is smaller than the type that it is cast to.");
        return value_part(e->scope, value, type, 0);
    }
    if (type_is(&type, BASE_FLOAT)) return result_of(type, float_to_type(&type, as_double(fetch(e, value))));
    return result_of(type, whole_number(e, value));
}

// C's usual conversions. A pointer counts as unsigned.
static Type common_type(Value left, Value right) {
    if (is_float(left) || is_float(right)) {
        bool wide = (is_float(left) && left.type.base_size == 8) || (is_float(right) && right.type.base_size == 8);
        return base_type(BASE_FLOAT, wide ? 8 : 4);
    }
    uint32_t size = type_size(&left.type) == 8 || type_size(&right.type) == 8 ? 8 : 4;
    bool is_unsigned = (type_size(&left.type) == size && !type_is(&left.type, BASE_SIGNED)) ||
                       (type_size(&right.type) == size && !type_is(&right.type, BASE_SIGNED));
    return base_type(is_unsigned ? BASE_UNSIGNED : BASE_SIGNED, size);
}

static Value truth(bool holds) { return integer_value(holds, BASE_SIGNED, 4); }

static Type target_of(const Evaluation *e, Type pointer) {
    return completed_type(e->scope->machine, type_inside(pointer));
}

Value apply_unary(Evaluation *e, char symbol, Value value) {
    if (symbol == '&') return address_of(e, value, value.type);
    if (symbol == '!') return truth(!is_true(e, value));
    value = fetch(e, value);
    if (symbol == '*') { // a plain number points to a word
        Type target = type_is_pointer(&value.type) ? target_of(e, value.type) : base_type(BASE_SIGNED, 4);
        return value_at(target, memory_location(whole_number(e, value), 0));
    }
    if (symbol == '~') return apply_binary(e, '^', value, integer_value(-1, BASE_SIGNED, 4));
    return apply_binary(e, '*', value, integer_value(symbol == '-' ? -1 : 1, BASE_SIGNED, 4));
}

// -1 if the symbol is not that of a comparison.
static int compare(int symbol, bool less, bool equal, bool greater) {
    switch (symbol) {
    case '<': return less;
    case '>': return greater;
    case PAIR('<', '='): return less || equal;
    case PAIR('>', '='): return greater || equal;
    case PAIR('=', '='): return equal;
    case PAIR('!', '='): return !equal;
    default: return -1;
    }
}

static Value float_arithmetic(Evaluation *e, int symbol, double a, double b, uint32_t size) {
    int holds = compare(symbol, a < b, a == b, b < a);
    switch (symbol) {
    case '+': return float_value(a + b, size);
    case '-': return float_value(a - b, size);
    case '*': return float_value(a * b, size);
    case '/': return float_value(a / b, size);
    default:
        if (holds < 0) give_up(e, "That operator needs whole numbers.");
        return truth(holds);
    }
}

static uint64_t divide(Evaluation *e, uint64_t a, uint64_t b, bool is_signed) {
    if (!b && !e->scope->dry) give_up(e, "Division by zero.");
    if (!b || (is_signed && b == UINT64_MAX)) return -a;
    return is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
}

static Value integer_arithmetic(Evaluation *e, int symbol, uint64_t a, uint64_t b, Type type) {
    bool is_signed = type.base == BASE_SIGNED, less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (symbol) {
    case '+': return result_of(type, a + b);
    case '-': return result_of(type, a - b);
    case '*': return result_of(type, a * b);
    case '/': return result_of(type, divide(e, a, b, is_signed));
    case '%': return result_of(type, a - divide(e, a, b, is_signed) * b);
    case '&': return result_of(type, a & b);
    case '|': return result_of(type, a | b);
    case '^': return result_of(type, a ^ b);
    case PAIR('<', '<'): return result_of(type, b < 64 ? a << b : 0);
    case PAIR('>', '>'):
        return result_of(type, is_signed ? (uint64_t)((int64_t)a >> (b < 64 ? b : 63)) : b < 64 ? a >> b : 0);
    default: return truth(compare(symbol, less, a == b, !less && a != b));
    }
}

static Value pointer_arithmetic(Evaluation *e, int symbol, Value pointer, Value other) {
    Type target = target_of(e, pointer.type);
    int64_t step = (int64_t)type_size(&target) ?: 1;
    if (!type_size(&target) && other.bits && !e->scope->dry)
        give_up(e, "The size of what that points to is not known.");
    if (type_is_pointer(&other.type)) return integer_value((int32_t)(pointer.bits - other.bits) / step, BASE_SIGNED, 4);
    uint64_t distance = whole_number(e, other) * step;
    return result_of(pointer.type, symbol == '+' ? pointer.bits + distance : pointer.bits - distance);
}

Value apply_binary(Evaluation *e, int symbol, Value left, Value right) {
    if (symbol == '@') return repeat(e, left, (int64_t)whole_number(e, right));
    left = fetch(e, left), right = fetch(e, right);
    bool points[2] = {type_is_pointer(&left.type), type_is_pointer(&right.type)};
    if (points[0] && (symbol == '-' || (symbol == '+' && !points[1])))
        return pointer_arithmetic(e, symbol, left, right);
    if (!points[0] && points[1] && symbol == '+') return pointer_arithmetic(e, symbol, right, left);
    bool shifts = symbol == PAIR('<', '<') || symbol == PAIR('>', '>');
    Type type = common_type(left, shifts ? left : right);
    left = convert(e, left, type), right = convert(e, right, type);
    if (type.base == BASE_FLOAT) return float_arithmetic(e, symbol, as_double(left), as_double(right), type.base_size);
    return integer_arithmetic(e, symbol, left.bits, right.bits, type);
}

Value element_of(Evaluation *e, Value value, int64_t index) {
    if (!type_is_array(&value.type) || value.location.space == SPACE_MEMORY) {
        value = fetch(e, value);
        if (!type_is_pointer(&value.type))
            give_up(e, "That is no array or pointer. Choose lanes first, as in r0.h[1].");
        return apply_unary(e, '*', apply_binary(e, '+', value, integer_value(index, BASE_SIGNED, 4)));
    }
    Type element = type_inside(value.type);
    if ((index < 0 || index >= type_length(&value.type)) && !e->scope->dry)
        give_up(e, "There is no lane %" PRId64 ": they go from 0 to %u.", index, type_length(&value.type) - 1);
    return value_part(e->scope, value, element, index * type_size(&element));
}

Value repeat(Evaluation *e, Value first, int64_t count) {
    if (e->scope->dry && (count < 1 || count > INT32_MAX)) count = 1;
    if (count < 1 || count > INT32_MAX) give_up(e, "A range needs at least one element, and fewer than 2^31.");
    if (!type_size(&first.type) && !e->scope->dry) give_up(e, "The size of that is not known.");
    Value value = value_part(e->scope, first, type_around(first.type, count), 0);
    uint64_t most = is_in_pieces(&value) ? MAX_SCATTERED_BYTES : sizeof value.bits;
    if (!value.location.space && type_size(&value.type) > most && !e->scope->dry)
        give_up(e, "Only memory can be repeated.");
    return value;
}

Value referent_of(Evaluation *e, Value value) {
    if (!value.type.is_reference) return value;
    Value referent = apply_unary(e, '*', value);
    referent.reference = value.type.entry;
    return referent;
}

// The member's offset is from the start of the outermost record. A class's own members hide those of its bases.
static bool find_member(Evaluation *e, const Type *record, Suggestion *wanted, unsigned nesting, Member *found) {
    bool inherited = false;
    for (Member member = {0}, inner; next_member(e->scope->machine, record, &member);) {
        if (++e->members > MAX_SEARCHED_MEMBERS)
            give_up(e, "That has more members than the limit of %d.", MAX_SEARCHED_MEMBERS);
        suggestion_consider(wanted, member.name);
        if (!strcmp(member.name, wanted->typed)) return *found = member, true;
        if ((*member.name && !member.is_base) || !type_is(&member.type, BASE_RECORD) || nesting == MAX_ENTRY_NESTING ||
            !find_member(e, &member.type, wanted, nesting + 1, &inner))
            continue;
        inner.offset += member.offset;
        inner.is_placed &= member.is_placed;
        inner.is_ambiguous |= member.is_base && inherited;
        *found = inner;
        if (!member.is_base) return true;
        inherited = true;
    }
    return inherited;
}

static Value member_value(Evaluation *e, Value record, const Member *member) {
    if (!member->is_placed)
        give_up(e, "The place of \"%s\" is given in a way that is not supported, as in a virtual base class.",
                member->name);
    if (member->is_ambiguous)
        give_up(e, "Several base classes have \"%s\". Name one, as in object.Base.member.", member->name);
    Value value = value_part(e->scope, record, member->type, member->offset);
    if (!member->bit_count) return referent_of(e, value);
    uint64_t bytes[2] = {value.bits};
    value.location.size = (member->first_bit + member->bit_count + 7) / 8;
    read_bytes(e, &value, bytes);
    return result_of(member->type, bit_field_value(member, (uint8_t *)bytes));
}

Lookup member_of_this(Evaluation *e, const char *name, Value *value) {
    Value object;
    Lookup lookup = local_named(e->scope, "this", &object);
    if (!lookup || !type_is_pointer(&object.type)) return LOOKUP_MISSING;
    Type record = target_of(e, object.type);
    Suggestion wanted = suggestion_for(name);
    Member member;
    if (!type_is(&record, BASE_RECORD) || !find_member(e, &record, &wanted, 0, &member)) return LOOKUP_MISSING;
    if (lookup == LOOKUP_FOUND || e->scope->dry) *value = member_value(e, apply_unary(e, '*', object), &member);
    return lookup;
}

Value part_named(Evaluation *e, Value value, const char *name) {
    if (type_is_pointer(&value.type)) value = apply_unary(e, '*', value);
    Suggestion suggestion = suggestion_for(name);
    Member member;
    Type lane;
    bool is_record = type_is(&value.type, BASE_RECORD);
    if (is_record && find_member(e, &value.type, &suggestion, 0, &member)) return member_value(e, value, &member);
    if (is_record) give_up(e, "No member \"%s\".%s", name, suggestion.text);
    bool names_lanes = lane_type_named(name, strlen(name), &lane);
    if (type_is(&value.type, BASE_UNKNOWN) && (!names_lanes || !value.type.base_size)) give_up(e, UNKNOWN_TYPE_ERROR);
    if (!names_lanes)
        give_up(e, "No lane type \"%s\". There are b, ub, h, uh, w, uw, d, ud, sf, df, hf, bf, f8, qf16 and qf32.",
                name);
    if (type_size(&value.type) < lane.base_size) give_up(e, "That is smaller than one such lane.");
    lane = lanes_in_place(e->scope->cpu, &value.location, lane);
    return value_part(e->scope, value, type_around(lane, type_size(&value.type) / lane.base_size), 0);
}
