#include "exec/memory/fetch.h"

#include "exec/memory/mmu.h"

#include <string.h>

static bool refuse(Event *event, Cause cause, uint32_t packet, uint32_t address, int insn) {
    *event = (Event){.cause = cause, .packet = packet, .address = address, .size = 4, .insn = insn};
    return false;
}

bool cpu_fetch(const Cpu *cpu, uint32_t address, Packet *packet, Event *event) {
    uint32_t words[PACKET_MAX_WORDS];
    unsigned count = 0;
    const uint8_t *host = NULL;
    if (address % 4) return refuse(event, CAUSE_MISALIGNED_PC, address, address, -1);
    do {
        uint32_t at = address + 4 * count;
        if (host && at % PAGE_BYTES) {
            host += 4;
        } else {
            Translation found = mmu_translate(cpu, at, ACCESS_EXECUTE);
            if (found.cause == CAUSE_FETCH_MISSED && count) found.cause = CAUSE_NEXT_PAGE_MISSED;
            host = found.cause ? NULL : memory_span(cpu->memory, found.physical, 4, ACCESS_EXECUTE);
            if (!host) return refuse(event, found.cause ?: CAUSE_FETCH_DENIED, address, at, -1);
        }
        memcpy(&words[count], host, 4);
    } while (!word_ends_packet(words[count++]) && count < PACKET_MAX_WORDS);
    PacketError error = packet_decode(packet, words, count, address, cpu->arch);
    packet->any_control =
        cpu->has_qemu_registers && (error == PACKET_RESERVED_REGISTER || error == PACKET_LATER_REGISTER);
    if (packet->any_control) error = packet->error = packet_check(packet, cpu->arch);
    if (!error) return true;
    Cause cause = error == PACKET_DOUBLE_WRITE ? CAUSE_DOUBLE_WRITE : CAUSE_INVALID_PACKET;
    return refuse(event, cause, address, address, packet->guilty);
}
