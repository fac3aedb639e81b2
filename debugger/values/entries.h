// Finding the way in DWARF's tree of entries: units, the blocks around an address, and C++'s qualified names.
#pragma once

#include "sim/core/state.h"

#include <elfutils/libdw.h>

enum { MAX_ENTRY_NESTING = 16 }; // of types and namespaces, in case the file is damaged

#define FOR_EACH_CHILD(child, parent)                                                     \
    for (Dwarf_Die child, *more = dwarf_child(parent, &child) == 0 ? &child : NULL; more; \
         more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)

// These give false both if the attribute is absent and if it is of another kind.
bool attribute_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number);
bool attribute_entry(Dwarf_Die *die, unsigned name, Dwarf_Die *target);

enum { MAX_BLOCKS = 128 };

// The blocks and functions around an address, outermost first, after their unit.
typedef struct Blocks {
    Image *image;
    Dwarf_Addr pc;     // without the image's bias
    Dwarf_Off reached; // The search only goes forwards, however a damaged file links its entries.
    bool unread;       // the unit's entries are in a .dwo file, which could not be read
    unsigned count;
    Dwarf_Die dies[MAX_BLOCKS];
} Blocks;

Blocks blocks_around(const Machine *machine, uint32_t address);

// The index of the innermost function among the blocks. It is 1 unless that function is inlined.
unsigned function_index(Blocks *blocks);

// How many inlined calls lie within that block.
unsigned inlined_after(Blocks *blocks, unsigned index);

// A tag that stands for those of all named types.
enum { ANY_TYPE = -1 };

bool is_definition_of(Dwarf_Die *die, int tag, const char *name);

// Visits the definitions with this tag and name that lie outside all functions, or all the inlined copies of a
// function. False if some unit could not be read.
typedef void EntryVisitor(void *context, Dwarf_Die *die);
bool visit_definitions(const Machine *machine, Image *image, int tag, const char *name, EntryVisitor *visit,
                       void *context);

// The namespaces and classes around an entry's declaration, as in "dsp::Fir::".
typedef struct Qualifier {
    char text[1024];
} Qualifier;

Qualifier qualifier_of(Dwarf_Die *die);

// What follows the last "::" that is not within a template's arguments.
const char *unqualified(const char *name);

// The length of what must come before the name for it to have that qualifier, or -1 if nothing would do.
int omitted_length(const Qualifier *qualifier, const char *name);
