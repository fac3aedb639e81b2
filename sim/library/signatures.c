// A function's parameters and result, from DWARF to the JSON that docs/library.md describes.
#include "sim/library/private.h"

#include "loader/debug_info.h"
#include "loader/functions.h"
#include "base/escape.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

// Bounds for a damaged file, whose types may contain themselves.
enum { MAX_DEPTH = 16, MAX_TYPES = 10000, POINTER_BYTES = 4 };

typedef struct Search {
    Image *image;
    const Symbol *symbol;
    bool found;
    Dwarf_Die function;
    FILE *out;
    unsigned types_left;
} Search;

static bool referred(Dwarf_Die *entry, unsigned name, Dwarf_Die *result) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), result);
}

static Dwarf_Word number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value : 0;
}

static void put_name(Search *search, Dwarf_Die *entry) {
    fputs("\"name\":\"", search->out);
    put_string(dwarf_diename(entry) ?: "", SYNTAX_JSON, search->out);
    fputc('"', search->out);
}

#define FOR_EACH_CHILD(child, parent) \
    for (int end_ = dwarf_child(parent, &(child)); !end_; end_ = dwarf_siblingof(&(child), &(child)))

static const char *kind_of_number(Dwarf_Die *type) {
    Dwarf_Die base;
    if (referred(type, DW_AT_type, &base) && dwarf_peel_type(&base, &base) == 0) type = &base; // of an enumeration
    switch (number(type, DW_AT_encoding)) {
    case DW_ATE_boolean: return "bool";
    case DW_ATE_float: return "float";
    case DW_ATE_complex_float: return "complex";
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return "unsigned";
    default: return "signed";
    }
}

static const char *kind_of(Dwarf_Die *type) {
    switch (dwarf_tag(type)) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type: return kind_of_number(type);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return "pointer";
    case DW_TAG_array_type: return dwarf_hasattr(type, DW_AT_GNU_vector) ? "vector" : "array";
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return number(type, DW_AT_calling_convention) == DW_CC_pass_by_reference ? "other" : "struct";
    default: return "other";
    }
}

static void put_type_of(Search *search, Dwarf_Die *entry, unsigned depth, bool follows_pointers);

static void put_members(Search *search, Dwarf_Die *type, unsigned depth) {
    const char *separator = "";
    Dwarf_Die member;
    fputs(",\"members\":[", search->out);
    FOR_EACH_CHILD(member, type) {
        if (dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance) continue;
        if (dwarf_hasattr(&member, DW_AT_bit_size) || dwarf_hasattr(&member, DW_AT_declaration)) continue;
        fprintf(search->out, "%s{", separator);
        put_name(search, &member);
        fprintf(search->out, ",\"offset\":%u,\"type\":", (unsigned)number(&member, DW_AT_data_member_location));
        put_type_of(search, &member, depth + 1, false);
        fputc('}', search->out);
        separator = ",";
    }
    fputc(']', search->out);
}

// Goes through typedefs and qualifiers. False for void.
static bool peel(Dwarf_Die *entry, Dwarf_Die *type, bool *is_const) {
    *type = *entry;
    for (unsigned steps = 0; steps < MAX_DEPTH && referred(type, DW_AT_type, type); steps++) {
        int tag = dwarf_tag(type);
        *is_const |= tag == DW_TAG_const_type;
        if (tag != DW_TAG_const_type && tag != DW_TAG_typedef && tag != DW_TAG_volatile_type &&
            tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type)
            return true;
    }
    return false;
}

