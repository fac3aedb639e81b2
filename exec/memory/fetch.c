#include "exec/memory/fetch.h"

#include "exec/cpu/system.h"
#include "exec/memory/mmu.h"
#include "exec/memory/private.h"

#include <string.h>

static bool refuse(Event *event, Cause cause, uint32_t packet, uint32_t address, int insn) {
    *event = (Event){.cause = cause, .packet = packet, .address = address, .size = 4, .insn = insn};
    return false;
}

static PacketError decode(const Cpu *cpu, uint32_t address, const uint32_t *words, unsigned count, Packet *packet) {
    PacketError error = packet_decode(packet, words, count, address, cpu->arch);
    bool has_pmu = cpu->system && system_is_later(cpu->system);
    packet->any_control = (error == PACKET_RESERVED_REGISTER && (cpu->has_qemu_registers || has_pmu)) ||
                          (error == PACKET_LATER_REGISTER && cpu->has_qemu_registers);
    return packet->any_control ? packet->error = packet_check(packet, cpu->arch) : error;
}

static void copy_packet(Packet *to, const Packet *from) {
    memcpy(to, from, offsetof(Packet, insns) + from->insn_count * sizeof(Insn));
}

// Event handlers take the slow path again and again.
static PacketError decode_once(const Cpu *cpu, uint32_t address, const uint32_t *words, unsigned count,
                               Packet *packet) {
    Packet *known = &cpu->memory->decoded[address / 4 % DECODED_PACKETS];
    if (known->address == address && known->word_count == count && known->arch == cpu->arch &&
        !memcmp(known->words, words, sizeof known->words)) {
        copy_packet(packet, known);
        return PACKET_OK;
    }
    PacketError error = decode(cpu, address, words, count, packet);
    if (!error && !packet->any_control) copy_packet(known, packet);
    return error;
}

bool cpu_fetch(const Cpu *cpu, uint32_t address, Packet *packet, Event *event) {
    uint32_t words[PACKET_MAX_WORDS] = {0};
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
    PacketError error = (cpu->system ? decode_once : decode)(cpu, address, words, count, packet);
    if (!error) return true;
    Cause cause = error == PACKET_DOUBLE_WRITE ? CAUSE_DOUBLE_WRITE : CAUSE_INVALID_PACKET;
    return refuse(event, cause, address, address, packet->guilty);
}
