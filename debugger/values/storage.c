#include "debugger/values/storage.h"

#include "debugger/values/dwarf_expression.h"
#include "debugger/values/repairs.h"
#include "debugger/values/types.h"

#include <dwarf.h>
#include <sys/param.h>

static const struct {
    const char *label, *explanation;
} obstacles[] = {
    [LOOKUP_OPTIMISED_OUT] = {"optimised out", "is optimised out here"},
    [LOOKUP_NOT_SAVED] = {"not saved", "was in a register that is not saved across the call"},
    [LOOKUP_IN_PROLOGUE] = {"not set up", "has no place until the function's prologue has run"},
    [LOOKUP_UNREADABLE] = {"cannot be read", "depends on memory that cannot be read"},
    [LOOKUP_NO_THREAD_POINTER] = {"not set up", "is thread-local, and ugp does not point to the thread's storage yet"},
    [LOOKUP_UNSUPPORTED] = {"not supported", "is kept in a way that is not supported"},
    [LOOKUP_AMBIGUOUS] = {"ambiguous",
                          "is in several namespaces or classes, or overloaded; say which, as in 'a::f(int)'"},
};

const char *lookup_label(Lookup lookup) { return obstacles[lookup].label; }
const char *lookup_explanation(Lookup lookup) { return obstacles[lookup].explanation; }

// Goes through the pieces of a value's variable.
typedef struct Cursor {
    const Scope *scope;
    const DwarfExpression *expression;
    size_t next;
    uint64_t start; // the piece's first bit within the variable
    Piece piece;
} Cursor;

static Piece constant_piece(Dwarf_Attribute attribute) {
    Piece piece = {LOOKUP_FOUND, PIECE_NUMBER, .location.size = sizeof piece.number, .bit_count = WHOLE};
    Dwarf_Block block;
    if (!dwarf_formudata(&attribute, &piece.number)) return piece;
    if (dwarf_formblock(&attribute, &block)) return (Piece){LOOKUP_UNSUPPORTED, .bit_count = WHOLE};
    return (Piece){LOOKUP_FOUND, PIECE_BYTES, .location.size = block.length, .bytes = block.data, .bit_count = WHOLE};
}

// What the pieces leave over at the end is optimised out.
static void move_to_bit(Cursor *cursor, uint64_t bit) {
    while (bit >= cursor->start + cursor->piece.bit_count) {
        cursor->start += cursor->piece.bit_count;
        if (cursor->expression->attribute.code == DW_AT_const_value)
            cursor->piece = constant_piece(cursor->expression->attribute);
        else if (cursor->next < cursor->expression->count)
            cursor->piece = next_piece(cursor->scope, cursor->expression, &cursor->next);
        else
            cursor->piece = (Piece){LOOKUP_OPTIMISED_OUT, .bit_count = WHOLE};
    }
}

Lookup read_pieces(const Scope *scope, const Value *value, uint8_t *bytes, uint8_t *missing) {
    Cursor cursor = {scope, .expression = &value->pieces};
    Lookup result = LOOKUP_FOUND;
    memset(bytes, 0, value->location.size);
    memset(missing, 0, value->location.size);
    for (uint64_t done = 0, count; done < 8ULL * value->location.size; done += count) {
        uint64_t bit = 8ULL * value->location.offset + done;
        move_to_bit(&cursor, bit);
        uint64_t within = bit - cursor.start, from = cursor.piece.first_bit + within;
        count = MIN(8 - MAX(done % 8, from % 8), cursor.piece.bit_count - within);
        unsigned mask = (1U << count) - 1;
        uint8_t byte = 0;
        Lookup lookup = piece_read(scope, &cursor.piece, from / 8, 1, &byte);
        bytes[done / 8] |= (byte >> from % 8 & mask) << done % 8;
        if (lookup == LOOKUP_FOUND) continue;
        missing[done / 8] |= mask << done % 8;
        result = lookup;
    }
    return result;
}

