// Encodes each vector operation with many operands, for tests/test_vector_encodings.py.
// A line has, between bars: the operation, the width, the immediate, the result, each operand, and the bytes.
#include "exec/jit/x86/vector_encodings.h"

#include <stdio.h>

#define NAMED(name) [V_##name] = #name
#define LIST_NAME(name, ...) NAMED(name),
static const char *const names[V_SPLAT] = {BINARY_INSTRUCTIONS(LIST_NAME) SHIFT_INSTRUCTIONS(LIST_NAME)
                                               UNARY_INSTRUCTIONS(LIST_NAME) FLOAT_INSTRUCTIONS(LIST_NAME) //
                                           NAMED(LEADING_ZEROS_W),
                                           NAMED(COUNT_ONES_H),
                                           NAMED(CONVERT_F),
                                           NAMED(WIDEN_F),
                                           NAMED(SHL_H_BY),
                                           NAMED(SHL_W_BY),
                                           NAMED(SHR_H_BY),
                                           NAMED(SHR_W_BY),
                                           NAMED(SAR_H_BY),
                                           NAMED(SAR_W_BY),
                                           NAMED(PICK_WORDS),
                                           NAMED(COPY),
                                           NAMED(STORE),
                                           NAMED(GUARD),
                                           NAMED(INTERLEAVE),
                                           NAMED(ALIGN),
                                           NAMED(BLEND_HALVES),
                                           NAMED(BLEND_WORDS),
                                           NAMED(PAIR_WORDS),
                                           NAMED(PICK_LANES),
                                           NAMED(PERMUTE),
                                           NAMED(BLEND),
                                           NAMED(PERMUTE_TWO),
                                           NAMED(ADD_DOT_BYTES),
                                           NAMED(ADD_PRODUCT_F),
                                           NAMED(LOGIC)};

static uint8_t code[64];
static Assembler as = {.at = code, .memory = &(CodeMemory){0}};

static void print_operand(Rm rm) {
    if (!rm.is_memory)
        printf("|%d", rm.base);
    else if (rm.address)
        printf("|here");
    else
        printf("|%d,%d,%d", rm.base, rm.index, rm.offset);
}

static void print_case(const char *name, unsigned width, unsigned imm, Rm result, const Rm *operands, unsigned count) {
    printf("%s|%u|%u", name ? name : "unnamed", width, imm);
    print_operand(result);
    for (unsigned i = 0; i < count; i++) print_operand(operands[i]);
    for (const uint8_t *byte = code; byte < as.at; byte++) printf("%c%u", byte == code ? '|' : ',', *byte);
    putchar('\n');
    as.at = code;
}

static void encode_operation(PartNode node, unsigned width, const int registers[3], Rm last) {
    OperandForm form = operand_form(node.op);
    VectorOperands placed = {registers[form.overwrites], NO_REGISTER, NO_REGISTER, last};
    Rm operands[3] = {0};
    if (form.first >= 0) operands[form.first] = rm_register(placed.first = registers[1]);
    if (form.second >= 0) operands[form.second] = rm_register(placed.second = registers[2]);
    if (form.last >= 0) operands[form.last] = last;
    asm_vector_op(&as, width, &node, placed);
    print_case(names[node.op], width, node.imm, rm_register(placed.result), operands, operand_count(node.op));
}

static void encode_all(unsigned width, const int registers[3], Rm last) {
    static const uint8_t interleavings[] = {0x60, 0x61, 0x62, 0x68, 0x69, 0x6a, 0x6c, 0x6d};
    for (unsigned op = V_NOTHING + 1; op < V_SPLAT; op++)
        if (op != V_COPY && op != V_STORE && op != V_SELDOM && op != V_INTERLEAVE)
            encode_operation((PartNode){.op = (uint8_t)op, .imm = 13}, width, registers, last);
    for (unsigned i = 0; i < sizeof interleavings; i++)
        encode_operation((PartNode){.op = V_INTERLEAVE, .imm = interleavings[i]}, width, registers, last);

    asm_vector_load(&as, width, registers[0], last, width);
    print_case("LOAD", width, 0, rm_register(registers[0]), &last, 1);
    if (!last.is_memory) return;
    for (unsigned size = 4; size <= LANE_BYTES; size *= 2) {
        asm_vector_load(&as, width, registers[0], last, size);
        print_case("BROADCAST", width, size, rm_register(registers[0]), &last, 1);
    }
    asm_vector_store(&as, width, last, registers[0]);
    print_case("STORE", width, 0, last, (Rm[]){rm_register(registers[0])}, 1);
    asm_load_float_mode(&as, last);
    print_case("LOAD_FLOAT_MODE", width, 0, last, &last, 1);
    asm_store_float_mode(&as, last);
    print_case("STORE_FLOAT_MODE", width, 0, last, &last, 1);
}

int main(void) {
    // EVEX scales an offset of one byte, so there are some that such a byte could hold, and some that it could not.
    const Rm places[] = {rm_data(code),
                         rm_offset(RBP, 0),
                         rm_offset(RBP, 64),
                         rm_offset(RBP, -4),
                         rm_offset(RBP, 8128),
                         rm_offset(RBP, 8192),
                         rm_indexed(R15, RCX, 0, 0),
                         rm_indexed(R15, R12, 0, -8192),
                         rm_indexed(R15, RSI, 0, -8256),
                         rm_indexed(R15, R8, 0, 1),
                         rm_indexed(RAX, R13, 0, 0),
                         rm_indexed(RAX, RBX, 0, 48),
                         rm_indexed(RAX, RDX, 0, 128)};
    for (unsigned width = MAX_PART_BYTES / 2; width <= MAX_PART_BYTES; width *= 2) {
        int count = width == MAX_PART_BYTES ? 32 : 16;
        for (int i = 0; i < count; i++) { // Every register comes in every role.
            const int registers[] = {i, (5 * i + 3) % count, (11 * i + 6) % count};
            encode_all(width, registers, rm_register((7 * i + 9) % count));
            encode_all(width, registers, places[(size_t)i % (sizeof places / sizeof *places)]);
        }
    }
    return 0;
}
