#include "sim/observers/trace.h"

#include "sim/core/symbolizer.h"

#include <inttypes.h>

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

void trace_packet(const Machine *machine, uint64_t number, const PacketRecord *record, FILE *out) {
    const Thread *thread = machine_thread(machine);
    const Packet *packet = &record->packet;
    const TargetNamer namer = place_namer(machine);
    fprintf(out, "%" PRIu64 " t%u %s %s\n", number, thread->number, place_value(machine, packet->address).text,
            disassemble_packet(packet, &namer).text);
    for (unsigned i = 0; i < packet->insn_count; i++)
        if (record->cancelled >> i & 1 && !packet->insns[i].hidden)
            fprintf(out, INDENT "cancelled %s\n", disassemble_insn(&packet->insns[i], &namer).text);
    for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++) {
        fprintf(out, INDENT "%s 0x%08x", access->stores ? "store" : "load", access->address);
        print_value(access->data, access->enabled, access->size, out);
    }
    for (unsigned i = 0; i < record->written_count; i++) print_register(&thread->cpu, record->written[i], out);
}
