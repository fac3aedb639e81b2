#include "debugger/values/variables.h"

#include "debugger/values/types.h"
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

// A copy of an inlined function leaves its static variables, and those that are gone, to the entry that it copies.
static Lookup local_among(const Scope *scope, bool outer, const char *name, Value *value) {
    Blocks blocks = scope_blocks(scope);
    Dwarf_Die variable, origin;
    unsigned function = function_index(&blocks);
    for (unsigned i = outer ? function : blocks.count; i-- > (outer ? 1 : function);)
        if (child_named(&blocks.dies[i], name, &variable) ||
            (attribute_entry(&blocks.dies[i], DW_AT_abstract_origin, &origin) && child_named(&origin, name, &variable)))
            return locate_variable(scope, blocks.image, &variable, value);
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
    Lookup lookup = locate_variable(choice->scope, choice->image, variable, &value);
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

// It stands for its address, but has the name of its own type where that is known.
static Value value_of_code(const Machine *machine, uint32_t address) {
    Value value = {.type = type_around(void_type(), LAYER_POINTER), .bits = address};
    Blocks blocks = blocks_around(machine, address);
    Dwarf_Addr start;
    if (blocks.count > 1 && !dwarf_lowpc(&blocks.dies[1], &start) && start == blocks.pc) {
        value.type.entry = blocks.dies[1];
        value.type.entry_depth = 1;
    }
    return value;
}

// Without -g, a variable counts as an integer if it has the size of one. Where its type is only out of reach, it is
// unknown.
static Value value_of_symbol(const Machine *machine, const Symbol *symbol, bool may_have_type) {
    Type byte = base_type(BASE_UNSIGNED, 1);
    if (symbol->kind != SYMBOL_VARIABLE || !symbol->size) return value_of_code(machine, symbol->address);
    bool is_number = symbol->size <= 8 && !(symbol->size & (symbol->size - 1));
    Type type = is_number ? base_type(BASE_SIGNED, symbol->size) : type_around(byte, symbol->size);
    return value_at(may_have_type ? unknown_type(symbol->size) : type, memory_location(symbol->address, 0));
}

// The search for a type or an enumerator. One of the scope's own unit comes first, then the least qualified.
typedef struct Naming {
    const char *name;
    int tag;
    const Dwarf_CU *unit;
    unsigned rank; // of the best so far, or 0
    Dwarf_Die best;
} Naming;

static void consider_named(void *context, Dwarf_Die *die) {
    Naming *naming = context;
    Qualifier qualifier = qualifier_of(die);
    int omitted = omitted_length(&qualifier, naming->name), tag = dwarf_tag(die);
    if (tag == DW_TAG_class_type) tag = DW_TAG_structure_type;
    if (omitted < 0 || (naming->tag != ANY_TYPE && tag != naming->tag)) return;
    unsigned rank = 1 + (tag == DW_TAG_typedef) + 2 * (die->cu == naming->unit) + 4 * !omitted;
    if (rank > naming->rank) naming->rank = rank, naming->best = *die;
}

static bool entry_named(const Scope *scope, int tag, const char *name, Dwarf_Die *found) {
    Blocks blocks = scope_blocks(scope);
    Naming naming = {name, tag == DW_TAG_class_type ? DW_TAG_structure_type : tag,
                     .unit = blocks.count ? blocks.dies[0].cu : NULL};
    int searched = tag == DW_TAG_enumerator ? tag : ANY_TYPE;
    for (unsigned i = blocks.count; i-- > 1 && !naming.rank;) {
        attribute_entry(&blocks.dies[i], DW_AT_abstract_origin, &blocks.dies[i]);
        FOR_EACH_CHILD(child, &blocks.dies[i])
            if (is_definition_of(&child, searched, name)) consider_named(&naming, &child);
    }
    for (unsigned i = 0; i < scope->machine->image_count && !naming.rank; i++)
        visit_definitions(scope->machine, scope->machine->images[i], searched, unqualified(name), consider_named,
                          &naming);
    *found = naming.best;
    return naming.rank;
}

bool type_named(const Scope *scope, int tag, const char *name, Type *type) {
    Dwarf_Die entry;
    if (!entry_named(scope, tag, name, &entry)) return false;
    *type = completed_type(scope->machine, type_of_entry(&entry));
    return true;
}

static Lookup enumerator_named(const Scope *scope, const char *name, Value *value) {
    Dwarf_Die entry;
    Dwarf_Word number;
    if (!entry_named(scope, DW_TAG_enumerator, name, &entry) || !attribute_number(&entry, DW_AT_const_value, &number))
        return LOOKUP_MISSING;
    *value = (Value){.type = base_type(BASE_SIGNED, (int64_t)number == (int32_t)number ? 4 : 8), .bits = number};
    return LOOKUP_FOUND;
}

// What has no debug information is known by its symbol, which for C++ is mangled.
static Lookup demangled_named(const Scope *scope, const char *name, bool may_have_type, Value *value) {
    for (unsigned i = 0; i < scope->machine->image_count; i++) {
        const Symbol *rival, *symbol = symbol_meant(scope->machine->images[i], name, &rival);
        if (!symbol) continue;
        *value = value_of_symbol(scope->machine, symbol, may_have_type);
        return rival ? LOOKUP_AMBIGUOUS : LOOKUP_FOUND;
    }
    return LOOKUP_MISSING;
}

Lookup global_named(const Scope *scope, const char *name, Value *value) {
    const Machine *machine = scope->machine;
    Blocks blocks = scope_blocks(scope);
    Choice choice = {scope, name, .unit = blocks.count ? blocks.dies[0].cu : NULL, .value = value};
    if (blocks.count > 1) choice.here = qualifier_of(&blocks.dies[function_index(&blocks)]);
    const Symbol *symbol = NULL;
    bool whole = true;
    for (unsigned i = 0; i < machine->image_count; i++) {
        choice.image = machine->images[i];
        if (!symbol || choice.image == blocks.image)
            whole &= visit_definitions(machine, choice.image, DW_TAG_variable, unqualified(name), consider, &choice);
        symbol = symbol ?: symbol_named(choice.image, name + (strncmp(name, "::", 2) ? 0 : 2));
    }
    // A global symbol beats what the code could not name, such as another file's static variable.
    if (choice.rank > (symbol && symbol->global ? VISIBLE + EXTERNAL : 0)) return choice.lookup;
    if (symbol) return *value = value_of_symbol(machine, symbol, !whole), LOOKUP_FOUND;
    if (register_named(scope->cpu, name) >= 0) return LOOKUP_MISSING; // a condition would search at every hit
    return enumerator_named(scope, name, value) ?: demangled_named(scope, name, !whole, value);
}

// The copy of an entry in a block that copies the entry's parent; or else the entry itself.
static Dwarf_Die copy_in(Dwarf_Die *block, Dwarf_Die *original) {
    Dwarf_Die origin;
    FOR_EACH_CHILD(child, block)
        if (attribute_entry(&child, DW_AT_abstract_origin, &origin) && origin.addr == original->addr) return child;
    return *original;
}

void visit_locals(const Scope *scope, LocalVisitor *visit, void *context) {
    Blocks blocks = scope_blocks(scope);
    for (unsigned i = blocks.count, function = function_index(&blocks); i-- > function;) {
        Dwarf_Die origin, copy;
        bool copies = attribute_entry(&blocks.dies[i], DW_AT_abstract_origin, &origin);
        FOR_EACH_CHILD(child, copies ? &origin : NULL) {
            copy = copy_in(&blocks.dies[i], &child);
            if (variable_name(&child)) visit(context, variable_name(&child), &copy);
        }
        FOR_EACH_CHILD(child, &blocks.dies[i])
            if (variable_name(&child) && !(copies && dwarf_hasattr(&child, DW_AT_abstract_origin)))
                visit(context, variable_name(&child), &child);
    }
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
        for (size_t n = 0; n < count; n++) {
            const char *name = symbol_readable_name(&symbols[n]);
            char bare[1024]; // without a C++ function's parameters
            snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name + 1, "(") + 1, name);
            visit(context, bare);
        }
    }
}
