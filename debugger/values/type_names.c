// A declaration is built from the name outwards: each pointer, array or function adds to the declarator, and the type
// that is left at the end stands in front of it.
#include "debugger/values/type_names.h"

#include "debugger/values/entries.h"
#include "debugger/values/types.h"
#include "base/allocate.h"
#include "base/escape.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdarg.h>

enum { MAX_DECLARATIONS = 100000, INDENT = 4 }; // in a damaged file, a type may hold itself many times over

typedef struct Declarator {
    char text[1024];
    char qualifiers[64]; // of the type that comes next, each followed by a space
    bool is_pointer;     // so it needs parentheses before [] or ()
} Declarator;

typedef struct Writer {
    const Machine *machine;
    FILE *out;
    unsigned *declarations;
    unsigned nesting;
    int indent;
    bool in_full;
} Writer;

static void declare(Writer writer, Dwarf_Die *type, Declarator declarator);

__attribute__((format(printf, 2, 3))) static void rewrite(Declarator *declarator, const char *format, ...) {
    char text[sizeof declarator->text];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text) memset(text + sizeof text - 4, '.', 3);
    va_end(arguments);
    memcpy(declarator->text, text, sizeof text);
}

static void add_pointer(Declarator *declarator, const char *scope, const char *symbol) {
    size_t length = strlen(declarator->qualifiers);
    rewrite(declarator, "%s%s%s%.*s%s", scope, symbol, length ? " " : "",
            (int)(length - (length && !*declarator->text)), declarator->qualifiers, declarator->text);
    declarator->is_pointer = true;
    *declarator->qualifiers = '\0';
}

static void bind_tightly(Declarator *declarator) {
    if (declarator->is_pointer) rewrite(declarator, "(%s)", declarator->text);
    declarator->is_pointer = false;
}

static void add_dimension(Declarator *declarator, uint32_t length) {
    bind_tightly(declarator);
    rewrite(declarator, "%s[%.0u]", declarator->text, length);
}

static void finish(FILE *out, const Declarator *declarator) {
    if (*declarator->text) fputc(' ', out);
    put_string(declarator->text, SYNTAX_LINE, out);
}

// Declares something of the owner's type.
static void declare_as(Writer writer, Dwarf_Die *owner, Declarator declarator) {
    Dwarf_Die type;
    declare(writer, attribute_entry(owner, DW_AT_type, &type) ? &type : NULL, declarator);
}

static bool is_c_plus_plus(Dwarf_Die *die) {
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void add_parameters(Writer writer, Dwarf_Die *function, Declarator *declarator) {
    Text list;
    const char *separator = "";
    writer.out = text_writer(&list);
    writer.in_full = false;
    FOR_EACH_CHILD(child, function) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) continue;
        if (dwarf_hasattr_integrate(&child, DW_AT_artificial) || *writer.declarations > MAX_DECLARATIONS) continue;
        fprintf(writer.out, "%s%s", separator, tag == DW_TAG_unspecified_parameters ? "..." : "");
        if (tag == DW_TAG_formal_parameter) declare_as(writer, &child, (Declarator){0});
        separator = ", ";
    }
    fclose(writer.out);
    bind_tightly(declarator);
    rewrite(declarator, "%s(%s)", declarator->text, list.size ? list.bytes : "void");
    free(list.bytes);
}

static void print_enumerators(FILE *out, Dwarf_Die *enumeration) {
    Type type = type_of_entry(enumeration);
    Dwarf_Word expected = 0, value;
    const char *separator = " ";
    fputs(" {", out);
    FOR_EACH_CHILD(child, enumeration) {
        if (!attribute_number(&child, DW_AT_const_value, &value)) continue;
        value = number_from_bytes(&type, &value);
        fputs(separator, out);
        put_string(dwarf_diename(&child) ?: "", SYNTAX_LINE, out);
        if (value != expected) fprintf(out, type.base == BASE_SIGNED ? " = %" PRId64 : " = %" PRIu64, value);
        expected = value + 1;
        separator = ", ";
    }
    fputs(" }", out);
}

