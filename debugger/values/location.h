// Bytes of a thread's registers or memory, which the debugger can read, write and watch alike.
#pragma once

#include "exec/cpu/cpu.h"
#include "decode/float_lanes.h"

// A standalone thread's system registers follow the REG_ numbers.
enum { REG_SYSTEM = 256, SYSTEM_REGISTER_COUNT = 64 };

// Where the compiler's numbers for each file of registers start.
enum { DWARF_PAIRS = 32, DWARF_P0 = 63, DWARF_C0 = 67, DWARF_V0 = 99 };

typedef enum Space { SPACE_NONE, SPACE_MEMORY, SPACE_REGISTERS } Space;

typedef struct Location {
    Space space;
    unsigned reg;    // the first one; a pair goes on into the next
    uint32_t offset; // from the start of that register, or the virtual address
    uint32_t size;
    const FloatLanes *qfloats; // if not NULL, the vectors hold these, and are read and written in the IEEE format
} Location;

static inline const FloatLanes *ieee_lanes_like(const FloatLanes *qfloats) {
    return float_lanes_named(qfloats->bytes == 4 ? "sf" : "hf", 2);
}

static inline Location memory_location(uint32_t address, uint32_t size) {
    return (Location){SPACE_MEMORY, .offset = address, .size = size};
}

static inline bool reg_is_preserved(unsigned reg) { return reg >= 16 && reg <= 27; } // by a function that is called
static inline bool is_vector_register(unsigned reg) { return reg >= REG_V0 && reg < REG_SYSTEM; }

Location register_location(const Cpu *cpu, unsigned reg);
bool location_covers_register(const Cpu *cpu, Location location, unsigned reg);

// As register_by_name, with the system registers if the thread has them.
int register_named(const Cpu *cpu, const char *name);

// False if some of it is not mapped, or lies past the end of the registers; a write has then changed nothing.
bool location_read(const Cpu *cpu, Location location, void *to);
bool location_write(Cpu *cpu, Location location, const void *from);