// Makes it a plain value if it lies in one place, which can then be set and watched.
static Value gather(const Scope *scope, Value value) {
    Cursor cursor = {scope, .expression = &value.pieces};
    move_to_bit(&cursor, 8ULL * value.location.offset);
    const Piece *piece = &cursor.piece;
    uint64_t within = 8ULL * value.location.offset - cursor.start, from = piece->first_bit + within;
    Location place = piece->location;
    if (piece->lookup != LOOKUP_FOUND || piece->kind != PIECE_LOCATED || from % 8 ||
        within + 8ULL * value.location.size > piece->bit_count || from / 8 + value.location.size > place.size)
        return value;
    place.offset += from / 8, place.size = value.location.size;
    if (place.space == SPACE_REGISTERS && scope->frame.is_outer) place = stack_register_location(&scope->frame, place);
    return place.space ? value_at(value.type, place) : value;
}

Value value_part(const Scope *scope, Value whole, Type type, uint32_t offset) {
    whole.location.offset += offset;
    if (!whole.location.space && !is_in_pieces(&whole))
        return (Value){.type = type, .bits = offset < sizeof whole.bits ? whole.bits >> 8 * offset : 0};
    Value part = value_at(type, whole.location);
    part.pieces = whole.pieces;
    return is_in_pieces(&part) ? gather(scope, part) : part;
}

// LOOKUP_FOUND if any of it is known.
static Lookup availability(const Scope *scope, const Value *value) {
    Cursor cursor = {scope, .expression = &value->pieces};
    Lookup reason = LOOKUP_OPTIMISED_OUT;
    do {
        move_to_bit(&cursor, cursor.start + cursor.piece.bit_count);
        Lookup lookup = piece_read(scope, &cursor.piece, cursor.piece.first_bit / 8, 1, &(uint8_t){0});
        if (lookup == LOOKUP_FOUND) return value->location.size > MAX_SCATTERED_BYTES ? LOOKUP_UNSUPPORTED : lookup;
        if (lookup != LOOKUP_OPTIMISED_OUT) reason = lookup;
    } while (cursor.piece.bit_count != WHOLE);
    return reason;
}

static Lookup locate(const Scope *scope, Image *image, Dwarf_Die *variable, Type type, Value *value) {
    DwarfExpression where = {.image = image};
    Location place = {0};
    bool is_passed = argument_at_entry(scope, variable, &place);
    *value = value_at(type, is_passed ? place : (Location){0});
    if (is_passed) return LOOKUP_FOUND;
    if (!dwarf_attr_integrate(variable, DW_AT_const_value, &where.attribute)) {
        if (!dwarf_attr(variable, DW_AT_location, &where.attribute)) return LOOKUP_OPTIMISED_OUT;
        int found =
            dwarf_getlocation_addr(&where.attribute, scope_pc(scope) - image->bias, &where.ops, &where.count, 1);
        if (found != 1) return found < 0 ? LOOKUP_UNSUPPORTED : LOOKUP_OPTIMISED_OUT;
    }
    value->pieces = where;
    *value = gather(scope, *value);
    return is_in_pieces(value) ? availability(scope, value) : LOOKUP_FOUND;
}

typedef struct Locator {
    const Scope *scope;
    Image *image;
} Locator;

static bool read_length(void *context, Dwarf_Die *variable, Dwarf_Word *length) {
    const Locator *locator = context;
    const Scope *scope = locator->scope;
    Type type = type_of(variable, NULL);
    Value value;
    uint8_t missing[sizeof *length];
    *length = 0;
    if (!type_is(&type, BASE_UNSIGNED) || locate(scope, locator->image, variable, type, &value) != LOOKUP_FOUND)
        return false;
    return is_in_pieces(&value) ? read_pieces(scope, &value, (uint8_t *)length, missing) == LOOKUP_FOUND
                                : location_read(scope->cpu, value.location, length);
}

Lookup locate_variable(const Scope *scope, Image *image, Dwarf_Die *variable, Value *value) {
    Type type = type_of(variable, &(LengthReader){read_length, &(Locator){scope, image}});
    return locate(scope, image, variable, completed_type(scope->machine, type), value);
}
