// Wraps each body in a semantic function, and lists the functions for the engines to instantiate.
#include "gen/model.h"

// The flags that decide what an engine does around a semantic function.
enum {
    ACTION_FLAGS = ROW_HVX | ROW_SYSTEM | ROW_FAULTS | ROW_BRANCH | ROW_DIRECT | ROW_HIDDEN | ROW_FLAGS | ROW_FLOAT |
                   ROW_LANEWISE | ROW_SATURATES
};

static bool is_vector(const OperandDefinition *operand) { return operand->file == 'V' || operand->file == 'Q'; }

static const char *type_of(const OperandDefinition *operand) {
    if (is_vector(operand)) return operand->operand.pair ? "VectorPair" : "Vector";
    if (operand->file == '#') return operand->operand.kind == OPERAND_SIGNED ? "int32_t" : "uint32_t";
    return operand->operand.pair ? "uint64_t" : "uint32_t";
}

static const char *current_value(const OperandDefinition *operand) {
    unsigned at = operand->operand.index;
    if (operand->file == '#') return text("(%s)imm%u", type_of(operand), at);
    if (!operand->operand.pair) return text("%s_read(reg[%u])", is_vector(operand) ? "vector" : "scalar", at);
    if (is_vector(operand)) return text("{.lo = vector_read(reg[%u]), .hi = vector_read(reg[%u])}", at, at + 1);
    return text("pair_read(reg[%u], reg[%u])", at, at + 1);
}

static const char *write_back(const OperandDefinition *operand) {
    unsigned at = operand->operand.index;
    const char *name = operand->name;
    if (is_vector(operand) && operand->operand.pair)
        return text("vector_write(reg[%u], &%s.lo), vector_write(reg[%u], &%s.hi)", at, name, at + 1, name);
    if (is_vector(operand)) return text("vector_write(reg[%u], &%s)", at, name);
    if (operand->operand.pair) return text("pair_write(reg[%u], reg[%u], %s)", at, at + 1, name);
    return text("scalar_write(reg[%u], %s%s)", at, operand->file == 'P' ? "(uint8_t)" : "", name);
}

static Action wrap(const Definition *definition) {
    const Row *row = &definition->row;
    const char *before = "", *after = "", *forget = "";
    // Guards are hard to predict, so cheap rows run regardless and then keep one value or the other.
    bool selects = row->flags & ROW_GUARDED && !(row->flags & ACTION_FLAGS);
    if (row->flags & ROW_GUARDED)
        before = text("    const bool cancelled = (scalar_read(reg[%u]) & 1) == %d;\n"
                      "    if (cancelled%s) return OUTCOME_CANCELLED;\n",
                      row->guard, !!(row->flags & ROW_NEGATED), selects ? " && IS_STAGED" : "");
    for (unsigned i = 0; i < row->operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        const char *name = operand->name;
        if (row_ends_loop(row)) { // In place, since a loop's end seldom changes most of its operands.
            before = text("%s#define %s (*(uint32_t *)reg[%u])\n", before, name, operand->operand.index);
            forget = text("%s#undef %s\n", forget, name);
            continue;
        }
        before = text("%s    %s%s %s = %s;\n", before, operand->writes ? "" : "const ", type_of(operand), name,
                      operand->reads       ? current_value(operand)
                      : is_vector(operand) ? "{0}"
                                           : "0");
        if (operand->writes && selects)
            after = text("%s    %s = pick(cancelled, %s, %s);\n", after, name, current_value(operand), name);
        if (operand->writes) after = text("%s    %s;\n", after, write_back(operand));
        if (operand->operand.pair && operand->file != '#') {
            before = text("%s#define %.2s %s\n", before, name, name);
            forget = text("%s#undef %.2s\n", forget, name);
        }
    }
    if (row->flags & ROW_FAULTS) after = text("    if (cx->mode == MODE_PROBE) return OUTCOME_DONE;\n%s", after);
    return (Action){definition, text("%s%s", before, definition->constants), text("%s%s", after, forget)};
}

static bool same_action(const Action *a, const Action *b) {
    return ((a->first->row.flags ^ b->first->row.flags) & ACTION_FLAGS) == 0 && same(a->first->body, b->first->body) &&
           same(a->prologue, b->prologue) && same(a->epilogue, b->epilogue);
}

static void assign_actions_of(Model *model, uint32_t hvx) {
    for (size_t i = 0; i < model->definition_count; i++) {
        Definition *definition = &model->definitions[i];
        if ((definition->row.flags & ROW_HVX) != hvx) continue;
        Action action = wrap(definition);
        size_t index = 0;
        while (index < model->action_count && !same_action(&model->actions[index], &action)) index++;
        if (index == model->action_count) *APPEND(model->actions, model->action_count) = action;
        definition->row.action = (uint16_t)index;
    }
}

void assign_actions(Model *model) {
    assign_actions_of(model, 0);
    assign_actions_of(model, ROW_HVX);
}

