// The functions that DWARF describes: where each was declared, and where the linker put it, if anywhere.
#pragma once

#include "loader/line_program.h"

typedef enum FunctionKind {
    FUNCTION_WHOLE,
    FUNCTION_LABEL,        // in assembly
    FUNCTION_INLINED,      // the first stretch of a copy within the last whole function
    FUNCTION_INLINED_MORE, // another stretch of the same copy
} FunctionKind;

typedef struct SourceFunction {
    SourceLine start; // the address of its code, and the line of its declaration, whose number is 0 if none is given
    uint32_t size;
    const char *name; // as a symbol would have it
    Dwarf_Off unit;
    FunctionKind kind;
    bool external, dropped;
} SourceFunction;

// Starts as zeros.
typedef struct Functions {
    SourceFunction *list; // in the order of the file
    size_t count, room;
    // Those that are not inlined.
    const SourceFunction **placed; // by address, without the dropped ones
    size_t placed_count;
    const SourceFunction **at_tombstones; // for sequence_owner
    size_t tombstone_count;
} Functions;

// A lack of memory is noted as the image's omission.
void functions_read(Image *image, Functions *functions);
void functions_release(Functions *functions);

const SourceFunction *function_starting_at(const Functions *functions, uint32_t address); // or NULL

// The function that a sequence at a tombstone is the whole of, or the label that starts it. NULL if there is none.
const SourceFunction *sequence_owner(const Functions *functions, const Sequence *sequence);

const char *linkage_name(Dwarf_Die *entry); // a function's, as a symbol would have it, or NULL

// Where the call stands that the entry is an inlined copy of. The number is 0 if that is not known.
SourceLine inlined_call_line(Dwarf_Die *copy);

// Whether the entry is that of a function which the linker has dropped, though it may claim address 0.
bool is_dropped_function(Image *image, Dwarf_Die *entry);
