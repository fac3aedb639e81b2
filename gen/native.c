// Each builtin as a host function round its instruction's semantic function, for `hexsim-cc --native`.
// toolchain/native/builtin.h has the words that these functions use.
#include "gen/model.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

// A builtin, with one of its instructions.
typedef struct Use {
    const Builtin *builtin;
    const Call *call;
    const char *inputs[MAX_OPERANDS]; // by operand; NULL for one that the table gives no value
} Use;

static bool is_hvx(const Builtin *builtin) { return builtin->instructions[0].definition->row.flags & ROW_HVX; }

static bool matches(const Builtin *builtin, const char *pattern) {
    return !fnmatch(pattern, builtin->name, FNM_EXTMATCH);
}

// What the circular and bit-reversed builtins load or store, by the ends of their names.
static const char *element_type(const Builtin *builtin) {
    const char *type = matches(builtin, "*b")        ? "char"
                       : matches(builtin, "*h?(hi)") ? "short"
                       : matches(builtin, "*w")      ? "int"
                                                     : "long long";
    return text("%s%s", matches(builtin, "*_ldu?") ? "unsigned " : "", type);
}

static const char *c_type(const char *type) {
    if (type[1]) return type[0] == 'u' ? "unsigned" : "int";
    switch (type[0]) {
    case 'i': return "int";
    case 'l': return "long long";
    case 'f': return "float";
    case 'd': return "double";
    case 'v': return "void";
    case 'W': return "__hexsim_pair";
    case 'V':
    case 'Q': return "__hexsim_vector";
    default: return "const volatile void *";
    }
}

// As clang has it, which matters to the expression round a call.
static const char *result_type(const Builtin *builtin) {
    const char *type = builtin->signature.head;
    if (same(type, "p")) return matches(builtin, "brev_ld*") ? "void *" : text("%s *", element_type(builtin));
    bool is_unsigned = matches(builtin, "@(A2_m@(ax|in)u?(p)|M2_dpmpyuu_s0|M2_mpyu_up|M2_mpyu?(d)_[hl][hl]_s?)");
    return text("%s%s", is_unsigned ? "unsigned " : "", c_type(type));
}

static const char *prototype(const Builtin *builtin, const char *prefix) {
    const char *parameters = builtin->signature.count ? "" : "void";
    for (size_t i = 0; i < builtin->signature.count; i++)
        parameters =
            text("%s%s%s %s%c", parameters, i ? ", " : "", c_type(builtin->signature.items[i]), prefix, (int)('a' + i));
    const char *name = is_hvx(builtin) ? text("__HEXSIM_HVX(%s)", builtin->full_name) : builtin->full_name;
    return text("%s %s(%s)", result_type(builtin), name, parameters);
}

static Use use_of(const Builtin *builtin, const Call *call) {
    Use use = {.builtin = builtin, .call = call};
    for (unsigned i = 0, input = 0; i < call->definition->row.operand_count; i++) {
        const OperandDefinition *operand = &call->definition->operands[i];
        if (operand->reads && !operand->implicit) use.inputs[i] = call->items[input++];
    }
    return use;
}

// The type of the argument that an input such as "a.lo" starts with, or "".
static const char *type_of_input(const Use *use, const char *input) {
    return input && islower((unsigned char)input[0]) ? use->builtin->signature.items[input[0] - 'a'] : "";
}

static bool is_address(const char *type) { return same(type, "p") || same(type, "P"); }

// The pointer that the instruction has no place for: where a result goes, or the start of a circular buffer. Or 0.
static char spare_pointer(const Use *use) {
    for (size_t i = 0; i < use->builtin->signature.count; i++) {
        bool used = false;
        for (size_t n = 0; n < use->call->count; n++) used |= use->call->items[n][0] == (char)('a' + i);
        if (!used && strchr("pC", use->builtin->signature.items[i][0])) return (char)('a' + i);
    }
    return 0;
}

static bool is_extension(const OperandDefinition *operand) { return operand->operand.base == REG_X0; }

