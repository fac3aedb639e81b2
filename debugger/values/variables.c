#include "debugger/values/variables.h"

#include "loader/symbols.h"

#include <dwarf.h>

static const char *variable_name(Dwarf_Die *die) {
    bool is_variable = dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter;
    return is_variable && !dwarf_hasattr(die, DW_AT_declaration) ? dwarf_diename(die) : NULL;
}

static bool child_named(Dwarf_Die *parent, const char *name, Dwarf_Die *found) {
    FOR_EACH_CHILD(child, parent) {
        if (strcmp(variable_name(&child) ?: "", name) != 0) continue;
        *found = child;
        return true;
    }
    return false;
}

// The index of the innermost function among the blocks.
static unsigned function_index(Blocks *blocks) {
    unsigned index = blocks->count ? blocks->count - 1 : 0;
    while (index > 1 && dwarf_tag(&blocks->dies[index]) != DW_TAG_inlined_subroutine) index--;
    return index ?: 1;
}

// A copy of an inlined function leaves its static variables, and those that are gone, to the entry that it copies.
static Lookup local_among(const Scope *scope, bool outer, const char *name, Value *value) {
    Blocks blocks = blocks_around(scope->machine, scope->pc);
    Dwarf_Die variable, origin;
    unsigned function = function_index(&blocks);
    for (unsigned i = outer ? function : blocks.count; i-- > (outer ? 1 : function);)
        if (child_named(&blocks.dies[i], name, &variable) ||
            (attribute_entry(&blocks.dies[i], DW_AT_abstract_origin, &origin) && child_named(&origin, name, &variable)))
            return locate_variable(scope, &blocks, &variable, value);
    return LOOKUP_MISSING;
}

Lookup local_named(const Scope *scope, const char *name, Value *value) {
    return local_among(scope, false, name, value);
}

Lookup outer_local_named(const Scope *scope, const char *name, Value *value) {
    return local_among(scope, true, name, value);
}

// What a rank is the sum of. VISIBLE is given once more for each character of the namespaces that the name leaves out.
enum { NAMED = 1, PLACED = 1, EXTERNAL = 2, OWN = 4, VISIBLE = 8 };

// The search for the global that the code at the PC would mean by a name.
typedef struct Choice {
    const Scope *scope;
    const char *name;
    Qualifier here;
    const Dwarf_CU *unit; // here
    Image *image;         // that is being searched

    unsigned rank; // of the best so far, or 0
    Qualifier qualifier;
    Lookup lookup;
    Value *value;
} Choice;

// The nearest namespace comes first, then this file's own, then one that all files see. What the code could not name
// will do if there is nothing else.
static void consider(void *context, Dwarf_Die *variable) {
    Choice *choice = context;
    Qualifier qualifier = qualifier_of(variable);
    int omitted = omitted_length(&qualifier, choice->name);
    if (omitted < 0) return;
    Value value;
    Lookup lookup = locate_variable(choice->scope, &(Blocks){.image = choice->image}, variable, &value);
    unsigned rank = NAMED + (lookup == LOOKUP_OPTIMISED_OUT ? 0 : PLACED);
    if (!strncmp(qualifier.text, choice->here.text, omitted))
        rank += VISIBLE * (omitted + 1) + (dwarf_hasattr_integrate(variable, DW_AT_external) ? EXTERNAL
                                           : variable->cu == choice->unit                    ? OWN
                                                                                             : 0);
    if (rank == choice->rank && strcmp(qualifier.text, choice->qualifier.text) != 0) choice->lookup = LOOKUP_AMBIGUOUS;
    if (rank <= choice->rank) return;
    choice->rank = rank;
    choice->qualifier = qualifier;
    choice->lookup = lookup;
    *choice->value = value;
}

// Without -g, a variable counts as an integer if it has the size of one. Where its type is only out of reach, it is
// unknown.
static Value value_of_symbol(const Symbol *symbol, bool may_have_type) {
    Type byte = base_type(BASE_UNSIGNED, 1);
    if (symbol->kind != SYMBOL_VARIABLE || !symbol->size)
        return (Value){.type = type_around(byte, LAYER_POINTER), .bits = symbol->address};
    bool is_number = symbol->size <= 8 && !(symbol->size & (symbol->size - 1));
    Type type = is_number ? base_type(BASE_SIGNED, symbol->size) : type_around(byte, symbol->size);
    return value_at(may_have_type ? unknown_type(symbol->size) : type, memory_location(symbol->address, 0));
}

Lookup global_named(const Scope *scope, const char *name, Value *value) {
    const Machine *machine = scope->machine;
    Blocks blocks = blocks_around(machine, scope->pc);
    Choice choice = {scope, name, .unit = blocks.count ? blocks.dies[0].cu : NULL, .value = value};
    if (blocks.count > 1) choice.here = qualifier_of(&blocks.dies[function_index(&blocks)]);
    const Symbol *symbol = NULL;
    bool whole = true;
    for (unsigned i = 0; i < machine->image_count; i++) {
        choice.image = machine->images[i];
        if (!symbol || choice.image == blocks.image)
            whole &= visit_definitions(machine, choice.image, DW_TAG_variable, unqualified(name), consider, &choice);
        symbol = symbol ?: symbol_named(choice.image, name);
    }
    // A global symbol beats what the code could not name, such as another file's static variable.
    if (!symbol || choice.rank > (symbol->global ? VISIBLE + EXTERNAL : 0)) return choice.lookup;
    *value = value_of_symbol(symbol, !whole);
    return LOOKUP_FOUND;
}

void visit_locals(const Machine *machine, uint32_t pc, NameVisitor *visit, void *context) {
    Blocks blocks = blocks_around(machine, pc);
    for (unsigned i = blocks.count, function = function_index(&blocks); i-- > function;)
        FOR_EACH_CHILD(child, &blocks.dies[i])
            if (variable_name(&child)) visit(context, variable_name(&child));
}

const char *why_locals_are_unknown(const Machine *machine, uint32_t pc) {
    if (!blocks_around(machine, pc).unread) return NULL;
    return host_is_sandboxed(machine->host)
               ? "Split debug information is not supported under --sandbox."
               : "This code's debug information is in a .dwo file that is missing or out of date.";
}

void visit_symbols(const Machine *machine, NameVisitor *visit, void *context) {
    for (unsigned i = 0; i < machine->image_count; i++) {
        size_t count;
        const Symbol *symbols = symbols_all(machine->images[i], &count);
        for (size_t n = 0; n < count; n++) visit(context, symbols[n].name);
    }
}
