#include "decode/disassemble.h"

#include <stdarg.h>
#include <stdio.h>

enum { TARGET_NAME_BYTES = 80, LARGEST_DECIMAL = 4096 };

// Text that is cut short rather than overflow.
typedef struct Writer {
    char *text;
    size_t size, length;
} Writer;

typedef struct Style {
    const TargetNamer *namer;
    bool all_hexadecimal;
} Style;

__attribute__((format(printf, 2, 3))) static void put(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    writer->length +=
        (size_t)vsnprintf(writer->text + writer->length, writer->size - writer->length, format, arguments);
    va_end(arguments);
    if (writer->length >= writer->size) writer->length = writer->size - 1;
}

static void put_register(Writer *writer, const Operand *operand, const uint8_t *reg) {
    if (!operand->pair) {
        put(writer, "%s", register_name(reg[0]).text);
        return;
    }
    const char *file = operand->base == REG_V0 ? "v" : operand->base == REG_C0 ? "c" : "r";
    int last = operand_is_quad(operand) ? reg[0] + 3 : reg[1];
    put(writer, "%s%d:%d", file, last - operand->base, reg[0] - operand->base);
}

static void put_privileged_register(Writer *writer, const Operand *operand, uint32_t number) {
    bool guest = operand->kind == OPERAND_GUEST;
    if (operand->pair)
        put(writer, "%c%u:%u", guest ? 'g' : 's', number | 1, number & ~1u);
    else
        put(writer, "%s", (guest ? guest_register_name(number) : system_register_name(number)).text);
}

static void put_target(Writer *writer, uint32_t address, const TargetNamer *namer) {
    char name[TARGET_NAME_BYTES];
    if (namer && namer->name(namer->context, address, name, sizeof name))
        put(writer, "%s", name);
    else
        put(writer, "0x%x", address);
}

static void put_number(Writer *writer, const Insn *insn, const Operand *operand, Style style) {
    uint32_t value = insn->imm[operand->index];
    bool negative = operand->kind == OPERAND_SIGNED && (int32_t)value < 0;
    uint32_t magnitude = negative ? -value : value;
    put(writer, "%s%s", insn->extended && operand->extendable ? "##" : "#", negative ? "-" : "");
    put(writer, style.all_hexadecimal || magnitude > LARGEST_DECIMAL ? "0x%x" : "%u", magnitude);
}

static void put_operand(Writer *writer, const Insn *insn, const Operand *operand, Style style) {
    switch (operand->kind) {
    case OPERAND_UNSIGNED:
    case OPERAND_SIGNED: put_number(writer, insn, operand, style); break;
    case OPERAND_RELATIVE: put_target(writer, insn->imm[operand->index], style.namer); break;
    case OPERAND_SYSTEM:
    case OPERAND_GUEST: put_privileged_register(writer, operand, insn->imm[operand->index]); break;
    default: put_register(writer, operand, &insn->reg[operand->index]); break;
    }
}

static const char *short_frame_syntax(Opcode opcode) {
    switch (opcode) {
    case OP_L2_deallocframe: return "deallocframe";
    case OP_L4_return: return "dealloc_return";
    case OP_L4_return_t: return "if (%0) dealloc_return";
    case OP_L4_return_f: return "if (!%0) dealloc_return";
    case OP_L4_return_tnew_pt: return "if (%0.new) dealloc_return:t";
    case OP_L4_return_fnew_pt: return "if (!%0.new) dealloc_return:t";
    case OP_L4_return_tnew_pnt: return "if (%0.new) dealloc_return:nt";
    case OP_L4_return_fnew_pnt: return "if (!%0.new) dealloc_return:nt";
    default: return NULL;
    }
}

// The frame instructions leave out their registers when those are the usual ones.
static const char *syntax_of(const Insn *insn) {
    Opcode opcode = insn_opcode(insn);
    if (opcode == OP_S2_allocframe && insn->reg[0] == REG_SP) return "allocframe(%1)";
    const char *short_syntax = short_frame_syntax(opcode);
    const uint8_t *reg = insn->reg + insn_is(insn, ROW_GUARDED);
    return short_syntax && reg[0] == REG_FP && reg[2] == REG_FP ? short_syntax : isa_syntax(opcode);
}

static InsnText insn_text(const Insn *insn, Style style) {
    InsnText result = {0};
    Writer writer = {result.text, sizeof result.text, 0};
    for (const char *at = syntax_of(insn); *at; at++) {
        if (*at != '%') {
            bool constant_minus_one = at[0] == '-' && at[1] == '1'; // an operand to LLVM, unlike the other constants
            put(&writer, constant_minus_one && style.all_hexadecimal ? "%c0x" : "%c", *at);
            continue;
        }
        int number = *++at - '0';
        size_t column = writer.length;
        put_operand(&writer, insn, &insn->row->operands[number], style);
        if (!result.operands[number].length)
            result.operands[number] = (TextSpan){(uint8_t)column, (uint8_t)(writer.length - column)};
    }
    return result;
}

InsnText disassemble_insn(const Insn *insn, const TargetNamer *namer) {
    return insn_text(insn, (Style){.namer = namer});
}

InsnText disassemble_insn_for_listing(const Insn *insn) { return insn_text(insn, (Style){.all_hexadecimal = true}); }

InsnText disassemble_unknown_half(const Packet *packet, const Insn *insn) {
    InsnText result = {0};
    uint32_t word = packet->words[insn->word];
    bool is_last = insn == &packet->insns[packet->insn_count - 1];
    bool is_alone = is_last && (insn == packet->insns || insn[-1].word != insn->word);
    if (packet->error == PACKET_UNKNOWN_OPCODE && !(word >> 14 & 3) && is_alone)
        snprintf(result.text, sizeof result.text, "<unknown half 0x%04x>", (insn->slot ? word : word >> 16) & 0x1fff);
    return result;
}

const char *disassemble_suffix(const Packet *packet) {
    static const char suffixes[2][4][24] = {
        {"", ":endloop0", ":endloop1", ":endloop01"},
        {":mem_noshuf", ":endloop0:mem_noshuf", ":endloop1:mem_noshuf", ":endloop01:mem_noshuf"},
    };
    return suffixes[packet->store_first][packet->ends_loop[0] + 2 * packet->ends_loop[1]];
}

PacketText disassemble_packet(const Packet *packet, const TargetNamer *namer) {
    PacketText result;
    Writer writer = {result.text, sizeof result.text, 0};
    put(&writer, "{");
    FOR_EACH_INSN(insn, packet) {
        if (insn->hidden) continue;
        InsnText text = disassemble_insn(insn, namer), other = disassemble_unknown_half(packet, insn);
        put(&writer, "%s %s", insn > packet->insns ? ";" : "", *other.text && !insn->slot ? other.text : text.text);
        if (*other.text) put(&writer, "; %s", insn->slot ? other.text : text.text);
    }
    put(&writer, " }%s", disassemble_suffix(packet));
    return result;
}
