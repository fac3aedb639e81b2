#include "debugger/gdb/target.h"

#include "decode/registers.h"

#include <string.h>

enum { FIRST_VECTOR = REG_P3 + 1, FIRST_SYSTEM = FIRST_VECTOR + REG_Z0 - REG_V0, SHOWN_SYSTEM_REGISTERS = 32 };

// A debugger knows none of these formats but the first, so each vector has a view for each: v0_sf, v0_hf and so on.
static const char *const view_formats[] = {"sf", "hf", "bf", "qf32", "qf16"};
enum { VIEW_FORMATS = sizeof view_formats / sizeof *view_formats, VIEWS = VIEW_FORMATS * (REG_Q0 - REG_V0) };

typedef struct View {
    unsigned reg;
    const FloatLanes *format;
    unsigned lane_count;
} View;

static View view_of(const Target *target, unsigned number) {
    unsigned index = number - target->count;
    const char *name = view_formats[index % VIEW_FORMATS];
    const FloatLanes *format = float_lanes_named(name, strlen(name));
    return (View){REG_V0 + index / VIEW_FORMATS, format, target->vector_bytes / format->bytes};
}

// A standalone program may lengthen its vectors at any time.
Target target_of(const Cpu *cpu) {
    return (Target){cpu->system ? MAX_VECTOR_BYTES : cpu->vector_bytes,
                    FIRST_SYSTEM + (cpu->system ? SHOWN_SYSTEM_REGISTERS : 0), cpu->arch >= ARCH_V68 ? VIEWS : 0};
}

static unsigned register_of(unsigned number) {
    return number < FIRST_VECTOR   ? number
           : number < FIRST_SYSTEM ? REG_V0 + number - FIRST_VECTOR
                                   : REG_SYSTEM + number - FIRST_SYSTEM;
}

unsigned target_register_bytes(const Target *target, unsigned number) {
    if (number >= target->count) return view_of(target, number).lane_count * sizeof(float);
    unsigned reg = register_of(number);
    return reg_is_mask(reg) ? target->vector_bytes / 8 : is_vector_register(reg) ? target->vector_bytes : 4;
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
        fprintf(out, " group=\"vector\" encoding=\"vector\" format=\"vector-uint%d\"/>\n", reg_is_mask(reg) ? 8 : 32);
    else
        fprintf(out, " group=\"%s\"/>\n", reg < REG_SYSTEM ? "general" : "system");
}

static void describe_view(const Target *target, unsigned number, FILE *out) {
    View view = view_of(target, number);
    fprintf(out, "<reg name=\"%s_%s\" regnum=\"%u\" bitsize=\"%u\"", register_name(view.reg).text, view.format->name,
            number, 8 * target_register_bytes(target, number));
    fputs(" save-restore=\"no\" group=\"lanes\" encoding=\"vector\" format=\"vector-float32\"/>\n", out);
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
    if (target->view_count) fputs("</feature>\n<feature name=\"hexsim.lanes\">\n", out);
    for (unsigned i = 0; i < target->view_count; i++) describe_view(target, target->count + i, out);
    fputs("</feature>\n</target>\n", out);
}

static void read_view(const Cpu *cpu, View view, uint8_t *bytes) {
    for (unsigned lane = 0; lane < view.lane_count; lane++) {
        bool exists = lane * view.format->bytes < cpu->vector_bytes;
        float value = exists ? (float)cpu_float_lane(cpu, view.reg, view.format, lane) : 0;
        memcpy(bytes + lane * sizeof value, &value, sizeof value);
    }
}

void target_read(const Target *target, const Cpu *cpu, unsigned number, uint8_t *bytes) {
    if (number >= target->count) {
        read_view(cpu, view_of(target, number), bytes);
        return;
    }
    uint8_t held[MAX_VECTOR_BYTES] = {0};
    unsigned reg = register_of(number), size = target_register_bytes(target, number);
    location_read(cpu, register_location(cpu, reg), held);
    memcpy(bytes, held, size);
    if (!reg_is_mask(reg)) return;
    memset(bytes, 0, size);
    for (unsigned i = 0; i < 8 * size; i++) bytes[i / 8] |= (held[i] & 1) << i % 8;
}

Location target_prepare_write(const Cpu *cpu, unsigned number, uint8_t *bytes) {
    unsigned reg = register_of(number);
    for (unsigned i = MAX_VECTOR_BYTES; reg_is_mask(reg) && i-- > 0;) bytes[i] = bytes[i / 8] >> i % 8 & 1;
    return register_location(cpu, reg);
}
