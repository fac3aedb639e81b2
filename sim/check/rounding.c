// It does if it also gives those low bits to an instruction that shifts or masks a vector by them.
#include "sim/check/rounding.h"

#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "exec/reference/reference.h"
#include "exec/cpu/host_float.h"
#include "exec/memory/code.h"
#include "exec/memory/mmu.h"

#include <sys/param.h>

enum { PACKETS_AHEAD = 1000, BYTES_BEHIND = 2048, NO_SHIFT = -1 };

static char meant, unmeant; // their addresses are the verdicts

// The register that says by how much.
static int shift_of(const Insn *insn) {
    switch (insn_opcode(insn)) {
    case OP_V6_valignb:
    case OP_V6_vlalignb:
    case OP_V6_vror:
    case OP_V6_pred_scalar2:
    case OP_V6_pred_scalar2v2: return insn->reg[insn->row->reg_count - 1];
    default: return NO_SHIFT;
    }
}

static bool holds_bits(const Cpu *cpu, int reg, uint32_t low_bits) {
    return reg != NO_SHIFT &&
           (cpu->reg[reg] % cpu->vector_bytes == low_bits || -cpu->reg[reg] % cpu->vector_bytes == low_bits);
}

// Memory as the run ahead sees it.
typedef struct Future {
    MemoryProxy proxy;
    const Cpu *cpu;
    HashTable stored; // each byte plus 1, by address
} Future;

static void load_ahead(MemoryProxy *proxy, ProxyAccess access, void *to) {
    const Future *future = (Future *)proxy;
    if (!mmu_peek(future->cpu, access.address, to, access.size)) memset(to, 0, access.size);
    for (uint32_t i = 0; i < access.size; i++) {
        uintptr_t stored = (uintptr_t)hash_table_get(&future->stored, access.address + i);
        if (stored) ((uint8_t *)to)[i] = (uint8_t)(stored - 1);
    }
}

static void store_ahead(MemoryProxy *proxy, ProxyAccess access, const void *from, const void *mask) {
    for (uint32_t i = 0; from && i < access.size; i++) {
        bool is_enabled = !mask || ((const uint8_t *)mask)[i];
        void **place = is_enabled ? hash_table_place(&((Future *)proxy)->stored, access.address + i) : NULL;
        if (place) *place = (void *)((uintptr_t)((const uint8_t *)from)[i] + 1); // NOLINT(performance-no-int-to-ptr)
    }
}

// A copy of the thread runs on, since unoptimised code passes the address through memory and through other functions.
static bool shifts_later(const Checker *checker, uint32_t low_bits) {
    Cpu cpu = *checker->cpu;
    Future future = {{load_ahead, store_ahead}, checker->cpu, {0}};
    HostFloat host = host_float_save();
    Packet packet;
    bool is_found = false;
    for (unsigned left = PACKETS_AHEAD; left && cpu_fetch(&cpu, cpu.reg[REG_PC], &packet, &cpu.event); left--) {
        FOR_EACH_INSN(insn, &packet) is_found |= holds_bits(&cpu, shift_of(insn), low_bits);
        if (is_found || !reference_try_packet(&cpu, &packet, &future.proxy)) break;
    }
    host_float_restore(host);
    hash_table_release(&future.stored);
    return is_found;
}

// The past can only be read in the code. A shift whose amount was no constant, and is gone by now, may have been it.
static bool shifted_earlier(const Checker *checker, uint32_t low_bits) {
    const Cpu *cpu = checker->cpu;
    const Symbol *function = machine_symbol_at(checker->machine, checker->pc);
    uint32_t start = function ? function->address : 0, constants = 0, shifts = 0;
    if (checker->pc - start > BYTES_BEHIND) start = packet_start(cpu, checker->pc - BYTES_BEHIND, start);
    Packet packet;
    for (uint32_t at = start; at < checker->pc; at += 4 * (packet.word_count ?: 1)) {
        packet.word_count = 0;
        if (!cpu_fetch(cpu, at, &packet, &(Event){0})) continue;
        FOR_EACH_INSN(insn, &packet) {
            int amount = shift_of(insn);
            if (amount != NO_SHIFT) shifts |= 1U << amount & ~constants;
        }
        FOR_EACH_INSN(insn, &packet) {
            FOR_EACH_BIT(i, insn->row->writes) {
                uint32_t bit = reg_is_general(insn->reg[i]) ? 1U << insn->reg[i] : 0;
                if (shifts & bit) return true;
                constants = insn->row->reads ? constants & ~bit : constants | bit;
            }
        }
    }
    FOR_EACH_BIT(reg, shifts)
        if (holds_bits(cpu, (int)reg, low_bits)) return true;
    return false;
}

bool rounding_was_meant(const Checker *checker, uint32_t packet) {
    return hash_table_get(&checker->roundings, packet) == &meant;
}

bool rounding_is_meant(Checker *checker, uint32_t low_bits) {
    if (checker->is_fast || hash_table_get(&checker->roundings, checker->pc))
        return rounding_was_meant(checker, checker->pc);
    bool is_meant = shifted_earlier(checker, low_bits) || shifts_later(checker, low_bits);
    void **verdict = hash_table_place(&checker->roundings, checker->pc);
    if (verdict) *verdict = is_meant ? &meant : &unmeant;
    if (is_meant) memory_spoil_code(checker->cpu->memory, mmu_locate(checker->cpu, checker->pc), 4); // and its filter
    return is_meant;
}
