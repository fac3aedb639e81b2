// A parser that evaluates as it goes.
#include "debugger/values/expression.h"

#include "debugger/values/operators.h"
#include "debugger/values/types.h"
#include "sim/core/clock.h"
#include "decode/registers.h"
#include "base/suggest.h"

#include <ctype.h>
#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>

enum { MAX_NESTING = 100, NAME_BYTES = 1024 };

static const char *peek(Evaluation *e) { return e->next += strspn(e->next, " \t"); }

static bool accept(Evaluation *e, const char *token) {
    if (strncmp(peek(e), token, strlen(token)) != 0) return false;
    e->next += strlen(token);
    return true;
}

static _Noreturn void expected(Evaluation *e, const char *what) {
    if (*peek(e)) give_up(e, "Expected %s before \"%.40s\".", what, e->next);
    give_up(e, "Expected %s at the end.", what);
}

static void expect(Evaluation *e, const char *token) {
    if (!accept(e, token)) expected(e, token);
}

static size_t name_length(const char *text) {
    size_t length = 0;
    for (;; length++) {
        if (!strncmp(text + length, "::", 2)) length += 2;
        if (!isalnum((unsigned char)text[length]) && text[length] != '_') return length;
    }
}

// As in GDB, a name that holds other characters stands in single quotes.
static void take_name(Evaluation *e, char *name) {
    bool quoted = accept(e, "'");
    size_t length = quoted ? strcspn(e->next, "'") : name_length(e->next);
    if (!length) expected(e, "a name or a number");
    snprintf(name, NAME_BYTES, "%.*s", (int)length, e->next);
    e->next += length;
    if (quoted) expect(e, "'");
}

typedef struct Names {
    NameVisitor *visit;
    void *context;
} Names;

static void pass_name_on(void *context, const char *name, Dwarf_Die *variable) {
    (void)variable;
    const Names *names = context;
    names->visit(names->context, name);
}

void visit_names(const Scope *scope, NameVisitor *visit, void *context) {
    visit_locals(scope, pass_name_on, &(Names){visit, context});
    visit_symbols(scope->machine, visit, context);
    for (unsigned reg = REG_R0; reg < REG_VTMP; reg = reg == REG_P3 ? REG_V0 : reg + 1)
        visit(context, register_name(reg).text);
    for (unsigned number = 0; scope->cpu->system && number < SYSTEM_REGISTER_COUNT; number++)
        visit(context, system_register_name(number).text);
}

// A caller has its own pc, sp, fp and preserved registers. The others are always the thread's.
static Value register_in_frame(Evaluation *e, unsigned reg, unsigned count) {
    const StackFrame *frame = &e->scope->frame;
    Value value = value_of_register(e->scope->cpu, reg, count);
    bool is_known = reg_is_general(reg) && (frame->known >> reg & count) && (frame->known >> reg & 1);
    if (!frame->is_outer || !(is_known || reg == REG_PC || reg_is_preserved(reg))) return value;
    if (!is_known && reg != REG_PC && !e->scope->dry) give_up(e, "r%u is not saved in this frame.", reg);
    Location place = is_known ? stack_register_location(frame, value.location) : (Location){0};
    value.location.space = place.space;
    value.location.offset = place.offset;
    memcpy(&value.bits, reg == REG_PC ? &frame->real.pc : &frame->real.reg[reg], sizeof(uint32_t) * count);
    return value;
}

static Value parse_register(Evaluation *e, int reg) {
    if (*e->next != ':' || !isdigit((unsigned char)e->next[1])) return register_in_frame(e, reg, 1);
    long low = strtol(e->next + 1, (char **)&e->next, 10);
    if (reg == REG_P3 && low == 0) return value_of_register(e->scope->cpu, REG_P3_0, 1);
    if (reg % 2 == 0 || low != reg % 32 - 1 || reg_is_predicate(reg) || reg >= REG_Q0)
        give_up(e, "A pair is an odd register and the one below it, as in r1:0.");
    return register_in_frame(e, reg - 1, 2);
}

static Lookup variable_named(Evaluation *e, const char *name, Value *value) {
    return local_named(e->scope, name, value) ?: member_of_this(e, name, value) ?: global_named(e->scope, name, value) ?: outer_local_named(e->scope, name, value);
}