// The first register of the vector that has these extension bits.
static unsigned vector_of(const Definition *definition, const OperandDefinition *extension) {
    const OperandDefinition *vector = definition->operands;
    while (vector->file != 'V' || !same(vector->name + 1, extension->name + 1)) vector++;
    return vector->operand.index;
}

// What one register of an operand holds at first.
static const char *first_value(const Use *use, unsigned index, bool high) {
    const OperandDefinition *operand = &use->call->definition->operands[index];
    const char *input = use->inputs[index], *type = type_of_input(use, input);
    if (same(operand->name, "CSu") && same(use->builtin->signature.items[0], "P"))
        return text("guest_address(&window, %c)", spare_pointer(use));
    if (same(operand->name, "USR")) return "__hexsim_usr";
    if (is_extension(operand) && operand->reads)
        return text("recall_extension(r%u)", vector_of(use->call->definition, operand) + high);
    if (!*type) return "{0}";
    if (input[1] && !same(input + 1, ".pair")) high = same(input + 1, ".hi");
    switch (type[0]) {
    case 'f': return text("sf_bits(%c)", *input);
    case 'd': return text("uword(df_bits(%c), %d)", *input, high);
    case 'l': return text("uword(%c, %d)", *input, high);
    case 'p':
    case 'P': return "window.address";
    case 'V': return text("from_vector(%c)", *input);
    case 'W': return text("from_pair(%c, %d)", *input, high);
    case 'Q': return text("from_predicate(%c)", *input);
    case 'C': return text("from_predicate(*(const __hexsim_vector *)%c)", *input);
    default: return text("%c", *input);
    }
}

static const char *last_value(const OperandDefinition *operand, const char *type) {
    unsigned at = operand->operand.index;
    if (operand->file == 'V' || operand->file == 'Q')
        return operand->operand.pair ? text("to_pair(r%u, r%u)", at, at + 1) : text("to_vector(r%u)", at);
    const char *bits = operand->operand.pair ? text("pair(r%u, r%u)", at + 1, at) : text("r%u", at);
    return same(type, "f") ? text("sf_value(%s)", bits) : same(type, "d") ? text("df_value(%s)", bits) : bits;
}

static void write_results(const Use *use, FILE *out) {
    const Definition *definition = use->call->definition;
    const char *result = NULL, *wanted = use->builtin->signature.head;
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        for (unsigned high = 0; operand->writes && is_extension(operand) && high <= operand->operand.pair; high++)
            fprintf(out, "        remember_extension(r%u, r%u);\n", vector_of(definition, operand) + high,
                    operand->operand.index + high);
        if (!operand->writes || operand->implicit) continue;
        const char *input = use->inputs[i], *type = type_of_input(use, input), *value = last_value(operand, wanted);
        if (same(type, "p"))
            result = text("host_pointer(&window, %s)", value);
        else if (same(type, "P"))
            fprintf(out, "        *(void **)%s = host_pointer(&window, %s);\n", input, value);
        else if (same(wanted, "p"))
            fprintf(out, "        *(%s *)%c = %s;\n", element_type(use->builtin), spare_pointer(use), value);
        else if (operand->file == 'Q' && !same(wanted, "Q"))
            fprintf(out, "        *(__hexsim_vector *)%c = %s;\n", input ? *input : spare_pointer(use), value);
        else
            result = value;
    }
    fprintf(out, "        return %s;\n", result ?: "");
}

// An instruction that is not the last serves only if its unsigned immediates are not negative.
static const char *condition_of(const Use *use) {
    const Definition *definition = use->call->definition;
    const char *condition = "true";
    for (unsigned i = 0; i < definition->row.operand_count; i++)
        if (definition->operands[i].file == '#' && definition->operands[i].operand.kind == OPERAND_UNSIGNED)
            condition = text("%s && (long long)%s >= 0", condition, use->inputs[i]);
    return condition;
}

