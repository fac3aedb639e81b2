#include "loader/functions.h"

#include "loader/sections.h"
#include "loader/symbols.h"
#include "base/array.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

enum { MAX_NESTING = 200 };

typedef struct Walk {
    Image *image;
    Functions *functions;
    Dwarf_Die unit;
    Dwarf_Off reached;   // The walk only goes forwards, however a damaged file links its entries.
    ptrdiff_t allowance; // Each range takes a byte of the file, unless damaged entries share their lists.
} Walk;

const char *linkage_name(Dwarf_Die *entry) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute)
                                ?: dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute)
                                ?: dwarf_attr_integrate(entry, DW_AT_name, &attribute));
}

static uint32_t size_of(Dwarf_Die *entry, Dwarf_Addr start) {
    Dwarf_Addr end;
    return dwarf_highpc(entry, &end) == 0 ? end - start : 0;
}

// Only the symbols know what truly lies at address 0. The assembler leaves out a label's first underscore.
static bool is_at_zero(Image *image, Dwarf_Die *entry) {
    size_t count;
    const Symbol *symbols = symbols_all(image, &count);
    const char *name = linkage_name(entry) ?: "";
    bool is_label = dwarf_tag(entry) == DW_TAG_label;
    for (const Symbol *symbol = symbols; count && symbol < symbols + count && symbol->address <= image->bias;
         symbol++) {
        if (symbol->address != image->bias || !symbol->section) continue;
        if (is_label ? !strcmp(symbol->name + (*symbol->name == '_'), name)
                     : symbol->size == size_of(entry, 0) && !strcmp(symbol->name, name))
            return true;
    }
    return false;
}

bool is_dropped_function(Image *image, Dwarf_Die *entry) {
    Dwarf_Addr start;
    int tag = dwarf_tag(entry);
    return (tag == DW_TAG_subprogram || tag == DW_TAG_label) && dwarf_lowpc(entry, &start) == 0 &&
           is_tombstone(start) && (start || !is_at_zero(image, entry));
}

// Not dwarf_decl_file, which takes DWARF 5's file 0 for none.
static SourceLine place_of(Dwarf_Die *entry, unsigned file_attribute, unsigned line_attribute) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, line_attribute, &attribute), &line) ||
        dwarf_formudata(dwarf_attr_integrate(entry, file_attribute, &attribute), &file) ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL))
        return (SourceLine){0};
    const char *path = dwarf_filesrc(files, file, NULL, NULL);
    return (SourceLine){.number = path ? line : 0,
                        .file = path,
                        .directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute))};
}

SourceLine inlined_call_line(Dwarf_Die *copy) { return place_of(copy, DW_AT_call_file, DW_AT_call_line); }

static bool add(Walk *walk, SourceFunction function, Dwarf_Addr address) {
    Functions *functions = walk->functions;
    function.start.address = address + walk->image->bias;
    if (!ARRAY_RESERVE(functions->list, functions->count + 1, &functions->room)) return false;
    functions->list[functions->count++] = function;
    return true;
}

static SourceFunction describe(Walk *walk, Dwarf_Die *entry, FunctionKind kind, bool dropped) {
    return (SourceFunction){
        .start = place_of(entry, DW_AT_decl_file, DW_AT_decl_line),
        .name = linkage_name(entry) ?: "???",
        .unit = dwarf_dieoffset(&walk->unit),
        .kind = kind,
        .external = dwarf_hasattr_integrate(entry, DW_AT_external),
        .dropped = dropped,
    };
}

static bool add_inlined(Walk *walk, Dwarf_Die *entry, size_t whole) {
    SourceFunction *outer = &walk->functions->list[whole];
    if (!outer->start.number) { // With line tables alone, the place of a call is all that names the caller's file.
        uint32_t address = outer->start.address;
        outer->start = inlined_call_line(entry);
        outer->start.address = address;
    }
    SourceFunction copy = describe(walk, entry, FUNCTION_INLINED, outer->dropped);
    if (copy.dropped) return add(walk, copy, 0);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0 && walk->allowance-- > 0;) {
        copy.size = end - start;
        if (!add(walk, copy, start)) return false;
        copy.kind = FUNCTION_INLINED_MORE;
    }
    return true;
}

