#include "sim/observers/trace.h"

#include "sim/timing/reasons.h"
#include "sim/core/handler_entry.h"
#include "decode/float_lanes.h"

#include <inttypes.h>
#include <string.h>

#define INDENT "    "

// One number, or a vector's words from the lowest on. A byte that is not enabled shows as dots.
static void print_value(const uint8_t *bytes, const uint8_t *enabled, unsigned size, FILE *out) {
    static const char digits[] = "0123456789abcdef";
    char text[3 * MAX_VECTOR_BYTES], *end = stpcpy(text, " =");
    unsigned group = size <= sizeof(uint64_t) ? size : sizeof(uint32_t);
    for (unsigned start = 0; start < size; start += group) {
        end = stpcpy(end, group == size ? " 0x" : " ");
        for (unsigned at = start + group; at-- > start;)
            end = mempcpy(end,
                          enabled && !enabled[at] ? ".." : (char[]){digits[bytes[at] >> 4], digits[bytes[at] & 15]}, 2);
    }
    *end++ = '\n';
    fwrite(text, 1, end - text, out);
}

static void print_register(const Cpu *cpu, unsigned reg, FILE *out) {
    fprintf(out, INDENT "%s", register_name(reg).text);
    if (reg_is_vector(reg))
        print_value(cpu->vector[reg - REG_V0], NULL, cpu->vector_bytes, out);
    else
        print_value((const uint8_t *)&(uint32_t){cpu_read(cpu, reg)}, NULL, reg_is_predicate(reg) ? 1 : 4, out);
}

// The format that the packet's syntax gives its result in this vector register, if that is a floating-point one.
static const FloatLanes *float_lanes_of(const Packet *packet, unsigned reg) {
    FOR_EACH_INSN(insn, packet) {
        const char *syntax = isa_syntax(insn_opcode(insn));
        if (strncmp(syntax, "%0.", 3) != 0 || !memchr(insn->reg, (int)reg, 1 + insn->row->operands[0].pair)) continue;
        return float_lanes_named(syntax + 3, strcspn(syntax + 3, " "));
    }
    return NULL;
}

static void print_float_lanes(const Cpu *cpu, unsigned reg, const FloatLanes *format, FILE *out) {
    fprintf(out, INDENT "%s.%s =", register_name(reg).text, format->name);
    for (unsigned lane = 0; lane < cpu->vector_bytes / format->bytes; lane++)
        fprintf(out, " %.*g", format->digits, cpu_float_lane(cpu, reg, format, lane));
    fputc('\n', out);
}

static void print_timing(const Machine *machine, const PacketTiming *timing, FILE *out) {
    fprintf(out, INDENT "cycle %" PRIu64 "\n", machine_thread(machine)->cpu.cycles);
    FOR_EACH_STALL(stall) {
        if (!timing->costs.of[stall]) continue;
        fprintf(out, INDENT "stall %" PRIu64 " %s", timing->costs.of[stall], cost_names[stall].key);
        if (is_wait_for_result(stall)) fprintf(out, " %s", describe_wait(machine, timing->wait).text);
        fputc('\n', out);
    }
}

void trace_packet(const Machine *machine, uint64_t number, const PacketRecord *record, FILE *out) {
    const Thread *thread = machine_thread(machine);
    const Packet *packet = &record->packet;
    const TargetNamer namer = place_namer(machine);
    fprintf(out, "%" PRIu64 " t%u %s %s\n", number, thread->number, place_value(machine, packet->address).text,
            disassemble_packet(packet, &namer).text);
    if (record->timing) print_timing(machine, record->timing, out);
    const HandlerEntry *entry = handler_entry(thread, &record->before);
    if (entry) {
        fputs(INDENT, out);
        describe_handler_entry(machine, entry, out);
    }
    for (unsigned i = 0; i < packet->insn_count; i++)
        if (record->cancelled >> i & 1 && !packet->insns[i].hidden)
            fprintf(out, INDENT "cancelled %s\n", disassemble_insn(&packet->insns[i], &namer).text);
    for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++) {
        fprintf(out, INDENT "%s 0x%08x", access->stores ? "store" : "load", access->address);
        print_value(access->data, access->enabled, access->size, out);
    }
    for (unsigned i = 0; i < record->written_count; i++) {
        unsigned reg = record->written[i];
        const FloatLanes *format = reg_is_vector(reg) ? float_lanes_of(packet, reg) : NULL;
        print_register(&thread->cpu, reg, out);
        if (format) print_float_lanes(&thread->cpu, reg, format, out);
    }
}
