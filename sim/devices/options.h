// Which devices a standalone machine has, and where. All zeros give the core's own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { L2VIC_LINES = 1024, MAX_TIMER_FRAMES = 4 };
enum { L2VIC_OFFSET = 0x10000, TIMER_OFFSET = 0x20000, SUBSYSTEM_BYTES = 0x80000 };

#define DEFAULT_SUBSYSTEM_BASE 0xfc900000U
#define MAX_SUBSYSTEM_BASE (0U - SUBSYSTEM_BYTES)

typedef struct DeviceOptions {
    uint32_t subsystem_base;                // what the configuration table says
    uint32_t timer_base, l2vic_base;        // or 0 for their places in the subsystem
    uint16_t timer_lines[MAX_TIMER_FRAMES]; // into the L2VIC
    uint8_t timer_frames;                   // or 0 for two, on the core's lines
    bool lacks_timer, lacks_l2vic;
} DeviceOptions;

// The configuration table has no room for the low 16 bits.
static inline bool is_subsystem_base(uint64_t address) {
    return address && address % 0x10000 == 0 && address <= MAX_SUBSYSTEM_BASE;
}