// `whole` is the index of the function that the entries lie in, or SIZE_MAX. False if there is no memory.
static bool add_children(Walk *walk, Dwarf_Die *parent, size_t whole, unsigned nesting) {
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end && dwarf_dieoffset(&child) > walk->reached;
         end = dwarf_siblingof(&child, &child)) {
        walk->reached = dwarf_dieoffset(&child);
        int tag = dwarf_tag(&child);
        size_t around = whole;
        Dwarf_Addr start;
        if ((tag == DW_TAG_subprogram || (tag == DW_TAG_label && !nesting)) && dwarf_lowpc(&child, &start) == 0) {
            SourceFunction function = describe(walk, &child, tag == DW_TAG_label ? FUNCTION_LABEL : FUNCTION_WHOLE,
                                               is_dropped_function(walk->image, &child));
            function.size = size_of(&child, start);
            around = walk->functions->count;
            if (!add(walk, function, start)) return false;
        }
        if (tag == DW_TAG_inlined_subroutine && whole != SIZE_MAX && !add_inlined(walk, &child, whole)) return false;
        if (nesting < MAX_NESTING && !add_children(walk, &child, around, nesting + 1)) return false;
    }
    return true;
}

static void add_units(Image *image, Dwarf *dwarf, size_t bytes, void *functions) {
    Walk walk = {.image = image, .functions = functions, .allowance = (ptrdiff_t)bytes};
    errno = 0;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &walk.unit, NULL);)
        if (!add_children(&walk, &walk.unit, SIZE_MAX, 0)) break;
    image_note_error(image);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_addresses(const void *left, const void *right) {
    return ORDER((*(const SourceFunction *const *)left)->start.address,
                 (*(const SourceFunction *const *)right)->start.address);
}

static int compare_groups(const SourceFunction *a, const SourceFunction *b) {
    return ORDER(a->unit, b->unit) ?: ORDER(a->size, b->size) ?: strcmp(a->start.file, b->start.file);
}

static int compare_declarations(const void *left, const void *right) {
    const SourceFunction *a = *(const SourceFunction *const *)left, *b = *(const SourceFunction *const *)right;
    return compare_groups(a, b) ?: ORDER(a->start.number, b->start.number);
}

static bool make_indexes(Functions *functions, uint32_t bias) {
    functions->placed = (const SourceFunction **)calloc(functions->count + 1, sizeof(SourceFunction *));
    functions->at_tombstones = (const SourceFunction **)calloc(functions->count + 1, sizeof(SourceFunction *));
    if (!functions->placed || !functions->at_tombstones) return false;
    for (size_t i = 0; i < functions->count; i++) {
        const SourceFunction *function = &functions->list[i];
        if (function->kind >= FUNCTION_INLINED || !function->start.number) continue;
        if (!function->dropped) functions->placed[functions->placed_count++] = function;
        if (is_tombstone(function->start.address - bias))
            functions->at_tombstones[functions->tombstone_count++] = function;
    }
    qsort((void *)functions->placed, functions->placed_count, sizeof(SourceFunction *), compare_addresses);
    qsort((void *)functions->at_tombstones, functions->tombstone_count, sizeof(SourceFunction *), compare_declarations);
    return true;
}

void functions_read(Image *image, Functions *functions) {
    image_read_dwarf(image, add_units, functions);
    if (!make_indexes(functions, image->bias)) image->omission = OMISSION_MEMORY;
}

void functions_release(Functions *functions) {
    free(functions->list);
    free((void *)functions->placed);
    free((void *)functions->at_tombstones);
}

const SourceFunction *function_starting_at(const Functions *functions, uint32_t address) {
    const SourceFunction *key = &(SourceFunction){.start.address = address};
    if (!functions->placed_count) return NULL;
    const SourceFunction *const *found =
        (const SourceFunction *const *)bsearch((const void *)&key, (const void *)functions->placed,
                                               functions->placed_count, sizeof(SourceFunction *), compare_addresses);
    return found ? *found : NULL;
}

// The last of that unit and size that is declared at or above the row, or NULL.
static const SourceFunction *declared_above(const Functions *functions, Dwarf_Off unit, uint32_t size,
                                            const SourceLine *row) {
    const SourceFunction *key = &(SourceFunction){.start = *row, .size = size, .unit = unit};
    size_t low = 0;
    for (size_t high = row->number ? functions->tombstone_count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_declarations((const void *)&functions->at_tombstones[middle], (const void *)&key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && !compare_groups(functions->at_tombstones[low - 1], key) ? functions->at_tombstones[low - 1] : NULL;
}

// Nothing links the two once their address is gone. But the sizes agree, and some row follows the declaration closely.
const SourceFunction *sequence_owner(const Functions *functions, const Sequence *sequence) {
    const SourceFunction *best = NULL;
    unsigned least = UINT32_MAX;
    for (const SourceLine *row = sequence->rows; row < sequence->rows + sequence->count; row++) {
        const SourceFunction *function = declared_above(functions, sequence->unit, sequence_size(sequence), row);
        if (function && row->number - function->start.number < least)
            best = function, least = row->number - function->start.number;
    }
    return best ?: declared_above(functions, sequence->unit, 0, sequence->rows);
}