static void put_type_of(Search *search, Dwarf_Die *entry, unsigned depth, bool follows_pointers) {
    Dwarf_Die type;
    Dwarf_Word size = 0;
    bool is_const = false, has_type = peel(entry, &type, &is_const);
    const char *kind = !has_type ? "void" : depth < MAX_DEPTH && search->types_left ? kind_of(&type) : "other";
    bool is_pointer = !strcmp(kind, "pointer");
    if (search->types_left) search->types_left--;
    if (has_type && dwarf_aggregate_size(&type, &size) != 0) size = 0;
    fprintf(search->out, "{\"kind\":\"%s\",\"size\":%u,\"const\":%s", kind, is_pointer ? POINTER_BYTES : (unsigned)size,
            is_const ? "true" : "false");
    if (!strcmp(kind, "struct")) put_members(search, &type, depth);
    if ((is_pointer && follows_pointers) || !strcmp(kind, "array") || !strcmp(kind, "vector")) {
        fputs(",\"of\":", search->out);
        put_type_of(search, &type, depth + 1, false);
    }
    fputc('}', search->out);
}

static void put_function(Search *search) {
    Dwarf_Die *function = &search->function, origin, parameter;
    if (referred(function, DW_AT_abstract_origin, &origin)) function = &origin; // a copy may lack parameters
    bool variadic = false;
    const char *separator = "";
    fputs(",\"result\":", search->out);
    put_type_of(search, function, 0, true);
    fputs(",\"parameters\":[", search->out);
    FOR_EACH_CHILD(parameter, function) {
        variadic |= dwarf_tag(&parameter) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter) continue;
        fprintf(search->out, "%s{", separator);
        put_name(search, &parameter);
        fputs(",\"type\":", search->out);
        put_type_of(search, &parameter, 0, true);
        fputc('}', search->out);
        separator = ",";
    }
    fprintf(search->out, "],\"variadic\":%s,\"callable\":%s", variadic ? "true" : "false",
            number(function, DW_AT_calling_convention) == DW_CC_nocall ? "false" : "true");
}

static int consider(Dwarf_Die *function, void *context) {
    Search *search = context;
    Dwarf_Addr start;
    if (dwarf_entrypc(function, &start) != 0 || start + search->image->bias != search->symbol->address ||
        is_dropped_function(search->image, function))
        return DWARF_CB_OK;
    // The linker may have folded several functions into one.
    if (!search->found || !strcmp(dwarf_diename(function) ?: "", search->symbol->name)) search->function = *function;
    search->found = true;
    return DWARF_CB_OK;
}

// With line tables alone, a unit has entries for some functions, but no types, not even those of their parameters.
static bool describes_types(Dwarf_Die *unit) {
    Dwarf_Die entry;
    FOR_EACH_CHILD(entry, unit)
        if (dwarf_tag(&entry) != DW_TAG_subprogram || dwarf_hasattr(&entry, DW_AT_decl_line)) return true;
    return false;
}

static void describe(Image *image, Dwarf *dwarf, size_t bytes, void *context) {
    (void)image, (void)bytes;
    Search *search = context;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (unit.cu && describes_types(&unit)) dwarf_getfuncs(&unit, consider, search, 0);
    if (search->found) put_function(search);
}

hexsim_status hexsim_signature(hexsim_machine *machine, const char *function, const char **json) {
    Search search = {.types_left = MAX_TYPES};
    OR_RETURN(find_symbol(machine, function, &search.image, &search.symbol));
    if (search.symbol->kind == SYMBOL_VARIABLE)
        return explain(machine, HEXSIM_ERROR_NOT_FOUND, "%s is not a function, but a variable", function);
    char *text = NULL;
    size_t size;
    if (!(search.out = open_memstream(&text, &size))) return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    fputs("{\"version\":1", search.out);
    image_read_dwarf(search.image, describe, &search);
    fprintf(search.out, ",\"address\":%u}", search.symbol->address);
    bool failed = ferror(search.out) || search.image->omission == OMISSION_MEMORY;
    failed |= fclose(search.out) != 0;
    free(machine->signature);
    *json = machine->signature = text;
    return failed || !text ? explain(machine, HEXSIM_ERROR_HOST, "out of memory") : HEXSIM_OK;
}