static bool is_excused(const Scope *scope, Lookup obstacle) {
    bool lasts = obstacle == LOOKUP_OPTIMISED_OUT || obstacle == LOOKUP_UNSUPPORTED;
    return scope->dry && obstacle != LOOKUP_AMBIGUOUS && (!lasts || scope->types_only);
}

// With "$" a name is a register's. Without, the program's own names come first.
static Value parse_name(Evaluation *e) {
    Scope *scope = e->scope;
    char name[NAME_BYTES];
    bool marked = accept(e, "$");
    take_name(e, name);
    if (marked && !strcmp(name, "cycle")) return integer_value(clock_cycles(scope->machine), BASE_UNSIGNED, 8);
    if (marked && !strcmp(name, "packet"))
        return integer_value(scope->machine->state.counters.packets, BASE_UNSIGNED, 8);
    Value value;
    Lookup found = marked ? LOOKUP_MISSING : variable_named(e, name, &value);
    if (found == LOOKUP_FOUND || (found && is_excused(scope, found))) return referent_of(e, value);
    int reg = register_named(scope->cpu, name);
    if (reg >= 0 && !found) return parse_register(e, reg);
    if (found) give_up(e, "\"%s\" %s.", name, lookup_explanation(found));
    const char *reason = marked ? NULL : why_locals_are_unknown(scope->machine, scope_pc(scope));
    if (reason) give_up(e, "No symbol \"%s\". %s", name, reason);
    Suggestion suggestion = suggestion_for(name);
    visit_names(scope, suggestion_consider, &suggestion);
    give_up(e, "No %s \"%s\".%s", marked ? "register" : "symbol", name, suggestion.text);
}

static Value parse_number(Evaluation *e) {
    const char *start = e->next;
    bool binary = !strncmp(start, "0b", 2);
    errno = 0;
    uint64_t number = strtoull(binary ? start + 2 : start, (char **)&e->next, binary ? 2 : 0);
    bool too_large = errno, is_float = (*e->next == '.' && e->next[1] != '.') || *e->next == 'e';
    double fraction = is_float ? strtod(start, (char **)&e->next) : 0;
    if (name_length(e->next))
        give_up(e, "\"%.*s\" is not a number.", (int)(e->next - start + name_length(e->next)), start);
    if (is_float) return float_value(fraction, 8);
    if (too_large) give_up(e, "That number needs more than 64 bits.");
    if (number <= INT32_MAX) return integer_value(number, BASE_SIGNED, 4);
    if (number <= UINT32_MAX && *start == '0') return integer_value(number, BASE_UNSIGNED, 4);
    return integer_value(number, number <= INT64_MAX ? BASE_SIGNED : BASE_UNSIGNED, 8);
}

static bool accept_word(Evaluation *e, const char *word) {
    return name_length(peek(e)) == strlen(word) && accept(e, word);
}

static bool parse_basic_type(Evaluation *e, Type *type) {
    static const struct {
        const char *name, *lanes;
    } names[] = {{"char", "ub"},     {"short", "h"},   {"int", "w"},       {"long", "w"},     {"float", "sf"},
                 {"double", "df"},   {"void", "ub"},   {"int8_t", "b"},    {"uint8_t", "ub"}, {"int16_t", "h"},
                 {"uint16_t", "uh"}, {"int32_t", "w"}, {"uint32_t", "uw"}, {"int64_t", "d"},  {"uint64_t", "ud"}};
    bool is_unsigned = accept_word(e, "unsigned"), has_sign = is_unsigned || accept_word(e, "signed");
    const char *lanes = NULL, *name = NULL;
    for (size_t i = 0; !lanes && i < sizeof names / sizeof *names; i++)
        if (accept_word(e, names[i].name)) lanes = names[i].lanes, name = names[i].name;
    if (!lanes && !has_sign) return false;
    if (accept_word(e, "long")) lanes = "d", name = NULL;
    if (accept_word(e, "double")) lanes = "df", name = "long double";
    accept_word(e, "int");
    lane_type_named(lanes ?: "w", strlen(lanes ?: "w"), type);
    if (has_sign) type->base = is_unsigned ? BASE_UNSIGNED : BASE_SIGNED;
    if (!has_sign) type->base_name = name;
    return true;
}

static void skip_qualifiers(Evaluation *e) {
    while (accept_word(e, "const") || accept_word(e, "volatile")) continue;
}

