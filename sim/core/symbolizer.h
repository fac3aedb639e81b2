// Addresses in a person's terms. All that is unknown is left out.
#pragma once

#include "sim/core/state.h"
#include "loader/source_line.h"
#include "loader/symbols.h"
#include "decode/disassemble.h"

typedef struct Place {
    char text[512];
} Place;

const Symbol *machine_symbol_at(const Machine *machine, uint32_t address); // or NULL

Place place_symbol(const Machine *machine, uint32_t address); // "fir+0x28", or "" if there is none
Place place_value(const Machine *machine, uint32_t address);  // "0x00041002 <samples+2>"
Place place_code(const Machine *machine, uint32_t address);   // "0x000204a8 <fir+0x28> at fir.c:14"
Place place_caller(const Machine *machine, uint32_t address); // "main at main.c:31", "main+0x14" or "0x000204a8"
Place place_line(const Machine *machine, uint32_t address);   // "fir.c:14", "fir+0x28" or "0x000204a8"

// That of the code there, or else the last one before it in its function; or NULL.
const SourceLine *machine_line_near(const Machine *machine, uint32_t address);

TargetNamer place_namer(const Machine *machine); // for disassembly with place_symbol
