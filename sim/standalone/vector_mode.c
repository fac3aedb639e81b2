#include "sim/standalone/vector_mode.h"

#include "sim/standalone/detect.h"
#include "sim/standalone/events.h"

void vector_mode_reset(Machine *machine) {
    Board *board = board_of(machine);
    board->length_is_fixed = machine_arch(machine) > ARCH_V66 && machine->options.vector_bytes != 64;
    board->vector_bytes = board->length_is_fixed ? 128 : machine->options.vector_bytes ?: 64;
    board->system.reg[SREG_SYSCFG] = board->vector_bytes == 128 ? SYSCFG_V2X : 0;
}

// A register keeps its first 64 bytes. The rest is cleared, since engines may leave anything there.
static void clear_upper_halves(uint8_t (*registers)[MAX_VECTOR_BYTES]) {
    for (unsigned reg = 0; reg < REG_VECTOR_END - REG_V0; reg++) memset(registers[reg] + 64, 0, MAX_VECTOR_BYTES - 64);
}

void vector_mode_follow(Machine *machine) {
    Board *board = board_of(machine);
    unsigned bytes = board->length_is_fixed || board->system.reg[SREG_SYSCFG] & SYSCFG_V2X ? 128 : 64;
    if (bytes == board->vector_bytes) return;
    board->vector_bytes = bytes;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        machine->threads[i]->cpu.vector_bytes = bytes;
        clear_upper_halves(machine->threads[i]->cpu.vector);
    }
    for (unsigned i = 0; i < MAX_HVX_CONTEXTS; i++) clear_upper_halves(board->contexts[i].registers);
}

unsigned vector_mode_choose(Machine *machine, VectorEvidence evidence, const char **why) {
    const Board *board = board_of(machine);
    bool bit_is_set = board->system.reg[SREG_SYSCFG] & SYSCFG_V2X;
    VectorLengths lengths = shown_lengths(evidence);
    if (board->length_is_fixed) {
        // Unless the user chose so late a core, only the header did, and the code may be for one that has the bit.
        if (!lengths) return machine->options.arch ? 128 : bit_is_set ? 0 : 64;
    } else if (bit_is_set || !lengths) {
        return board->vector_bytes;
    } else if (writes_syscfg(machine->images[0])) {
        *why = "the file is for 128 bytes, but the program has not set SYSCFG.V2X (bit 7), which means 64";
        return lengths == 128 ? 0 : 64;
    }
    return lengths == BOTH_LENGTHS ? 0 : lengths;
}

void vector_mode_adopt(Machine *machine) {
    Board *board = board_of(machine);
    if (machine->state.vector_bytes != board->vector_bytes) {
        uint32_t *syscfg = &board->system.reg[SREG_SYSCFG];
        *syscfg = machine->state.vector_bytes == 128 ? *syscfg | SYSCFG_V2X : *syscfg & ~SYSCFG_V2X;
        board->length_is_fixed = false;
        vector_mode_follow(machine);
    }
    for (unsigned i = 0; i < machine->state.thread_count; i++) adopt_ssr(machine->threads[i]);
}
