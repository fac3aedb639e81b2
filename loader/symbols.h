// The names of an image's functions, variables and labels. A missing or damaged table counts as empty.
#pragma once

#include "loader/image.h"

typedef enum SymbolKind { SYMBOL_LABEL, SYMBOL_VARIABLE, SYMBOL_FUNCTION } SymbolKind;

typedef struct Symbol {
    uint32_t address;
    uint32_t size; // 0 if the file gives none
    const char *name;
    unsigned section; // as in Section.index, or 0 if it lies in none
    SymbolKind kind;
    bool global;
    int owner, label; // private: see link_symbols
} Symbol;

// All of them by address. Of several at one address, the best name comes last.
const Symbol *symbols_all(Image *image, size_t *count);

// The symbol that covers the address, or NULL. One without a size reaches to the next, within its section.
const Symbol *symbol_at(Image *image, uint32_t address);

// NULL if there is none. A global symbol wins over a local one.
const Symbol *symbol_named(Image *image, const char *name);

void symbols_release(Image *image); // for image_close
