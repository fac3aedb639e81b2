// What the generator knows about the instruction set, and the steps that fill it in and write it out.
#pragma once

#include "gen/text.h"
#include "decode/row.h"

typedef struct OperandDefinition {
    Operand operand;
    const char *name; // in the body: "Rss", "imm", "SP"
    char file;        // 'R', 'P', 'M', 'C', 'V' or 'Q'; '#' for an immediate
    bool reads, writes, is_new;
    bool implicit; // not in the syntax
} OperandDefinition;

// One row: an `insn` with all its choices made.
typedef struct Definition {
    Place place, body_place;
    const char *tag, *encoding, *syntax, *unit, *timing;
    const char *constants; // C declarations of the choices that the body uses
    const char *body;
    const char *template; // the syntax with "%n" for operand n
    Row row;
    OperandDefinition operands[MAX_OPERANDS];
} Definition;

// A semantic function, named after the first row that has it.
typedef struct Action {
    const Definition *first;
    const char *prologue, *epilogue;
} Action;

typedef struct Include {
    const char *header;
    bool hvx;
} Include;

// "head(item,item)": a builtin's signature, or an instruction with its inputs.
typedef struct Call {
    const char *head;
    const char **items;
    size_t count;
    const Definition *definition; // of an instruction
} Call;

typedef struct Builtin {
    Place place;
    const char *name, *full_name;
    Call signature;
    Call *instructions; // among which the compiler chooses
    size_t instruction_count;
} Builtin;

typedef struct Model {
    Definition *definitions;
    Action *actions;
    Include *includes;
    Builtin *builtins;
    const char **units;
    size_t definition_count, action_count, include_count, builtin_count, unit_count;
} Model;

static inline bool is_duplex_half(const Definition *definition) { return starts_with(definition->unit, "SUBINSN"); }

void parse_definitions(Model *model, const char *path);
void analyse_definition(Definition *definition);
void assign_actions(Model *model);
void check_encodings(const Model *model);
void link_builtins(Model *model, const char *path, const char *folder);
void write_tables(Model *model, const char *folder);
void write_semantics(const Model *model, const char *folder);
void write_native(const Model *model, const char *folder);
