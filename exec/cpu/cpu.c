#include "exec/cpu/cpu.h"

#include "exec/cpu/system.h"
#include "exec/isa/aliases.h"

#include <string.h>

enum { GP_ZERO_BITS = 0x3f };

// Only bare metal has the PMU's counters. QEMU keeps its own in their place, and has a c5.
enum { UPMUCNT0 = REG_C0 + 20, UPMUCNT4 = UPMUCNT0 + 4, UPMUCNT7 = UPMUCNT0 + 7 };
enum { QEMU_C5 = REG_C0 + 5, QEMU_PACKETS = REG_C0 + 20, QEMU_INSTRUCTIONS, QEMU_HVX_INSTRUCTIONS };

void cpu_init(Cpu *cpu, Memory *memory, Arch arch, unsigned vector_bytes) {
    memset(cpu, 0, sizeof *cpu);
    cpu->memory = memory;
    cpu->arch = arch;
    cpu->vector_bytes = vector_bytes;
    cpu->hvx_enabled = true;
}

bool cpu_is_plain(unsigned reg, Access access) {
    switch (reg) {
    case REG_SA0 ... REG_LC1:
    case REG_M0 ... REG_M1:
    case REG_UGP:
    case REG_CS0 ... REG_CS1:
    case REG_FRAMELIMIT ... REG_FRAMEKEY: return true;
    case REG_GP: return access == ACCESS_READ;
    default: return !reg_is_control(reg);
    }
}

static uint32_t counter_half(uint64_t count, unsigned reg) { return (uint32_t)(count >> (reg & 1) * 32); }

// The register holds what has to be added to this.
static uint32_t qemu_count(const Cpu *cpu, unsigned reg) {
    const Counters *counters = &cpu->counters;
    return (uint32_t)(reg == QEMU_PACKETS        ? counters->packets
                      : reg == QEMU_INSTRUCTIONS ? counters->instructions
                                                 : counters->hvx_instructions);
}

uint32_t cpu_read(const Cpu *cpu, unsigned reg) {
    const uint32_t *p = &cpu->reg[REG_P0];
    switch (reg) {
    case REG_P3_0: return join_predicates(p[3], p[2], p[1], p[0]);
    case REG_USR: return join_usr(cpu->reg[REG_USR], cpu->reg[REG_LPCFG]);
    case REG_UPCYCLELO ... REG_UPCYCLEHI:
        if (cpu->system) return system_read(cpu, cpu->hardware_thread, SREG_GPCYCLELO + reg % 2);
        return counter_half(cpu_cycles(cpu), reg);
    case REG_PKTCOUNTLO ... REG_PKTCOUNTHI: return counter_half(cpu->counters.packets, reg);
    case REG_UTIMERLO ... REG_UTIMERHI: return counter_half(cpu_timer(cpu), reg);
    case UPMUCNT0 ... UPMUCNT7:
        if (cpu->system)
            return system_read(cpu, cpu->hardware_thread,
                               (reg < UPMUCNT4 ? SREG_GPMUCNT0 : SREG_GPMUCNT4) + (reg - UPMUCNT0) % 4);
        return cpu->reg[reg] + (cpu->has_qemu_registers && reg <= QEMU_HVX_INSTRUCTIONS ? qemu_count(cpu, reg) : 0);
    default: return cpu->reg[reg];
    }
}

void cpu_write(Cpu *cpu, unsigned reg, uint32_t value) {
    switch (reg) {
    case REG_P3_0:
        for (unsigned i = 0; i < 4; i++) cpu->reg[REG_P0 + i] = predicate_of(value, i);
        break;
    case REG_USR:
        cpu->reg[REG_USR] = rest_of(value) | (cpu->arch >= ARCH_V79 ? value & USR_SATURATE_F8 : 0);
        cpu->reg[REG_LPCFG] = lpcfg_of(value);
        break;
    case REG_GP: cpu->reg[reg] = value & ~GP_ZERO_BITS; break;
    case REG_P0 ... REG_P3: cpu->reg[reg] = value & 0xff; break;
    case QEMU_PACKETS ... QEMU_HVX_INSTRUCTIONS:
        if (cpu->has_qemu_registers) cpu->reg[reg] = value - qemu_count(cpu, reg);
        break;
    case QEMU_C5:
    case QEMU_HVX_INSTRUCTIONS + 1 ... REG_UTIMERLO - 1:
        if (cpu->has_qemu_registers) cpu->reg[reg] = value;
        break;
    default:
        if (cpu_is_plain(reg, ACCESS_WRITE)) cpu->reg[reg] = value;
    }
}

double cpu_float_lane(const Cpu *cpu, unsigned reg, const FloatLanes *format, unsigned index) {
    const uint8_t *extension = has_extension(cpu->arch, reg) ? cpu->vector[extension_of(reg) - REG_V0] : NULL;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it is a vector register
    return float_lane_at(format, cpu->vector[reg - REG_V0], extension, index);
}
