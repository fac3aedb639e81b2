// C++ names as people read and type them.
#pragma once

#include <stddef.h>

typedef struct Demangled {
    char text[4096];
} Demangled;

// What c++filt would print, in `buffer`. It has "..." for what cannot be read or would not fit.
// Any other name comes back as it is.
const char *demangle(const char *name, Demangled *buffer);
const char *demangle_without_parameters(const char *name, Demangled *buffer); // "dsp::Fir::run"

// For a demangled name of more than `most` bytes: "std::sort<...>(int*, int*)", or if need be "std::sort<...>(...)".
const char *abbreviate(const char *name, size_t most, Demangled *buffer);

typedef enum NameMatch {
    MATCH_NONE,
    MATCH_PART,  // "Fir::run" or "run": leading scopes or template arguments are left out
    MATCH_WHOLE, // "dsp::Fir::run" or "dsp::Fir::run(int)"
    MATCH_EXACT, // as the file has it
} NameMatch;

// How well what a person has typed fits a symbol's name. Spaces do not matter in a C++ name.
NameMatch name_match(const char *name, const char *typed);
