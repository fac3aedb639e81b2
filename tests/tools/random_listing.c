// Usage: random_listing CORE SEED COPIES
// Prints assembly for COPIES packets around each row of the core (such as 60), to be disassembled and not run.
#include "tests/unit/random_packet.h"

#include <stdio.h>
#include <stdlib.h>

// LLVM's disassembler refuses a write to PC, and some guarded writes to one register.
static bool llvm_refuses(const Packet *packet) {
    bool written[REG_VECTOR_END] = {[REG_PC] = true};
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        for (unsigned i = 0; i < insn->row->reg_count; i++) {
            if (!insn_writes(insn, i)) continue;
            if (written[insn->reg[i]]) return true;
            written[insn->reg[i]] = true;
        }
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: random_listing CORE SEED COPIES\n", stderr);
        return EXIT_FAILURE;
    }
    Random random = {strtoull(argv[2], NULL, 0)};
    PacketRequest request = {.arch = (Arch)strtoul(argv[1], NULL, 16), .data_bytes = UINT32_MAX};
    for (request.row = 0; request.row < OPCODE_COUNT; request.row++) {
        if (!row_is_available(request.row, request.arch)) continue;
        if (isa_rows[request.row].flags & ROW_MONITOR && request.arch < ARCH_V68) continue; // unknown to LLVM there
        for (unsigned long copies = strtoul(argv[3], NULL, 0); copies;) {
            Packet packet;
            if (!random_packet(&random, &request, &packet)) {
                fprintf(stderr, "no valid packet holds %s\n", isa_tag(request.row));
                return EXIT_FAILURE;
            }
            if (llvm_refuses(&packet)) continue;
            copies--;
            for (unsigned i = 0; i < packet.word_count; i++) printf(".word %#x\n", packet.words[i]);
        }
    }
    return EXIT_SUCCESS;
}
