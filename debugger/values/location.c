#include "debugger/values/location.h"

#include "exec/cpu/system.h"
#include "exec/memory/bus.h"
#include "exec/memory/mmu.h"
#include "decode/registers.h"

#include <string.h>

static unsigned register_bytes(const Cpu *cpu, unsigned reg) { return is_vector_register(reg) ? cpu->vector_bytes : 4; }

Location register_location(const Cpu *cpu, unsigned reg) {
    return (Location){SPACE_REGISTERS, reg, .size = register_bytes(cpu, reg)};
}

bool location_covers_register(const Cpu *cpu, Location location, unsigned reg) {
    unsigned bytes = register_bytes(cpu, location.reg);
    return location.space == SPACE_REGISTERS && reg >= location.reg + location.offset / bytes &&
           reg <= location.reg + (location.offset + location.size - 1) / bytes;
}

int register_named(const Cpu *cpu, const char *name) {
    for (int number = 0; cpu->system && number < SYSTEM_REGISTER_COUNT; number++)
        if (!strcmp(name, system_register_name(number).text)) return REG_SYSTEM + number;
    for (int number = 0; cpu->system && number <= SREG_GBADVA - SREG_G0; number++)
        if (!strcmp(name, guest_register_name(number).text)) return REG_SYSTEM + SREG_G0 + number;
    return strcmp(name, "p3_0") ? register_by_name(name) : REG_P3_0;
}

static bool registers_exist(const Cpu *cpu, Location location) {
    unsigned end = location.reg >= REG_SYSTEM + SREG_G0 ? REG_SYSTEM + SREG_GBADVA + 1
                   : location.reg >= REG_SYSTEM         ? REG_SYSTEM + SYSTEM_REGISTER_COUNT
                   : location.reg >= REG_V0             ? REG_VTMP
                                                        : REG_SCALAR_END;
    return (uint64_t)location.offset + location.size <=
           (uint64_t)(end - location.reg) * register_bytes(cpu, location.reg);
}

static void read_register(const Cpu *cpu, unsigned reg, uint8_t *to) {
    if (is_vector_register(reg)) {
        memcpy(to, cpu->vector[reg - REG_V0], cpu->vector_bytes);
        return;
    }
    uint32_t value = reg >= REG_SYSTEM ? system_read(cpu, cpu->hardware_thread, reg - REG_SYSTEM) : cpu_read(cpu, reg);
    memcpy(to, &value, sizeof value);
}

static void write_register(Cpu *cpu, unsigned reg, const uint8_t *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    cpu_clear_extension(cpu, reg);
    if (is_vector_register(reg))
        for (unsigned i = 0; i < cpu->vector_bytes; i++)
            cpu_vector(cpu, reg)[i] = reg_is_mask(reg) && from[i] ? 0xff : from[i];
    else if (reg >= REG_SYSTEM)
        system_write(cpu, cpu->hardware_thread, reg - REG_SYSTEM, value);
    else if (reg == REG_PC)
        cpu->reg[REG_PC] = value;
    else
        cpu_write(cpu, reg, value);
}

// How much of the location, from `done` on, lies in the same register or page.
static uint32_t next_part(Location location, uint32_t done, uint32_t unit) {
    uint32_t room = unit - (location.offset + done) % unit;
    return location.size - done < room ? location.size - done : room;
}

static void read_as_ieee(Cpu *cpu, unsigned reg, const FloatLanes *qfloats, uint8_t *to) {
    for (unsigned lane = 0; lane < cpu->vector_bytes / qfloats->bytes; lane++) {
        uint32_t bits = float_lane_bits(ieee_lanes_like(qfloats), cpu_float_lane(cpu, reg, qfloats, lane));
        memcpy(to + (size_t)lane * qfloats->bytes, &bits, qfloats->bytes);
    }
}

// The register's other lanes keep their extension bits.
static void write_from_ieee(Cpu *cpu, unsigned reg, const FloatLanes *qfloats, const uint8_t *from, unsigned first,
                            unsigned end) {
    for (unsigned lane = first / qfloats->bytes; lane * qfloats->bytes < end; lane++)
        set_extended_lane(qfloats, cpu_vector(cpu, reg), cpu_vector(cpu, extension_of(reg)), lane,
                          float_lane_at(ieee_lanes_like(qfloats), from, NULL, lane));
}

// Reads into `to`, or else writes from `from`.
static bool transfer_registers(Cpu *cpu, Location location, uint8_t *to, const uint8_t *from) {
    if (!registers_exist(cpu, location)) return false;
    uint8_t bytes[MAX_VECTOR_BYTES];
    for (uint32_t unit = register_bytes(cpu, location.reg), done = 0, part; done < location.size; done += part) {
        uint32_t at = location.offset + done;
        part = next_part(location, done, unit);
        unsigned reg = location.reg + at / unit;
        const FloatLanes *qfloats = has_extension(cpu->arch, reg) ? location.qfloats : NULL;
        if (qfloats)
            read_as_ieee(cpu, reg, qfloats, bytes);
        else
            read_register(cpu, reg, bytes);
        if (to) memcpy(to + done, bytes + at % unit, part);
        if (!from) continue;
        memcpy(bytes + at % unit, from + done, part);
        if (qfloats)
            write_from_ieee(cpu, reg, qfloats, bytes, at % unit, at % unit + part);
        else
            write_register(cpu, reg, bytes);
        if (reg < REG_SYSTEM) cpu_define(cpu, reg);
    }
    return true;
}

bool location_read(const Cpu *cpu, Location location, void *to) {
    if (location.space == SPACE_MEMORY) return mmu_peek(cpu, location.offset, to, location.size);
    return transfer_registers((Cpu *)cpu, location, to, NULL);
}

// With `from` NULL, only tells whether it could.
static bool write_memory(Cpu *cpu, Location location, const uint8_t *from) {
    for (uint32_t done = 0, part; done < location.size; done += part) {
        uint32_t physical = mmu_locate(cpu, location.offset + done);
        part = next_part(location, done, PAGE_BYTES);
        const Device *device = bus_device_at(cpu->memory, physical);
        if (device && device->peek) return false;
        if (from ? !memory_poke(cpu->memory, physical, from + done, part) : !memory_is_mapped(cpu->memory, physical))
            return false;
    }
    return true;
}

bool location_write(Cpu *cpu, Location location, const void *from) {
    if (location.space == SPACE_MEMORY) return write_memory(cpu, location, NULL) && write_memory(cpu, location, from);
    return transfer_registers(cpu, location, NULL, from);
}
