#include "debugger/gdb/target.h"

#include "decode/registers.h"

#include <string.h>

enum { FIRST_VECTOR = REG_P3 + 1, FIRST_SYSTEM = FIRST_VECTOR + REG_VTMP - REG_V0, SHOWN_SYSTEM_REGISTERS = 32 };

// A standalone program may lengthen its vectors at any time.
Target target_of(const Cpu *cpu) {
    return (Target){cpu->system ? MAX_VECTOR_BYTES : cpu->vector_bytes,
                    FIRST_SYSTEM + (cpu->system ? SHOWN_SYSTEM_REGISTERS : 0)};
}

static unsigned register_of(unsigned number) {
    return number < FIRST_VECTOR   ? number
           : number < FIRST_SYSTEM ? REG_V0 + number - FIRST_VECTOR
                                   : REG_SYSTEM + number - FIRST_SYSTEM;
}

unsigned target_register_bytes(const Target *target, unsigned number) {
    unsigned reg = register_of(number);
    return is_mask_register(reg) ? target->vector_bytes / 8 : is_vector_register(reg) ? target->vector_bytes : 4;
}

static unsigned dwarf_number(unsigned reg) {
    return reg_is_general(reg)     ? reg
           : reg_is_predicate(reg) ? DWARF_P0 + reg - REG_P0
           : reg_is_control(reg)   ? DWARF_C0 + reg - REG_C0
                                   : DWARF_V0 + reg - REG_V0;
}

static void describe_register(const Target *target, unsigned number, FILE *out) {
    static const char *const aliases[] = {"sp", "fp", "lr"}, *const roles[] = {"sp", "fp", "ra"};
    unsigned reg = register_of(number);
    RegisterName name = reg >= REG_SYSTEM ? system_register_name(reg - REG_SYSTEM) : register_name(reg);
    fprintf(out, "<reg name=\"%s\" regnum=\"%u\" bitsize=\"%u\"", reg == REG_P3_0 ? "p3_0" : name.text, number,
            8 * target_register_bytes(target, number));
    if (reg < REG_SYSTEM) fprintf(out, " dwarf_regnum=\"%1$u\" ehframe_regnum=\"%1$u\"", dwarf_number(reg));
    if (reg < 10) fprintf(out, " altname=\"r%02u\"", reg);
    if (reg < 6) fprintf(out, " generic=\"arg%u\"", reg + 1);
    if (reg >= REG_SP && reg <= REG_LR)
        fprintf(out, " altname=\"%s\" generic=\"%s\"", aliases[reg - REG_SP], roles[reg - REG_SP]);
    if (reg == REG_PC) fputs(" generic=\"pc\"", out);
    if (is_vector_register(reg))
        fprintf(out, " group=\"vector\" encoding=\"vector\" format=\"vector-uint%d\"/>\n",
                is_mask_register(reg) ? 8 : 32);
    else
        fprintf(out, " group=\"%s\"/>\n", reg < REG_SYSTEM ? "general" : "system");
}

void target_describe(const Target *target, FILE *out) {
    fputs("<?xml version=\"1.0\"?>\n<target version=\"1.0\">\n<architecture>hexagon</architecture>\n", out);
    for (unsigned number = 0; number < target->count; number++) {
        if (number == 0 || number == FIRST_VECTOR || number == FIRST_SYSTEM)
            fprintf(out, "%s<feature name=\"org.gnu.gdb.hexagon.%s\">\n", number ? "</feature>\n" : "",
                    number == 0              ? "core"
                    : number == FIRST_VECTOR ? "hvx"
                                             : "sys");
        describe_register(target, number, out);
    }
    fputs("</feature>\n</target>\n", out);
}

void target_read(const Target *target, const Cpu *cpu, unsigned number, uint8_t *bytes) {
    uint8_t held[MAX_VECTOR_BYTES] = {0};
    unsigned reg = register_of(number), size = target_register_bytes(target, number);
    location_read(cpu, register_location(cpu, reg), held);
    memcpy(bytes, held, size);
    if (!is_mask_register(reg)) return;
    memset(bytes, 0, size);
    for (unsigned i = 0; i < 8 * size; i++) bytes[i / 8] |= (held[i] & 1) << i % 8;
}

Location target_prepare_write(const Cpu *cpu, unsigned number, uint8_t *bytes) {
    unsigned reg = register_of(number);
    for (unsigned i = MAX_VECTOR_BYTES; is_mask_register(reg) && i-- > 0;) bytes[i] = bytes[i / 8] >> i % 8 & 1;
    return register_location(cpu, reg);
}