static unsigned vector_operands(const Definition *definition) {
    unsigned places = 0;
    for (const OperandDefinition *operand = definition->operands; operand < definition->operands + MAX_OPERANDS;
         operand++)
        if (is_vector(operand)) places |= operand_places(&operand->operand);
    return places;
}

// Each entry is X(index, tag, flags, a bit for each operand that is a vector).
static void write_list(FILE *out, const Model *model, const char *name, uint32_t mask, uint32_t wanted) {
    fprintf(out, "\n#define %s(X)", name);
    for (size_t i = 0, first = 0; i < model->action_count; i++) {
        const Definition *definition = model->actions[i].first;
        if ((definition->row.flags & ROW_HVX) != (wanted & ROW_HVX) && first == i) first++;
        if ((definition->row.flags & mask) == wanted)
            fprintf(out, " \\\n    X(%zu, %s, %#lx, %#x)", i - first, definition->tag,
                    definition->row.flags & ACTION_FLAGS, vector_operands(definition));
    }
    fputc('\n', out);
}

// Each entry is X(index, tag, flags, vectors, scalars that start a pair, written operands, the guard or MAX_REGS).
static void write_operand_list(FILE *out, const Model *model, const char *name, uint32_t wanted) {
    fprintf(out, "\n#define %s(X)", name);
    for (size_t i = 0; i < model->action_count; i++) {
        const Definition *definition = model->actions[i].first;
        const Row *row = &definition->row;
        unsigned pairs = 0, vectors = vector_operands(definition);
        for (unsigned n = 0; n < row->operand_count; n++)
            pairs |= (unsigned)row->operands[n].pair << row->operands[n].index;
        if ((row->flags & (ROW_HVX | ROW_SYSTEM | ROW_ALL_VECTORS | ROW_LANEWISE)) == wanted)
            fprintf(out, " \\\n    X(%zu, %s, %#lx, %#x, %#x, %#x, %u)", i, definition->tag, row->flags, vectors,
                    pairs & ~vectors, row->writes, row->flags & ROW_GUARDED ? row->guard : MAX_REGS);
    }
    fputc('\n', out);
}

static void write_functions(const Model *model, const char *folder, const char *file, uint32_t hvx) {
    FILE *out = create_file(folder, file);
    fprintf(out, "#pragma once\n\n#include \"exec/isa/semantics.h\"\n#include \"%s\"\n",
            hvx ? "hvx/vector.h" : "exec/isa/arithmetic.h");
    for (size_t i = 0; i < model->include_count; i++)
        if (model->includes[i].hvx == !!hvx) fprintf(out, "#include \"%s\"\n", model->includes[i].header);

    write_list(out, model, "ALL_ACTIONS", ROW_HVX | ROW_LANEWISE, hvx);
    write_list(out, model, "FAST_ACTIONS", ROW_HVX | ROW_LANEWISE | ROW_SYSTEM, hvx);
    write_list(out, model, "FAULTING_ACTIONS", ROW_HVX | ROW_SYSTEM | ROW_FAULTS, hvx | ROW_FAULTS);
    write_operand_list(out, model, "ACTIONS_TO_LOWER", hvx);
    if (hvx) { // The lists above leave these out.
        write_list(out, model, "LANEWISE_ACTIONS", ROW_HVX | ROW_LANEWISE, ROW_HVX | ROW_LANEWISE);
        write_operand_list(out, model, "LANEWISE_ACTIONS_TO_LOWER", ROW_HVX | ROW_LANEWISE);
    }

    fputs("\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
          "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n",
          out);
    for (size_t i = 0; i < model->action_count; i++) {
        const Action *action = &model->actions[i];
        const Definition *definition = action->first;
        if ((definition->row.flags & ROW_HVX) != hvx) continue;
        Place place = definition->body_place;
        fprintf(out, "\nSEMANTIC_FUNCTION(%s) {\n    uint32_t *const usr = cx->usr;\n%s#line %d \"%s\"\n    %s\n%s",
                definition->tag, action->prologue, place.line, place.file, definition->body, action->epilogue);
        fputs("    return cx->outcome;\n}\n", out);
    }
    fputs("#pragma GCC diagnostic pop\n", out);
    close_file(out);
}

void write_semantics(const Model *model, const char *folder) {
    size_t scalar = 0;
    while (scalar < model->action_count && !(model->actions[scalar].first->row.flags & ROW_HVX)) scalar++;
    FILE *out = create_file(folder, "actions.h");
    fprintf(out, "#pragma once\n\nenum { SCALAR_ACTION_COUNT = %zu, HVX_ACTION_COUNT = %zu };\n", scalar,
            model->action_count - scalar);
    close_file(out);
    write_functions(model, folder, "scalar_semantics.h", 0);
    write_functions(model, folder, "hvx_semantics.h", ROW_HVX);
}
