// A vector type's size alone shows nothing: 128 bytes may be a pair of short vectors, and 64 may be half a long one.
#include "loader/vector_types.h"

#include "loader/debug_info.h"
#include "loader/sections.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

enum { DWARF_V0 = 99, MAX_DEPTH = 32 };

static bool starts_with(const char *text, const char *end, const char *prefix) {
    return (size_t)(end - text) >= strlen(prefix) && !strncasecmp(text, prefix, strlen(prefix));
}

// The last option counts, as it does for the compiler.
static unsigned length_in_command(const char *at, const char *end) {
    static const char option[] = " -mhvx-length=";
    unsigned length = 0;
    while ((at = memmem(at, end - at, option, sizeof option - 1))) {
        at += sizeof option - 1;
        length = starts_with(at, end, "64b") ? 64 : starts_with(at, end, "128b") ? 128 : 0;
    }
    return length;
}

unsigned lengths_in_commands(const char *commands, size_t size) {
    unsigned lengths = 0;
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(commands + at, size - at);
        lengths |= length_in_command(commands + at, commands + at + length);
    }
    return lengths;
}

// Of the DIE's type, or 0 if that is not a vector.
static Dwarf_Word vector_size(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word size;
    bool found = dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) &&
                 dwarf_peel_type(&type, &type) == 0 && dwarf_hasattr(&type, DW_AT_GNU_vector);
    return found && dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

// The names that the intrinsics' headers give to a register and to a pair.
static unsigned length_of_typedef(Dwarf_Die *die) {
    const char *name = dwarf_diename(die) ?: "";
    bool single = !strcmp(name, "HVX_Vector") || !strcmp(name, "HVX_UVector");
    bool pair = !strcmp(name, "HVX_VectorPair") || !strcmp(name, "HVX_UVectorPair");
    Dwarf_Word length = single || pair ? vector_size(die) >> pair : 0;
    return length == 64 || length == 128 ? length : 0;
}

// A variable that lies whole in an HVX register fills one or a pair, and a pair has the number of its even half.
static unsigned lengths_of_variable(Dwarf_Die *die) {
    Dwarf_Word size = vector_size(die);
    Dwarf_Attribute location;
    if (!size || !dwarf_attr(die, DW_AT_location, &location)) return 0;
    unsigned lengths = 0;
    Dwarf_Addr base, start, end;
    Dwarf_Op *steps;
    size_t count;
    for (ptrdiff_t at = 0; (at = dwarf_getlocations(&location, at, &base, &start, &end, &steps, &count)) > 0;) {
        if (count != 1 || steps->atom != DW_OP_regx || steps->number - DWARF_V0 >= 32) continue;
        bool odd = (steps->number - DWARF_V0) % 2;
        lengths |= size == 64 ? 64 : size == 256 || (size == 128 && odd) ? 128 : 0;
    }
    return lengths;
}

typedef struct Search {
    unsigned lengths;
    size_t allowance;     // of DIEs, since a damaged tree may be walked many times over
    Dwarf_Word only_size; // that all vector types of the unit have, or 0
    VolatileVectors *variables;
} Search;

static bool holds_volatile_vectors(Dwarf_Die type) {
    bool is_volatile = false;
    Dwarf_Attribute attribute;
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        int tag = dwarf_tag(&type);
        if (dwarf_hasattr(&type, DW_AT_GNU_vector)) return is_volatile;
        is_volatile |= tag == DW_TAG_volatile_type;
        if (tag != DW_TAG_volatile_type && tag != DW_TAG_typedef && tag != DW_TAG_array_type) break;
        if (!dwarf_formref_die(dwarf_attr(&type, DW_AT_type, &attribute), &type)) break;
    }
    return false;
}

// Of a variable that does not move, or 0.
static uint32_t fixed_address(Dwarf_Die *die) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    Dwarf_Addr address;
    size_t count;
    if (!dwarf_attr(die, DW_AT_location, &location) || dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return 0;
    if (steps->atom == DW_OP_addr) return steps->number;
    bool found = steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
                 dwarf_formaddr(&indexed, &address) == 0;
    return found ? address : 0;
}

// In a unit with vectors of several sizes, a cast may reach a variable through another type.
static void list_if_volatile(Search *search, Dwarf_Die *die) {
    VolatileVectors *variables = search->variables;
    if ((search->only_size != 64 && search->only_size != 128) || variables->count == MAX_VOLATILE_VECTORS) return;
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word size;
    if (!dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), &type) || !holds_volatile_vectors(type)) return;
    uint32_t address = fixed_address(die);
    if (address && dwarf_aggregate_size(&type, &size) == 0)
        variables->list[variables->count++] = (struct VolatileVector){address, size, search->only_size};
}

static void search_children(Search *search, Dwarf_Die *parent, unsigned depth) {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && search->allowance; end = dwarf_siblingof(&die, &die)) {
        search->allowance--;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable) list_if_volatile(search, &die);
        if (tag == DW_TAG_typedef)
            search->lengths |= length_of_typedef(&die);
        else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            search->lengths |= lengths_of_variable(&die);
        else if (depth < MAX_DEPTH)
            search_children(search, &die, depth + 1);
    }
}

// False if the unit has none, and so is not worth a full walk.
static bool survey_vector_types(Search *search, Dwarf_Die *unit) {
    bool found = false;
    Dwarf_Die die;
    for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
        Dwarf_Word size;
        if (!dwarf_hasattr(&die, DW_AT_GNU_vector) || dwarf_aggregate_size(&die, &size) != 0) continue;
        search->only_size = !found || size == search->only_size ? size : 0;
        found = true;
    }
    return found;
}

static void search_units(Image *image, Dwarf *dwarf, size_t bytes, void *context) {
    Search *search = context;
    search->allowance = bytes;
    Dwarf_Die die;
    errno = 0;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        Dwarf_Attribute attribute;
        const char *producer = dwarf_formstring(dwarf_attr(&die, DW_AT_producer, &attribute)) ?: "";
        search->lengths |= length_in_command(producer, strchr(producer, '\0'));
        if (survey_vector_types(search, &die)) search_children(search, &die, 0);
    }
    image_note_error(image);
}

unsigned lengths_in_debug_info(Image *image, VolatileVectors *variables) {
    Search search = {.variables = variables};
    image_read_dwarf(image, search_units, &search);
    return search.lengths;
}
