// Ties each compiler builtin to the semantic functions of its instructions. docs/builtins.md describes the table.
#include "gen/model.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static Call parse_call(Place place, const char *source) {
    char *rest = text("%s", source);
    Call call = {.head = strsep(&rest, "(")};
    if (!rest || !same(rest + strcspn(rest, ")"), ")")) fail(place, "expected 'name(...)', found '%s'", source);
    for (char *item; (item = strsep(&rest, ",)")) && *item;) *APPEND(call.items, call.count) = item;
    return call;
}

static bool is_immediate(const char *type) { return type[0] && isdigit((unsigned char)type[1]); }

static const char *type_of(const OperandDefinition *definition) {
    const Operand *operand = &definition->operand;
    switch (definition->file) {
    case '#':
        return text("%c%d%s", operand->kind == OPERAND_SIGNED ? 's' : 'u', __builtin_popcount(operand->field),
                    operand->shift ? text(":%d", operand->shift) : "");
    case 'V': return operand->pair ? "W" : "V";
    case 'Q': return "Q";
    default: return operand->pair ? "l" : "i";
    }
}

// Registers do not tell floats and pointers from integers.
static const char *as_held(const char *type) {
    if (same(type, "C")) return "Q";
    return same(type, "f") || same(type, "p") || same(type, "P") ? "i" : same(type, "d") ? "l" : type;
}

static const char *argument_type(const Builtin *builtin, char letter) {
    if (!builtin->signature.items || (size_t)(letter - 'a') >= builtin->signature.count)
        fail(builtin->place, "%s has no argument '%c'", builtin->name, letter);
    return as_held(builtin->signature.items[letter - 'a']);
}

static bool is_half_of(const char *half, const char *whole) {
    return (same(half, "i") && same(whole, "l")) || (same(half, "V") && same(whole, "W"));
}

// An alias may compute an immediate, so only a builtin's own instruction must have the very same range.
static bool can_supply(const Builtin *builtin, const char *input, const char *wanted, bool alias) {
    if (same(input, "_")) return !is_immediate(wanted);
    const char *letter = input + strcspn(input, "abcdefgh");
    if (!*letter) return is_immediate(wanted);
    const char *type = argument_type(builtin, *letter);
    if (is_immediate(wanted) && alias) return is_immediate(type);
    if (same(input + 1, ".lo") || same(input + 1, ".hi")) return is_half_of(wanted, type);
    if (same(input + 1, ".pair")) return is_half_of(type, wanted);
    return !input[1] && same(type, wanted);
}

static void check_signature(const Builtin *builtin, const Definition *definition, const Call *call) {
    const char *result = as_held(builtin->signature.head), *name = builtin->name, *tag = definition->tag;
    bool writes = false, gives_result = false;
    size_t inputs = 0;
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        if (operand->implicit) continue;
        bool moves_pointer = builtin->signature.count && same(builtin->signature.items[0], "P");
        writes |= operand->writes && !moves_pointer;
        gives_result |= operand->writes && same(type_of(operand), result);
        if (!operand->reads || inputs++ >= call->count) continue;
        if (!can_supply(builtin, call->items[inputs - 1], type_of(operand), !same(name, tag)))
            fail(builtin->place, "%s: '%s' cannot be %s of %s, whose type is %s", name, call->items[inputs - 1],
                 operand->name, tag, type_of(operand));
    }
    if (inputs != call->count) fail(builtin->place, "%s: %s takes %zu inputs, not %zu", name, tag, inputs, call->count);
    if (same(result, "v") ? writes : !gives_result)
        fail(builtin->place, "%s: %s has no result of type %s", name, tag, builtin->signature.head);
}

static const Definition *find_instruction(const Model *model, const Builtin *builtin, const char *tag) {
    for (size_t i = 0; i < model->definition_count; i++) {
        const Definition *definition = &model->definitions[i];
        if (same(definition->tag, tag) && !(definition->row.flags & ROW_UNIMPLEMENTED)) return definition;
    }
    fail(builtin->place, "%s: no definition gives the instruction %s a body", builtin->name, tag);
}

static const char *own_instruction(const Builtin *builtin) {
    const char *inputs = "";
    for (size_t i = 0; i < builtin->signature.count; i++) inputs = text("%s%s%c", inputs, i ? "," : "", (int)('a' + i));
    return text("%s(%s)", builtin->name, inputs);
}

static void link_builtin(Model *model, Place place, char *line, FILE *out) {
    Builtin builtin = {.place = place, .name = strsep(&line, "\t")};
    const char *intrinsic = strsep(&line, "\t");
    if (!line) fail(place, "expected a builtin, an intrinsic and a signature, with tabs between");
    builtin.signature = parse_call(place, strsep(&line, "\t"));
    if (!line) line = text("%s", own_instruction(&builtin));

    const char *functions = "";
    bool hvx = false;
    while (line) {
        Call call = parse_call(place, strsep(&line, " "));
        const Definition *definition = find_instruction(model, &builtin, call.head);
        check_signature(&builtin, definition, &call);
        call.definition = definition;
        *APPEND(builtin.instructions, builtin.instruction_count) = call;
        functions = text("%s %s", functions, model->actions[definition->row.action].first->tag);
        hvx |= definition->row.flags & ROW_HVX;
    }
    const char *name = text("__builtin_%s%s", same(intrinsic, "-") ? "" : "HEXAGON_", builtin.name);
    builtin.full_name = name;
    *APPEND(model->builtins, model->builtin_count) = builtin;
    fprintf(out, "%s%s\n", name, functions);
    if (hvx) fprintf(out, "%s_128B%s\n", name, functions);
}

void link_builtins(Model *model, const char *path, const char *folder) {
    FILE *out = create_file(folder, "builtins.txt");
    char *rest = read_file(path);
    for (Place place = {path, 1}; rest; place.line++) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "#\r")] = '\0';
        if (*line) link_builtin(model, place, line, out);
    }
    close_file(out);
}
