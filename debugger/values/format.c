#include "debugger/values/format.h"

#include "debugger/values/types.h"
#include "sim/core/symbolizer.h"
#include "base/escape.h"

#include <inttypes.h>

enum { MAX_ELEMENTS = 256, MAX_STRING = 200, MAX_CHANGED_ROWS = 16, MAX_RECORD_NESTING = 8, MAX_MEMBERS = 4096 };

static const char NOT_SUPPORTED[] = "<not supported>", OPTIMISED_OUT[] = "<optimised out>";

// What may still be shown of one value.
typedef struct Budget {
    unsigned elements, members;
    const uint8_t *start; // of its bytes
} Budget;

const char *paint(const Style *style, Colour colour) {
    static const char *const sequences[] = {"\33[m", "\33[1;33m", "\33[36m", "\33[2m"};
    return style->colour ? sequences[colour] : "";
}

uint32_t print_string(const Style *style, uint32_t address) {
    char text[MAX_STRING], byte = 1;
    uint32_t length = 0;
    while (length < MAX_STRING && location_read(style->cpu, memory_location(address + length, 1), &byte) && byte)
        text[length++] = byte;
    if (byte && !length) {
        fprintf(style->out, "<cannot read 0x%08x>", address);
        return 0;
    }
    fputc('"', style->out);
    put_bytes(text, length, SYNTAX_C_STRING, style->out);
    fputs(byte ? "\"..." : "\"", style->out);
    return length + !byte;
}

static char natural_format(const Type *type) {
    return type_is_pointer(type) ? 'a' : type_is(type, BASE_FLOAT) ? 'f' : 'd';
}

static int float_digits(const Type *type) {
    if (type->lanes && !type->depth) return type->lanes->digits;
    return type_size(type) == 4 ? 9 : 17;
}

static Place number_text(const Style *style, const Type *type, uint64_t number) {
    Place place;
    char *text = place.text, character[8] = "\\000";
    unsigned size = type_size(type);
    uint64_t bits = size < 8 ? number & ((1ULL << 8 * size) - 1) : number;
    char format = style->format && style->format != 's' ? style->format : natural_format(type);
    if ((format == 'f' && size < 4 && !type->lanes) || (format == 'd' && !type_is(type, BASE_SIGNED))) format = 'u';
    switch (format) {
    case 'a': return place_value(style->machine, bits);
    case 'x': snprintf(text, sizeof place, "0x%0*" PRIx64, 2 * size, bits); break;
    case 'o': snprintf(text, sizeof place, "%#" PRIo64, bits); break;
    case 'u': snprintf(text, sizeof place, "%" PRIu64, bits); break;
    case 'f': snprintf(text, sizeof place, "%.*g", float_digits(type), float_of_type(type, bits)); break;
    case 'c':
        if ((char)number) copy_escaped(character, sizeof character, (char[]){(char)number, '\0'}, SYNTAX_C_CHARACTER);
        snprintf(text, sizeof place, "%" PRId64 " '%s'", (int64_t)number, character);
        break;
    case 't':
        for (unsigned bit = 8 * size; bit-- > 0;) *text++ = bits >> bit & 1 ? '1' : '0';
        *text = '\0';
        break;
    default: snprintf(text, sizeof place, "%" PRId64, (int64_t)number);
    }
    return place;
}

static void print_marked(const Style *style, const char *text, int width, bool changed) {
    fprintf(style->out, "%s%*s%s%s", changed ? paint(style, COLOUR_CHANGED) : "", width, text, changed ? "*" : "",
            changed ? paint(style, COLOUR_PLAIN) : "");
}

static bool is_mask(const Type *type) { return type->base == BASE_MASK && type->depth == 1 && type_is_array(type); }

static void print_mask(const Style *style, const uint8_t *bytes, const uint8_t *before, uint32_t count) {
    for (uint32_t first = 0; first < count; first += 8) {
        char group[9] = "";
        uint32_t length = count - first < 8 ? count - first : 8;
        for (uint32_t i = 0; i < length; i++) group[i] = bytes[first + i] ? '1' : '0';
        if (first) fputc(' ', style->out);
        print_marked(style, group, 0, before && memcmp(bytes + first, before + first, length) != 0);
    }
}

static void print_part(const Style *style, const Type *type, const uint8_t *bytes, const uint8_t *before,
                       unsigned nesting, Budget *budget);

static const uint8_t *missing_at(const Style *style, const Budget *budget, const uint8_t *bytes) {
    static const uint8_t none[2 * sizeof(uint64_t)];
    return style->missing ? style->missing + (bytes - budget->start) : none;
}

