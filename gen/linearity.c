// Finds, from their syntax, the rows through which the JIT can foresee a loop's addresses.
#include "gen/model.h"

#include <string.h>

static void find_linear_address(Definition *definition) {
    const char *template = definition->template, *mnemonic = strstr(template, "mem");
    Row *row = &definition->row;
    if (!mnemonic || strstr(template, ":circ") || strstr(template, ":brev") || strstr(template, "_locked")) return;
    const char *open = strchr(mnemonic, '('), *close = strchr(open, ')');
    for (unsigned i = 0; i < row->operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        const char *use = strstr(open, text("%%%u", i));
        if (operand->file != '#' && (operand->implicit ? operand->file != 'P' : use && use < close))
            row->addressing |= operand_places(&operand->operand);
    }
    row->flags |= ROW_LINEAR;
}

// A 64-bit sum carries between its halves, and a suffix such as ":sat" or ".h" is not in the list.
static void find_linear_result(Definition *definition) {
    const char *syntax = definition->syntax;
    size_t length;
    if (strpbrk(syntax, "&|^") || definition->row.flags & (ROW_HVX | ROW_BRANCH | ROW_COMPOUND)) return;
    for (const char *at = definition->template; (at = next_identifier(at, &length)); at += length)
        if (!mentions("if new p0 r29 add sub addasl asl mpyi combine", text("%.*s", (int)length, at))) return;
    for (unsigned i = 0; i < definition->row.operand_count; i++) {
        const OperandDefinition *operand = &definition->operands[i];
        bool guard = definition->row.flags & ROW_GUARDED && operand->file == 'P' && !operand->writes;
        if (operand->file != '#' && operand->file != 'R' && !guard) return;
        if (operand->operand.pair && (operand->reads || !mentions(syntax, "combine"))) return;
    }
    const char *product = strstr(syntax, "mpyi("), *shift = mentions(syntax, "asl") ? strstr(syntax, "asl(") : NULL;
    if (shift && !strchr(shift, '#')) return;
    definition->row.flags |= product && !strchr(product, '#') ? ROW_PRODUCT : ROW_LINEAR;
}

void find_linearity(Definition *definition) {
    if (definition->row.flags & ROW_SYSTEM) return;
    if (definition->row.flags & ROW_FAULTS)
        find_linear_address(definition);
    else
        find_linear_result(definition);
}
