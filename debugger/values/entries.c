#include "debugger/values/entries.h"

#include "loader/debug_info.h"
#include "loader/functions.h"
#include "loader/lines.h"
#include "base/allocate.h"

#include <dwarf.h>

bool attribute_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

bool attribute_entry(Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static Dwarf *dwarf_of(Image *image) {
    if (!image) return NULL;
    lines_all(image, &(size_t){0}); // which opens every unit with the loader's care
    if (image->omission == OMISSION_MEMORY) out_of_memory();
    Dwarf *dwarf = image_dwarf(image);
    if (dwarf) dwarf_new_oom_handler(dwarf, out_of_memory);
    return dwarf;
}

// Under -gsplit-dwarf, the entries are in a file that the program names. A sandboxed one is not trusted with that.
static bool follow_split(const Machine *machine, Dwarf_Die *unit) {
    Dwarf_Die split;
    if (!dwarf_hasattr(unit, DW_AT_dwo_name) && !dwarf_hasattr(unit, DW_AT_GNU_dwo_name)) return true;
    if (host_is_sandboxed(machine->host) || dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 ||
        !split.addr)
        return false;
    dwarf_new_oom_handler(dwarf_cu_getdwarf(split.cu), out_of_memory);
    *unit = split;
    return true;
}

static bool descend(Blocks *blocks, Dwarf_Die *parent, unsigned nesting) {
    FOR_EACH_CHILD(child, parent) {
        if (dwarf_dieoffset(&child) <= blocks->reached) return false;
        blocks->reached = dwarf_dieoffset(&child);
        if (dwarf_tag(&child) == DW_TAG_namespace && nesting < MAX_ENTRY_NESTING &&
            descend(blocks, &child, nesting + 1))
            return true;
        if (dwarf_haspc(&child, blocks->pc) != 1 || is_dropped_function(blocks->image, &child)) continue;
        blocks->dies[blocks->count++] = child;
        return true;
    }
    return false;
}

Blocks blocks_around(const Machine *machine, uint32_t address) {
    Image *image = machine_image_at(machine, address);
    Blocks blocks = {.image = image, .pc = image ? address - image->bias : 0};
    Dwarf *dwarf = dwarf_of(image);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && blocks.count < 2 && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        Dwarf_Addr base, start, end;
        bool holds = dwarf_haspc(&die, blocks.pc) == 1;
        if (!holds && dwarf_ranges(&die, 0, &base, &start, &end) > 0) continue; // strict DWARF 2 may give none
        Blocks inside = {.image = image, .pc = blocks.pc, .count = 1};
        inside.unread = holds && !follow_split(machine, &die);
        inside.dies[0] = die;
        while (inside.count < MAX_BLOCKS && descend(&inside, &inside.dies[inside.count - 1], 0)) continue;
        if (holds || inside.count > 1) blocks = inside;
    }
    return blocks;
}

unsigned function_index(Blocks *blocks) {
    unsigned index = blocks->count ? blocks->count - 1 : 0;
    while (index > 1 && dwarf_tag(&blocks->dies[index]) != DW_TAG_inlined_subroutine) index--;
    return index ?: 1;
}

unsigned inlined_after(Blocks *blocks, unsigned index) {
    unsigned count = 0;
    while (++index < blocks->count) count += dwarf_tag(&blocks->dies[index]) == DW_TAG_inlined_subroutine;
    return count;
}

static bool is_record(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// Compilers differ in the spaces that they put in a template's arguments.
static bool is_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        while (*a == ' ') a++;
        while (*b == ' ') b++;
        if (*a != *b || !*a) return *a == *b;
    }
}

bool is_definition_of(Dwarf_Die *die, int tag, const char *name) {
    int own = dwarf_tag(die);
    bool is_type = is_record(own) || own == DW_TAG_enumeration_type || own == DW_TAG_typedef || own == DW_TAG_base_type;
    return (tag == ANY_TYPE ? is_type : own == tag) && !dwarf_hasattr(die, DW_AT_declaration) &&
           is_same_name(dwarf_diename(die) ?: "", name);
}

typedef struct Search {
    int tag;
    const char *name;
    EntryVisitor *visit;
    void *context;
    Image *image;
    Dwarf_Off reached; // as in Blocks
} Search;

static bool may_hold(const Search *search, Dwarf_Die *die) {
    int tag = dwarf_tag(die);
    switch (tag == DW_TAG_namespace ? 0 : search->tag) {
    case 0: return true;
    case ANY_TYPE: return is_record(tag);
    case DW_TAG_enumerator: return is_record(tag) || tag == DW_TAG_enumeration_type;
    case DW_TAG_inlined_subroutine:
        return tag == DW_TAG_subprogram ? !is_dropped_function(search->image, die)
                                        : tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
    default: return false;
    }
}

static void search_in(Search *search, Dwarf_Die *parent, unsigned nesting) {
    FOR_EACH_CHILD(child, parent) {
        if (dwarf_dieoffset(&child) <= search->reached) return;
        search->reached = dwarf_dieoffset(&child);
        if (nesting < MAX_BLOCKS && may_hold(search, &child)) search_in(search, &child, nesting + 1);
        if (is_definition_of(&child, search->tag, search->name)) search->visit(search->context, &child);
    }
}

bool visit_definitions(const Machine *machine, Image *image, int tag, const char *name, EntryVisitor *visit,
                       void *context) {
    Dwarf *dwarf = dwarf_of(image);
    Dwarf_Die die;
    bool whole = true;
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        whole &= follow_split(machine, &die);
        search_in(&(Search){tag, name, visit, context, image, 0}, &die, 0);
    }
    return whole;
}

// Entries do not know their parents, but each one's offset lies between those of its ancestor and of the next sibling.
Qualifier qualifier_of(Dwarf_Die *die) {
    Qualifier qualifier = {""};
    Dwarf_Die declaration = *die, parent;
    attribute_entry(&declaration, DW_AT_abstract_origin, &declaration);
    attribute_entry(&declaration, DW_AT_specification, &declaration);
    if (!dwarf_diecu(&declaration, &parent, NULL, NULL)) return qualifier;
    for (unsigned nesting = 0; nesting < MAX_ENTRY_NESTING; nesting++) {
        Dwarf_Die inner = declaration;
        FOR_EACH_CHILD(child, &parent) {
            if (dwarf_dieoffset(&child) > dwarf_dieoffset(&declaration)) break;
            inner = child;
        }
        if (inner.addr == declaration.addr) break;
        parent = inner;
        size_t length = strlen(qualifier.text);
        attribute_entry(&inner, DW_AT_signature, &inner);
        if (dwarf_diename(&inner) && !dwarf_hasattr(&inner, DW_AT_export_symbols))
            snprintf(qualifier.text + length, sizeof qualifier.text - length, "%s::", dwarf_diename(&inner));
    }
    return qualifier;
}

const char *unqualified(const char *name) {
    int depth = 0;
    for (const char *next = name; *next; next++) {
        depth += (*next == '<') - (*next == '>');
        if (!depth && !strncmp(next, "::", 2)) name = next + 2;
    }
    return name;
}

int omitted_length(const Qualifier *qualifier, const char *name) {
    bool is_absolute = !strncmp(name, "::", 2);
    if (is_absolute) name += 2;
    int given = (int)(unqualified(name) - name), omitted = (int)strlen(qualifier->text) - given;
    if (omitted < 0 || strncmp(qualifier->text + omitted, name, given) != 0) return -1;
    return !omitted || (!is_absolute && qualifier->text[omitted - 1] == ':') ? omitted : -1;
}