static void write_use(const Model *model, const Use *use, FILE *out) {
    const Definition *definition = use->call->definition;
    const char *immediates[2] = {"0", "0"}, *registers = "", *pointer = "NULL";
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const char *type = type_of_input(use, use->inputs[i]);
        if (is_address(type)) pointer = text(same(type, "P") ? "*(void **)%s" : "%s", use->inputs[i]);
    }
    fprintf(out, "        Window window = window_at(%s, __func__);\n", pointer);
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        if (operand->file == '#') immediates[operand->operand.index] = use->inputs[i] ?: "0";
        for (unsigned high = 0; operand->file != '#' && high <= operand->operand.pair; high++) {
            unsigned at = operand->operand.index + high;
            fprintf(out, "        %s r%u = %s;\n", strchr("VQ", operand->file) ? "Vector" : "uint32_t", at,
                    operand->file == 'P' && use->inputs[i] ? text("(uint8_t)%s", use->inputs[i])
                                                           : first_value(use, i, high));
            registers = text("%s&r%u, ", registers, at);
        }
    }
    fprintf(out, "        %s(semantics_%s, %s, %s, %sNULL);\n",
            starts_with(definition->tag, "F2_") ? "RUN_FLOAT" : "RUN",
            model->actions[definition->row.action].first->tag, immediates[0], immediates[1], registers);
    write_results(use, out);
}

// The row that has the same encoding on later cores, or NULL.
static const Definition *successor_of(const Model *model, const Row *row) {
    for (const Definition *other = model->definitions; other < model->definitions + model->definition_count; other++)
        if (other->row.mask == row->mask && other->row.match == row->match && other->row.since > row->until)
            return other;
    return NULL;
}

static void write_function(const Model *model, const Builtin *builtin, FILE *out) {
    bool reaches_memory = builtin->instructions[0].definition->row.flags & (ROW_LOAD | ROW_STORE);
    fprintf(out, "\n%s %s {\n", reaches_memory ? "ALWAYS_INLINED" : "BUILTIN", prototype(builtin, ""));
    for (size_t i = 0; i < builtin->instruction_count; i++) {
        Use use = use_of(builtin, &builtin->instructions[i]);
        fprintf(out, "    %s{\n", i + 1 < builtin->instruction_count ? text("if (%s) ", condition_of(&use)) : "");
        Call later = builtin->instructions[i];
        if ((later.definition = successor_of(model, &use.call->definition->row))) {
            Use later_use = use_of(builtin, &later);
            fprintf(out, "#if __HEXAGON_ARCH__ >= %x\n", later.definition->row.since);
            write_use(model, &later_use, out);
            fputs("#else\n", out);
        }
        write_use(model, &use, out);
        if (later.definition) fputs("#endif\n", out);
        fputs("    }\n", out);
    }
    fputs("}\n", out);
}

// An immediate that no extender can widen has a range, outside which the call would not compile for Hexagon.
static void write_declaration(const Builtin *builtin, FILE *out) {
    fputs(prototype(builtin, "__"), out);
    bool extendable = builtin->instructions[0].definition->row.flags & ROW_EXTENDABLE;
    for (size_t i = 0; i < builtin->signature.count && !extendable; i++) {
        const char *type = builtin->signature.items[i];
        if (!type[1] || type[0] == 'm') continue;
        char *end;
        long count = 1L << strtol(type + 1, &end, 10), step = *end ? 1L << strtol(end + 1, NULL, 10) : 1;
        long low = type[0] == 's' ? -count / 2 : 0;
        fprintf(out, " __HEXSIM_RANGE(__%c, %ld, %ld)", (int)('a' + i), low * step, (low + count - 1) * step);
    }
    fputs(";\n", out);
}

void write_native(const Model *model, const char *folder) {
    FILE *declarations = create_file(folder, "hexsim_builtins.inc");
    for (int hvx = 0; hvx < 2; hvx++) {
        FILE *functions = create_file(folder, hvx ? "native_hvx.inc" : "native_scalar.inc");
        if (hvx) fputs("#ifdef __HVX__\n", declarations);
        for (size_t i = 0; i < model->builtin_count; i++) {
            if (is_hvx(&model->builtins[i]) != hvx) continue;
            write_declaration(&model->builtins[i], declarations);
            write_function(model, &model->builtins[i], functions);
        }
        close_file(functions);
    }
    fputs("#endif\n", declarations);
    close_file(declarations);
}
