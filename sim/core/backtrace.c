#include "sim/core/backtrace.h"

#include "sim/core/os_ops.h"
#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "loader/frames.h"
#include "exec/memory/mmu.h"

#include <string.h>

enum { MAX_SIGNAL_FRAMES = 256 }; // they may lie on any stack, so nothing else ends a chain of them that loops

static bool fetch(const Cpu *cpu, uint32_t address, Packet *packet) {
    Event ignored;
    return cpu_fetch(cpu, address, packet, &ignored);
}

static bool has_operand(const Insn *insn, unsigned operands, unsigned reg) {
    for (unsigned i = 0; i < insn->row->reg_count; i++)
        if (operands >> i & 1 && insn->reg[i] == reg) return true;
    return false;
}

static bool reads(const Insn *insn, unsigned reg) { return has_operand(insn, insn->row->reads, reg); }
static bool writes(const Insn *insn, unsigned reg) { return has_operand(insn, insn->row->writes, reg); }

// The packet that would have left this return address.
static bool fetch_call_before(const Cpu *cpu, uint32_t return_address, Packet *packet) {
    if (return_address % 4) return false;
    // What lies before a function need not be code.
    for (uint32_t start = packet_start(cpu, return_address - 4, 0); start != return_address; start += 4)
        if (fetch(cpu, start, packet) && packet_next_address(packet) == return_address) return packet->flags & ROW_CALL;
    return false;
}

int indirect_call_just_made(const Cpu *cpu, Packet *packet) {
    if (!fetch_call_before(cpu, cpu->reg[REG_LR], packet)) return -1;
    for (int i = 0; i < packet->insn_count; i++) {
        const Insn *insn = &packet->insns[i];
        for (unsigned reg = 0; insn_is(insn, ROW_CALL) && reg < REG_LR; reg++)
            if (reads(insn, reg) && cpu->reg[reg] == cpu->reg[REG_PC]) return i;
    }
    return -1;
}

// Where a function has its return address.
typedef enum LinkLocation { LINK_UNKNOWN, LINK_IN_LR, LINK_IN_FRAME } LinkLocation;

// What the packet gives away about the state in which it is reached.
static LinkLocation packet_evidence(const Packet *packet) {
    LinkLocation evidence = LINK_UNKNOWN;
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        if (insn_is(insn, ROW_STORE | ROW_RETURN) && reads(insn, REG_LR)) return LINK_IN_LR; // allocframe, jumpr r31
        if (writes(insn, REG_LR)) evidence = LINK_IN_FRAME; // a call, deallocframe, dealloc_return
    }
    return evidence;
}

enum { SEARCH_PACKETS = 1024 };

typedef struct Search {
    unsigned count;
    uint32_t addresses[SEARCH_PACKETS];
} Search;

static void visit(Search *search, uint32_t address) {
    for (unsigned i = 0; i < search->count; i++)
        if (search->addresses[i] == address) return;
    if (search->count < SEARCH_PACKETS) search->addresses[search->count++] = address;
}

// Follows the code forwards to see what it will do about returning. The compiler's call-frame information is no guide
// here: it ignores epilogues, and paths that bypass the prologue.
static LinkLocation look_ahead(const Machine *machine, const Cpu *cpu, uint32_t pc) {
    Search search = {1, {pc}};
    for (unsigned i = 0; i < search.count; i++) {
        Packet packet;
        Event event;
        if (!cpu_fetch(cpu, search.addresses[i], &packet, &event)) {
            if (i > 0 || cause_is_of_fetch(event.cause)) continue;
            packet.insn_count = 0; // an invalid packet that was to be run
        }
        LinkLocation evidence = packet_evidence(&packet);
        if (evidence) return evidence;
        uint32_t next = packet_next_address(&packet);
        const Symbol *symbol = machine_symbol_at(machine, next);
        bool falls_through = !symbol || symbol->kind != SYMBOL_FUNCTION || symbol->address != next;
        for (const Insn *insn = packet.insns; insn < packet.insns + packet.insn_count; insn++) {
            if (!insn_is(insn, ROW_BRANCH)) continue;
            if (insn_is(insn, ROW_DIRECT)) visit(&search, insn->imm[0]);
            if (!insn_is(insn, ROW_CONDITIONAL | ROW_GUARDED) && !(insn->hidden && !insn_is(insn, ROW_DIRECT)))
                falls_through = false;
        }
        if (falls_through) visit(&search, next);
    }
    return LINK_UNKNOWN;
}