static void print_member(Writer writer, Dwarf_Die *record, Dwarf_Die *member) {
    Declarator declarator = {0};
    Dwarf_Word bits;
    const char *name = dwarf_diename(member) ?: "", *owner = dwarf_diename(record) ?: "";
    bool is_function = dwarf_tag(member) == DW_TAG_subprogram;
    size_t length = strcspn(owner, "<");
    rewrite(&declarator, "%s", name);
    fprintf(writer.out, "%*s%s%s", writer.indent, "",
            !is_function && dwarf_hasattr(member, DW_AT_declaration) ? "static " : "",
            dwarf_hasattr(member, DW_AT_virtuality) ? "virtual " : "");
    if (is_function) add_parameters(writer, member, &declarator);
    if (is_function && (*name == '~' || (strlen(name) == length && !strncmp(name, owner, length))))
        put_string(declarator.text, SYNTAX_LINE, writer.out);
    else
        declare_as(writer, member, declarator);
    if (attribute_number(member, DW_AT_bit_size, &bits)) fprintf(writer.out, " : %" PRIu64, bits);
    fputs(";\n", writer.out);
}

static void print_members(Writer writer, Dwarf_Die entry) {
    Dwarf_Die *record = &entry;
    const char *separator = " : ";
    writer.in_full = false;
    FOR_EACH_CHILD(child, record) {
        if (dwarf_tag(&child) != DW_TAG_inheritance) continue;
        fprintf(writer.out, "%s%s", separator, dwarf_hasattr(&child, DW_AT_virtuality) ? "virtual " : "");
        declare_as(writer, &child, (Declarator){0});
        separator = ", ";
    }
    fputs(" {\n", writer.out);
    writer.indent += INDENT;
    if (dwarf_hasattr(record, DW_AT_declaration)) fprintf(writer.out, "%*s<incomplete type>\n", writer.indent, "");
    FOR_EACH_CHILD(child, record) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_member || tag == DW_TAG_variable || tag == DW_TAG_subprogram) &&
            !dwarf_hasattr(&child, DW_AT_artificial) && *writer.declarations <= MAX_DECLARATIONS)
            print_member(writer, record, &child);
    }
    fprintf(writer.out, "%*s}", writer.indent - INDENT, "");
}

// A type without a name is spelt out among the members of another.
static void print_tagged(Writer writer, Dwarf_Die *type, const char *keyword) {
    const char *name = dwarf_diename(type);
    bool spells_out = writer.in_full || (!name && writer.indent);
    if (spells_out || !name || !is_c_plus_plus(type)) fprintf(writer.out, "%s%s", keyword, name ? " " : "");
    if (name && is_c_plus_plus(type)) put_string(qualifier_of(type).text, SYNTAX_LINE, writer.out);
    put_string(name ?: spells_out ? "" : " {...}", SYNTAX_LINE, writer.out);
    if (spells_out && dwarf_tag(type) == DW_TAG_enumeration_type)
        print_enumerators(writer.out, type);
    else if (spells_out)
        print_members(writer, completed_type(writer.machine, type_of_entry(type)).record);
}

static void print_named(Writer writer, Dwarf_Die *type) {
    switch (dwarf_tag(type)) {
    case DW_TAG_structure_type: print_tagged(writer, type, "struct"); break;
    case DW_TAG_class_type: print_tagged(writer, type, "class"); break;
    case DW_TAG_union_type: print_tagged(writer, type, "union"); break;
    case DW_TAG_enumeration_type:
        print_tagged(writer, type, dwarf_hasattr(type, DW_AT_enum_class) ? "enum class" : "enum");
        break;
    default:
        if (is_c_plus_plus(type)) put_string(qualifier_of(type).text, SYNTAX_LINE, writer.out);
        put_string(dwarf_diename(type) ?: "<unknown type>", SYNTAX_LINE, writer.out);
    }
}

static void add_array(Dwarf_Die *array, Declarator *declarator) {
    Type type = type_of_entry(array);
    if (dwarf_hasattr(array, DW_AT_GNU_vector)) {
        rewrite(declarator, "__attribute__((vector_size(%" PRIu64 ")))%s%s", type_size(&type),
                *declarator->text ? " " : "", declarator->text);
        return;
    }
    FOR_EACH_CHILD(range, array) {
        add_dimension(declarator, type_is_array(&type) ? type_length(&type) : 0);
        if (type_is_array(&type)) type = type_inside(type);
    }
}

