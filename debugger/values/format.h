// Values as text.
#pragma once

#include "debugger/values/value.h"
#include "sim/core/state.h"

#define FORMAT_LETTERS "xduotcfas"

typedef struct Style {
    const Machine *machine;
    const Cpu *cpu;
    FILE *out;
    char format; // one of FORMAT_LETTERS, or 0 for what suits the type
    bool colour;
    const uint8_t *missing; // or NULL: the bits of print_value's bytes that are not known
} Style;

typedef enum Colour { COLOUR_PLAIN, COLOUR_CHANGED, COLOUR_PLACE, COLOUR_FAINT } Colour;

// The escape sequence, or "" for a style without colour.
const char *paint(const Style *style, Colour colour);

// The value has these bytes. Lanes and members that differ from `before`, unless that is NULL, are marked.
void print_value(const Style *style, const Value *value, const uint8_t *bytes, const uint8_t *before);

// "old -> new" and a newline; for an array, each row of lanes that has changed, old above new. The first line has
// already got to column `indent`.
void print_change(const Style *style, const char *name, const Value *value, const uint8_t *before, const uint8_t *after,
                  int indent);

// In quotes, up to its NUL or a limit. Gives the number of bytes used.
uint32_t print_string(const Style *style, uint32_t address);
