#include "sim/core/packet_start.h"

#include "exec/memory/mmu.h"
#include "decode/packet.h"

uint32_t packet_start(const Cpu *cpu, uint32_t address, uint32_t lowest) {
    uint32_t start = address & -4U, word;
    for (unsigned words = 1; words < PACKET_MAX_WORDS && start > lowest; words++, start -= 4)
        if (!mmu_peek(cpu, start - 4, &word, sizeof word) || word_ends_packet(word)) break;
    return start;
}