static void add_member_pointer(Dwarf_Die *pointer, Declarator *declarator) {
    Dwarf_Die owner;
    add_pointer(declarator, attribute_entry(pointer, DW_AT_containing_type, &owner) ? dwarf_diename(&owner) ?: "" : "",
                "::*");
}

static void add_qualifier(Declarator *declarator, const char *word) {
    if (!strstr(declarator->qualifiers, word)) stpcpy(strchr(declarator->qualifiers, '\0'), word);
}

// False if the type is one that has a name of its own.
static bool add_layer(Writer writer, Dwarf_Die *type, Declarator *declarator) {
    switch (dwarf_tag(type)) {
    case DW_TAG_const_type: add_qualifier(declarator, "const "); break;
    case DW_TAG_volatile_type: add_qualifier(declarator, "volatile "); break;
    case DW_TAG_restrict_type: add_qualifier(declarator, "restrict "); break;
    case DW_TAG_atomic_type: add_qualifier(declarator, "_Atomic "); break;
    case DW_TAG_pointer_type: add_pointer(declarator, "", "*"); break;
    case DW_TAG_reference_type: add_pointer(declarator, "", "&"); break;
    case DW_TAG_rvalue_reference_type: add_pointer(declarator, "", "&&"); break;
    case DW_TAG_ptr_to_member_type: add_member_pointer(type, declarator); break;
    case DW_TAG_array_type: add_array(type, declarator); break;
    case DW_TAG_subprogram:
    case DW_TAG_subroutine_type: add_parameters(writer, type, declarator); break;
    default: return dwarf_tag(type) == DW_TAG_typedef && writer.in_full;
    }
    return true;
}

// NULL is void.
static void declare(Writer writer, Dwarf_Die *type, Declarator declarator) {
    if (++writer.nesting > 4 * MAX_ENTRY_NESTING || ++*writer.declarations > MAX_DECLARATIONS) {
        fputs("...", writer.out);
        return;
    }
    if (type) attribute_entry(type, DW_AT_signature, type);
    if (type && add_layer(writer, type, &declarator)) {
        declare_as(writer, type, declarator);
        return;
    }
    fprintf(writer.out, "%s%s", declarator.qualifiers, type ? "" : "void");
    if (type) print_named(writer, type);
    finish(writer.out, &declarator);
}

static void print_basic(const Type *type, FILE *out) {
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long long"};
    uint32_t size = type->base_size;
    if (type->base_name)
        fputs(type->base_name, out);
    else if (type->base == BASE_FLOAT || type->base == BASE_MASK)
        fputs(type->base == BASE_MASK ? "_Bool" : size == 4 ? "float" : "double", out);
    else if (type->base == BASE_UNSIGNED || type->base == BASE_SIGNED)
        fprintf(out, "%s%s", type->base == BASE_UNSIGNED ? "unsigned " : size == 1 ? "signed " : "", integers[size]);
    else
        fputs("<unknown type>", out);
}

// The type has the lengths of an array whose entry leaves them to variables.
static bool starts_with_layer(Type *type) {
    if (!type->entry.addr || type->depth > type->entry_depth) return true;
    return type_is_array(type) && dwarf_tag(&type->entry) == DW_TAG_array_type &&
           !dwarf_hasattr(&type->entry, DW_AT_GNU_vector);
}

void print_type(const Machine *machine, const Type *whole, TypeDetail detail, FILE *out) {
    Writer writer = {machine, out, &(unsigned){0}, .in_full = detail == TYPE_IN_FULL};
    Declarator declarator = {0};
    Type type = *whole;
    for (; type.depth && starts_with_layer(&type); type = type_inside(type)) {
        if (type_is_array(&type))
            add_dimension(&declarator, type_length(&type));
        else
            add_pointer(&declarator, "", "*");
    }
    if (!type.entry.addr) {
        print_basic(&type, out);
        finish(out, &declarator);
    } else if (detail == TYPE_BEHIND_TYPEDEF && !*declarator.text && dwarf_tag(&type.entry) == DW_TAG_typedef) {
        declare_as(writer, &type.entry, declarator);
    } else {
        declare(writer, &type.entry, declarator);
    }
}
