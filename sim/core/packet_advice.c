#include "sim/core/packet_advice.h"

#include "decode/cores.h"

#include <stdio.h>

#define ADVISE(...) ((void)snprintf(advice, size, __VA_ARGS__))

// The first core that would take the packet, or 0.
static Arch core_that_accepts(const Packet *packet) {
    Packet again;
    FOR_EACH_CORE(core)
        if (packet_decode(&again, packet->words, packet->word_count, packet->address, core->arch) == PACKET_OK)
            return core->arch;
    return 0;
}

// The low bits of an address belong in the first half's addition, which is left with zeros. They spoil the other half.
static bool looks_mislinked(const Packet *packet) {
    FOR_EACH_INSN(insn, packet)
        if (insn_opcode(insn) == OP_SA1_addi && insn->slot == 1 && insn->imm[0] % 64 == 0)
            return packet->error == PACKET_UNKNOWN_OPCODE || (insn->extended && packet->guilty > insn - packet->insns);
    return false;
}

static bool has_two_loads(const Packet *packet) {
    unsigned loads = 0;
    FOR_EACH_INSN(insn, packet) loads += insn_is(insn, ROW_LOAD);
    return loads == 2;
}

static void advise_on_core(const Packet *packet, Arch built_for, Arch needed, char *advice, size_t size) {
    const Insn *guilty = packet->guilty < 0 ? NULL : &packet->insns[packet->guilty];
    if (!built_for || built_for >= needed)
        ADVISE("To run it on a core that has it, add: --arch=v%x", needed);
    else if (built_for == ARCH_V60 && needed == ARCH_V62 && guilty && insn_is(guilty, ROW_HVX))
        ADVISE("The file is built for V60, so this is likely the compiler's fault, and a V60 DSP would stop here too.\n"
               "clang 22 puts V62 instructions into -mv60 code when it vectorises. Compile with -fno-vectorize\n"
               "-fno-slp-vectorize, or with -mv62 if your DSP has that core.\n"
               "To run it on a core that has it, add: --arch=v62");
    else
        ADVISE("The file is built for V%x, so a compiler or hand-written code has gone beyond that core.\n"
               "If your DSP is V%x or later, build with -mv%x.\n"
               "To run it on a core that has it, add: --arch=v%x",
               built_for, needed, needed, needed);
}

void advise_on_packet(const Packet *packet, Arch built_for, char *advice, size_t size) {
    *advice = '\0';
    Arch needed = packet->error ? core_that_accepts(packet) : 0;
    if (packet->words[0] == 0) {
        ADVISE("This is probably not code: look for a stray jump, or for a function that runs past its end.");
    } else if (packet->error == PACKET_NOT_SIMULATED) {
        bool is_z = packet->insns[packet->guilty].row->since == ARCH_V66;
        ADVISE("What %s does has no public description: build without it.", is_z ? "the Z register" : "it");
    } else if (needed) {
        advise_on_core(packet, built_for, needed, advice, size);
    } else if (looks_mislinked(packet)) {
        ADVISE("This is likely the linker's fault, and a DSP would stop here too. zig's linker (LLD 20) patches an\n"
               "address into the wrong half of such a duplex. Link with lld 22 (ld.lld-22), as hexsim-cc does.");
    } else if (packet->error == PACKET_UNKNOWN_OPCODE && packet->arch >= ARCH_V68) {
        ADVISE(
            "If this is code for HMX, the matrix unit, build without that. HMX has no public description, and hexsim\n"
            "does not simulate it.");
    } else if (packet->error == PACKET_DOUBLE_WRITE && built_for) {
        ADVISE("If this is compiled code, it is likely the compiler's fault, and a DSP would stop here too.\n%s",
               has_two_loads(packet)
                   ? "clang gives two volatile loads one register when their values are unused. Use the values, or\n"
                     "compile with -mllvm -hexagon-packetize-volatiles=false, as hexsim-cc does."
                   : "Try another optimisation level. With -save-temps, the assembler finds every such packet.");
    } else if (packet->error == PACKET_NO_HVX_UNIT) {
        ADVISE("The assembler refuses this packet too. Move the instruction to a packet of its own.");
    }
}