// With a template's arguments, or in quotes.
static size_t type_name_length(const char *text) {
    if (*text == '\'') return strchr(text + 1, '\'') ? strcspn(text + 1, "'") + 2 : 0;
    size_t length = isdigit((unsigned char)*text) ? 0 : name_length(text);
    for (int depth = 0; length && text[length] && (depth || text[length] == '<');) {
        depth += (text[length] == '<') - (text[length] == '>');
        length += 1 + name_length(text + length + 1);
    }
    return length;
}

// A constructor has its class's name.
static bool names_data(Evaluation *e, const char *name) {
    Value value = {0};
    return variable_named(e, name, &value) && (value.location.space || value.location.size);
}

// Without a keyword, a variable or a register of the same name comes first.
static bool parse_named_type(Evaluation *e, Type *type) {
    int tag = accept_word(e, "struct")  ? DW_TAG_structure_type
              : accept_word(e, "class") ? DW_TAG_class_type
              : accept_word(e, "union") ? DW_TAG_union_type
              : accept_word(e, "enum")  ? DW_TAG_enumeration_type
                                        : ANY_TYPE;
    char name[NAME_BYTES];
    size_t length = type_name_length(peek(e)), quotes = length && *e->next == '\'';
    const char *rest = e->next + length;
    snprintf(name, sizeof name, "%.*s", (int)(length - 2 * quotes), e->next + quotes);
    if (tag == ANY_TYPE && (!length || !strchr(")", rest[strspn(rest, " \t*")]) ||
                            register_named(e->scope->cpu, name) >= 0 || names_data(e, name)))
        return false;
    if (type_named(e->scope, tag, name, type)) return e->next = rest, true;
    if (tag != ANY_TYPE) give_up(e, "No such type \"%s\" is defined in the debug information.", name);
    return false;
}

static bool parse_type(Evaluation *e, Type *type) {
    skip_qualifiers(e);
    if (!parse_basic_type(e, type) && !parse_named_type(e, type)) return false;
    for (skip_qualifiers(e); accept(e, "*"); skip_qualifiers(e)) *type = type_around(*type, LAYER_POINTER);
    return true;
}

static Value parse_binary(Evaluation *e, int level);

static Value parse_index(Evaluation *e, Value array) {
    int64_t first = (int32_t)whole_number(e, parse_binary(e, 0));
    Value value = element_of(e, array, first);
    if (accept(e, "..")) {
        int64_t last = (int32_t)whole_number(e, parse_binary(e, 0));
        element_of(e, array, last);
        value = repeat(e, value, last - first + 1);
    }
    expect(e, "]");
    return value;
}

static Value parse_suffixes(Evaluation *e, Value value) {
    for (char name[NAME_BYTES];;) {
        if (accept(e, "[")) {
            value = parse_index(e, value);
        } else if (strncmp(peek(e), "..", 2) != 0 && (accept(e, ".") || accept(e, "->"))) {
            take_name(e, name);
            value = part_named(e, value, name);
        } else {
            return value;
        }
    }
}

static Value parse_primary(Evaluation *e) {
    const char *text = peek(e);
    if (isdigit((unsigned char)*text)) return parse_number(e);
    if (text[0] != '\'' || !text[1] || text[2] != '\'') return parse_name(e);
    e->next += 3;
    return integer_value((uint8_t)text[1], BASE_SIGNED, 4);
}

static Value parse_unary(Evaluation *e);

static Value parse_sizeof(Evaluation *e) {
    Scope *scope = e->scope;
    const char *start = e->next;
    Type type;
    if (accept(e, "(") && parse_type(e, &type)) {
        expect(e, ")");
    } else {
        bool was_dry = scope->dry, was_for_types = scope->types_only;
        e->next = start;
        scope->dry = scope->types_only = true;
        type = parse_unary(e).type;
        scope->dry = was_dry, scope->types_only = was_for_types;
    }
    if (!type_size(&type) && !type_is(&type, BASE_RECORD) && !scope->dry) give_up(e, "The size of that is not known.");
    return integer_value(type_size(&type), BASE_UNSIGNED, 4);
}