static void print_array(const Style *style, const Type *type, const uint8_t *bytes, const uint8_t *before,
                        unsigned nesting, Budget *budget) {
    Type element = type_inside(*type);
    size_t size = type_size(&element);
    if (!type_length(type)) fputs(" ...", style->out); // its length is not known
    for (size_t i = 0; i < type_length(type); i++) {
        fputs(i ? ", " : " ", style->out);
        if (!budget->elements || !size) {
            fputs("...", style->out);
            return;
        }
        print_part(style, &element, bytes + i * size, before ? before + i * size : NULL, nesting, budget);
    }
}

static void print_record(const Style *style, const Type *type, const uint8_t *bytes, const uint8_t *before,
                         unsigned nesting, Budget *budget) {
    const char *separator = " ";
    for (Member member = {0}; next_member(style->machine, type, &member); separator = ", ") {
        if (nesting == MAX_RECORD_NESTING || !budget->members) {
            fprintf(style->out, "%s...", separator);
            return;
        }
        budget->members--;
        const uint8_t *now = bytes + member.offset, *old = before ? before + member.offset : NULL;
        fprintf(style->out, "%s%s", separator, member.is_base ? "<" : "");
        put_string(member.name, SYNTAX_LINE, style->out);
        fputs(member.is_base ? "> = " : *member.name ? " = " : "", style->out);
        if (!member.is_placed) {
            fputs(NOT_SUPPORTED, style->out);
            continue;
        }
        if (!member.bit_count) {
            print_part(style, &member.type, now, old, nesting + 1, budget);
            continue;
        }
        if (bit_field_value(&member, missing_at(style, budget, now))) {
            fputs(OPTIMISED_OUT, style->out);
            continue;
        }
        uint64_t number = bit_field_value(&member, now);
        print_marked(style, number_text(style, &member.type, number).text, 0,
                     old && bit_field_value(&member, old) != number);
    }
}

static void print_part(const Style *style, const Type *type, const uint8_t *bytes, const uint8_t *before,
                       unsigned nesting, Budget *budget) {
    if (budget->elements) budget->elements--;
    if (is_mask(type)) {
        print_mask(style, bytes, before, type_length(type));
    } else if (type_is_array(type) || type_is(type, BASE_RECORD)) {
        fputc('{', style->out);
        (type_is_array(type) ? print_array : print_record)(style, type, bytes, before, nesting, budget);
        fputs(" }", style->out);
    } else if (type_is(type, BASE_UNKNOWN)) {
        print_marked(style, NOT_SUPPORTED, 0, before && memcmp(bytes, before, type_size(type)) != 0);
    } else if (number_from_bytes(type, missing_at(style, budget, bytes))) {
        fputs(OPTIMISED_OUT, style->out);
    } else {
        print_marked(style, number_text(style, type, number_from_bytes(type, bytes)).text, 0,
                     before && memcmp(bytes, before, type_size(type)) != 0);
    }
}

static void print_usr(uint32_t usr, FILE *out) {
    static const char *const flags[] = {"ovf", "fpinvf", "fpdbzf", "fpovff", "fpunff", "fpinpf"};
    static const char *const traps[] = {"fpinve", "fpdbze", "fpovfe", "fpunfe", "fpinee"};
    static const char *const roundings[] = {"nearest", "zero", "down", "up"};
    fprintf(out, "0x%08x [", usr);
    for (unsigned i = 0; i < sizeof flags / sizeof *flags; i++)
        if (usr >> i & 1) fprintf(out, " %s", flags[i]);
    for (unsigned i = 0; i < sizeof traps / sizeof *traps; i++)
        if (usr >> (USR_TRAP_ENABLE_SHIFT + i) & 1) fprintf(out, " %s", traps[i]);
    if (usr >> USR_LPCFG_SHIFT & 3) fprintf(out, " lpcfg=%u", usr >> USR_LPCFG_SHIFT & 3);
    if (usr >> USR_ROUNDING_SHIFT & 3) fprintf(out, " round=%s", roundings[usr >> USR_ROUNDING_SHIFT & 3]);
    fputs(" ]", out);
}

