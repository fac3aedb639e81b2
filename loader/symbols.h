// The names of an image's functions, variables and labels. A missing or damaged table counts as empty.
#pragma once

#include "loader/image.h"

typedef enum SymbolKind { SYMBOL_LABEL, SYMBOL_VARIABLE, SYMBOL_FUNCTION } SymbolKind;

typedef struct Symbol {
    uint32_t address;
    uint32_t size;    // 0 if the file gives none
    const char *name; // as the file has it
    unsigned section; // as in Section.index, or 0 if it lies in none
    SymbolKind kind;
    bool global;
    int owner, label; // private: see link_symbols
    char *demangled;  // private: see symbol_readable_name
} Symbol;

// All of them by address. Of several at one address, the best name comes last.
const Symbol *symbols_all(Image *image, size_t *count);

// The symbol that covers the address, or NULL. One without a size reaches to the next, within its section.
const Symbol *symbol_at(Image *image, uint32_t address);

// By the name that the file has. NULL if there is none. A global symbol wins over a local one.
const Symbol *symbol_named(Image *image, const char *name);

// The same for a name that a person gave, which may be a C++ one: the best by name_match of loader/demangle.h.
// If a symbol elsewhere fits as well, as an overload does, that becomes *rival, which is otherwise NULL.
const Symbol *symbol_meant(Image *image, const char *typed, const Symbol **rival);

// The name to show: "dsp::Fir::run(int)" for _ZN3dsp3Fir3runEi. It lasts as long as the image.
const char *symbol_readable_name(const Symbol *symbol);

void symbols_release(Image *image); // for image_close