static bool read_record(const Cpu *cpu, uint32_t address, uint32_t record[2]) {
    if (address % 8 || !mmu_peek(cpu, address, record, 8)) return false;
    record[1] ^= cpu->reg[REG_FRAMEKEY];
    return true;
}

// For code that never returns, or cannot be read. With a frame, r31 is either still what was saved there, or was left
// by a call that this function made.
static LinkLocation judge_by_lr(const Machine *machine, const Cpu *cpu, const Frame *frame) {
    uint32_t record[2], lr = frame->reg[REG_LR];
    Packet call;
    if (!fetch_call_before(cpu, lr, &call)) return LINK_IN_FRAME;
    if (read_record(cpu, frame->reg[REG_FP], record) && record[1] == lr) return LINK_IN_FRAME;
    const Symbol *function = machine_symbol_at(machine, frame->pc);
    if (function) return function == machine_symbol_at(machine, call.address) ? LINK_IN_FRAME : LINK_IN_LR;
    // Without symbols: a function that was called starts before its code, with no other's call in between.
    for (const Insn *insn = call.insns; insn < call.insns + call.insn_count; insn++)
        if (insn_is(insn, ROW_CALL) && insn_is(insn, ROW_DIRECT) && machine_image_at(machine, frame->pc))
            return frame->pc - insn->imm[0] < frame->pc - lr ? LINK_IN_LR : LINK_IN_FRAME;
    return LINK_IN_LR;
}

static LinkLocation locate_link(const Machine *machine, const Cpu *cpu, const Frame *frame) {
    if (frame->calling) return LINK_IN_FRAME;
    Packet call;
    if (frame->pc == cpu->reg[REG_PC] && indirect_call_just_made(cpu, &call) >= 0) return LINK_IN_LR;
    return look_ahead(machine, cpu, frame->pc) ?: judge_by_lr(machine, cpu, frame);
}

static bool restore_by_rule(const Machine *machine, const Cpu *cpu, Frame *frame) {
    FrameRule rule;
    Image *image = machine_image_at(machine, frame->pc);
    if (!image || !frame_rule_at(image, frame->pc, &rule) || !(rule.saved >> REG_LR & 1)) return false;
    uint32_t base = frame->reg[rule.base_register] + rule.base_offset;
    for (unsigned reg = 0; reg <= REG_LR; reg++)
        if (rule.saved >> reg & 1 && !mmu_peek(cpu, base + rule.offset[reg], &frame->reg[reg], 4)) frame->reg[reg] = 0;
    if (rule.base_register == REG_FP) frame->reg[REG_LR] ^= cpu->reg[REG_FRAMEKEY];
    frame->reg[REG_SP] = base;
    return true;
}

static bool restore_by_record(const Cpu *cpu, Frame *frame) {
    uint32_t record[2];
    if (!read_record(cpu, frame->reg[REG_FP], record)) return false;
    frame->reg[REG_SP] = frame->reg[REG_FP] + sizeof record;
    frame->reg[REG_FP] = record[0];
    frame->reg[REG_LR] = record[1];
    return true;
}

Frame frame_innermost(const Cpu *cpu, uint32_t pc) {
    Frame frame = {.pc = pc, .resume = pc};
    memcpy(frame.reg, cpu->reg, sizeof frame.reg);
    return frame;
}

bool frame_unwind(const Machine *machine, const Cpu *cpu, Frame *frame) {
    Frame caller = *frame;
    if (locate_link(machine, cpu, frame) == LINK_IN_FRAME) {
        if (!restore_by_rule(machine, cpu, &caller) && !restore_by_record(cpu, &caller)) return false;
        if (frame->calling && caller.reg[REG_SP] <= frame->reg[REG_SP]) return false; // a chain that loops
    }
    caller.pc = caller.resume = caller.reg[REG_LR];
    caller.calling = !machine->os->unwind || !machine->os->unwind(machine, caller.reg, &caller.pc);
    if (!caller.calling && ++caller.signals > MAX_SIGNAL_FRAMES) return false;
    Packet call;
    if (!caller.calling)
        caller.resume = caller.pc;
    else if (fetch_call_before(cpu, caller.resume, &call))
        caller.pc = call.address;
    else
        return false;
    *frame = caller;
    return true;
}
