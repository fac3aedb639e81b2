// From what a person calls a place in the code to its addresses.
#pragma once

#include "debugger/values/scope.h"

enum { MAX_CODE_PLACES = 1024 };

// A line or a function may have been compiled several times.
typedef struct CodePlaces {
    unsigned count;
    uint32_t addresses[MAX_CODE_PLACES];
    uint8_t levels[MAX_CODE_PLACES]; // of the frame that was meant, where a function starts with a call that is inlined
} CodePlaces;

typedef enum FunctionStart { AT_ENTRY_POINTS, AFTER_PROLOGUES } FunctionStart;

// FUNCTION, LINE, FILE:LINE, *ADDRESS or another expression. A line without code stands for the next that has some.
// False with an error in the scope.
bool linespec_places(Scope *scope, const char *text, FunctionStart start, CodePlaces *places);