static void print_register(const Style *style, const Value *value, uint64_t number) {
    unsigned reg = value->location.reg;
    if (value->location.size == 8)
        fprintf(style->out, "0x%016" PRIx64, number);
    else if (reg == REG_USR)
        print_usr(number, style->out);
    else if (reg_is_predicate(reg))
        fprintf(style->out, "0x%02x", (unsigned)number);
    else if (reg == REG_LC0 || reg == REG_LC1)
        fprintf(style->out, "%u", (unsigned)number);
    else // in a standalone program, symbols start at 0
        fputs(number >= PAGE_BYTES || reg == REG_PC ? place_value(style->machine, number).text
                                                    : number_text(&(Style){.format = 'x'}, &value->type, number).text,
              style->out);
}

void print_value(const Style *style, const Value *value, const uint8_t *bytes, const uint8_t *before) {
    const Type *type = &value->type;
    Style chosen = *style;
    Budget budget = {MAX_ELEMENTS + 1, MAX_MEMBERS, bytes};
    if (value->is_register && !style->format) chosen.format = 'x';
    if (style->format == 's' && type_is_array(type) && value->location.space == SPACE_MEMORY)
        print_string(style, value->location.offset);
    else if (!type_is_scalar(type))
        print_part(&chosen, type, bytes, before, 0, &budget);
    else if (style->format == 's')
        print_string(style, number_from_bytes(type, bytes));
    else if (value->is_register && !style->format)
        print_register(style, value, number_from_bytes(type, bytes));
    else
        print_part(style, type, bytes, NULL, 0, &budget);
}

typedef struct Lanes {
    const Type *lane;
    const uint8_t *before, *after;
    uint32_t count;
} Lanes;

static Place lane_text(const Style *style, const Lanes *lanes, const uint8_t *bytes, uint32_t index) {
    return number_text(style, lanes->lane, number_from_bytes(lanes->lane, bytes + index * type_size(lanes->lane)));
}

// The old lanes above the new ones, in columns.
static void print_row(const Style *style, const Lanes *lanes, int indent) {
    int width = 0;
    size_t size = type_size(lanes->lane);
    for (uint32_t i = 0; i < 2 * lanes->count; i++) {
        int length = (int)strlen(lane_text(style, lanes, i % 2 ? lanes->after : lanes->before, i / 2).text);
        if (length > width) width = length;
    }
    for (uint32_t i = 0; i < lanes->count; i++)
        fprintf(style->out, "%*s", width + 1 + (i > 0), lane_text(style, lanes, lanes->before, i).text);
    fprintf(style->out, "\n%*s", indent, "->");
    for (uint32_t i = 0, marked = true; i < lanes->count; i++) {
        bool changed = memcmp(lanes->before + i * size, lanes->after + i * size, size) != 0;
        print_marked(style, lane_text(style, lanes, lanes->after, i).text, width + 1 + !marked, changed);
        marked = changed;
    }
    fputc('\n', style->out);
}

static void print_changed_rows(const Style *style, const char *name, Lanes all, int indent) {
    size_t size = type_size(all.lane);
    uint32_t per_row = size <= 2 ? 16 : 32 / size, shown = 0;
    fprintf(style->out, "%s:\n", name);
    for (uint32_t first = 0; first < all.count; first += per_row) {
        Lanes row = {all.lane, all.before + first * size, all.after + first * size,
                     all.count - first < per_row ? all.count - first : per_row};
        if (!memcmp(row.before, row.after, row.count * size)) continue;
        if (++shown > MAX_CHANGED_ROWS) {
            fprintf(style->out, "%*s  and more\n", indent, "");
            return;
        }
        char range[32];
        snprintf(range, sizeof range, "[%u..%u]", first, first + row.count - 1);
        print_row(style, &row, fprintf(style->out, "%*s  %-10s", indent, "", range));
    }
}

void print_change(const Style *style, const char *name, const Value *value, const uint8_t *before, const uint8_t *after,
                  int indent) {
    Type lane = value->type;
    while (type_is_array(&lane)) lane = type_inside(lane);
    uint32_t size = value->location.size;
    bool changed = memcmp(before, after, size) != 0, is_array = type_is_array(&value->type);
    if (changed && is_array && !is_mask(&value->type) && type_is_scalar(&lane)) {
        print_changed_rows(style, name, (Lanes){&lane, before, after, size / type_size(&lane)}, indent);
        return;
    }
    int column = indent + fprintf(style->out, "%s: ", name);
    print_value(style, value, before, NULL);
    if (changed && is_array) fprintf(style->out, "\n%*s", column - 4, "");
    if (changed) {
        fprintf(style->out, " -> %s", is_array ? "" : paint(style, COLOUR_CHANGED));
        print_value(style, value, after, before);
    }
    fprintf(style->out, "%s\n", paint(style, COLOUR_PLAIN));
}