static Value parse_unary(Evaluation *e) {
    if (e->nesting++ > MAX_NESTING) give_up(e, "The expression is nested deeper than the limit of %d.", MAX_NESTING);
    char symbol = *peek(e);
    Type type;
    Value value;
    if (symbol && strchr("+-*&!~", symbol)) {
        e->next++;
        value = apply_unary(e, symbol, parse_unary(e));
    } else if (accept_word(e, "sizeof")) {
        value = parse_sizeof(e);
    } else if (!accept(e, "(")) {
        value = parse_suffixes(e, parse_primary(e));
    } else if (parse_type(e, &type)) {
        expect(e, ")");
        value = convert(e, parse_unary(e), type);
    } else {
        value = parse_binary(e, 0);
        expect(e, ")");
        value = parse_suffixes(e, value);
    }
    e->nesting--;
    return value;
}

enum { LEVEL_OR, LEVEL_AND };

// The longer of two that start alike comes first.
static const struct Operator {
    char text[3];
    int level;
} operators[] = {{"||", LEVEL_OR}, {"&&", LEVEL_AND}, {"|", 2},  {"^", 3},  {"&", 4}, {"==", 5}, {"!=", 5},
                 {"<<", 7},        {">>", 7},         {"<=", 6}, {">=", 6}, {"<", 6}, {">", 6},  {"@", 8},
                 {"+", 9},         {"-", 9},          {"*", 10}, {"/", 10}, {"%", 10}};

static const struct Operator *next_operator(Evaluation *e) {
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (!strncmp(peek(e), operators[i].text, strlen(operators[i].text))) return &operators[i];
    return NULL;
}

static Value parse_logical(Evaluation *e, Value left, int level) {
    bool was_dry = e->scope->dry, first = is_true(e, left), decided = first == (level == LEVEL_OR);
    e->scope->dry |= decided;
    bool second = is_true(e, parse_binary(e, level + 1));
    e->scope->dry = was_dry;
    return integer_value(decided ? first : second, BASE_SIGNED, 4);
}

static Value parse_binary(Evaluation *e, int level) {
    Value left = parse_unary(e);
    for (const struct Operator *found; (found = next_operator(e)) && found->level >= level;) {
        const char *text = found->text;
        e->next += strlen(text);
        left = found->level <= LEVEL_AND ? parse_logical(e, left, found->level)
                                         : apply_binary(e, text[1] ? PAIR(text[0], text[1]) : text[0], left,
                                                        parse_binary(e, found->level + 1));
    }
    return left;
}

// With `rest` NULL, all the text must be used. With a type, the value is converted to it.
static bool evaluate(Scope *scope, const char *text, const char **rest, const Type *type, Value *value) {
    Evaluation e = {.scope = scope, .next = text};
    if (setjmp(e.escape)) return false;
    *value = parse_binary(&e, 0);
    if (rest)
        *rest = peek(&e);
    else if (*peek(&e))
        expected(&e, "an operator");
    if (type) *value = convert(&e, *value, *type);
    return true;
}

bool expression_prefix(Scope *scope, const char **text, Value *value) {
    return evaluate(scope, *text, text, NULL, value);
}

bool expression_value(Scope *scope, const char *text, Value *value) { return evaluate(scope, text, NULL, NULL, value); }

bool expression_as(Scope *scope, const char *text, const Type *type, uint64_t *bits) {
    Value value;
    if (!evaluate(scope, text, NULL, type, &value)) return false;
    *bits = value.bits;
    return true;
}

bool follow_reference(Scope *scope, Value *value) {
    Evaluation e = {.scope = scope};
    if (setjmp(e.escape)) return false;
    *value = referent_of(&e, *value);
    return true;
}

static bool parse_whole_type(Evaluation *e, Type *type, bool *is_type_name) {
    if (setjmp(e->escape)) return false;
    *is_type_name = parse_type(e, type);
    if (!*is_type_name) {
        Value value = parse_binary(e, 0);
        *type = value.reference.addr ? type_of_entry(&value.reference) : value.type;
    }
    if (*peek(e)) expected(e, "an operator");
    return true;
}

bool expression_type(Scope *scope, const char *text, Type *type, bool *is_type_name) {
    scope->dry = scope->types_only = true;
    return parse_whole_type(&(Evaluation){.scope = scope, .next = text}, type, is_type_name);
}

bool expression_number(Scope *scope, const char *text, uint64_t *number) {
    Type type = base_type(BASE_UNSIGNED, 8);
    return expression_as(scope, text, &type, number);
}
