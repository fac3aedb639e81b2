#include "debugger/values/stack.h"

#include "debugger/values/lines.h"
#include "loader/demangle.h"
#include "loader/frames.h"
#include "loader/functions.h"
#include "base/escape.h"

#include <dwarf.h>

enum { PRESERVED = 0x0fff0000, MAX_PROLOGUE_PACKETS = 64 }; // r16 to r27

StackFrame stack_innermost(const Cpu *cpu) {
    return (StackFrame){.real = frame_innermost(cpu, cpu->reg[REG_PC]), .known = UINT32_MAX, .live = UINT32_MAX};
}

// clang says that all registers are saved once allocframe has run, though the stores may be packets away.
static uint32_t registers_stored(const Machine *machine, const Cpu *cpu, const Frame *frame) {
    const Symbol *function = frame->calling ? NULL : machine_symbol_at(machine, frame->pc);
    if (!function || function->kind != SYMBOL_FUNCTION) return UINT32_MAX;
    uint32_t stored = 0, address = function->address;
    Packet packet;
    for (unsigned count = 0; address < frame->pc; address = packet_next_address(&packet)) {
        if (++count > MAX_PROLOGUE_PACKETS || !cpu_fetch(cpu, address, &packet, &(Event){0}) || packet.flags & ROW_CALL)
            return UINT32_MAX;
        for (const Insn *insn = packet.insns; insn < packet.insns + packet.insn_count; insn++)
            for (unsigned i = 0; insn_is(insn, ROW_STORE) && i < insn->row->reg_count; i++)
                if (insn_reads(insn, i) && reg_is_general(insn->reg[i])) stored |= 1U << insn->reg[i];
    }
    return stored;
}

// Without call-frame information, a function that has a frame may have put the preserved registers anywhere.
static void find_preserved(const Machine *machine, const Cpu *cpu, const Frame *callee, StackFrame *caller) {
    FrameRule rule;
    Image *image = machine_image_at(machine, callee->pc);
    if (!image || !frame_rule_at(image, callee->pc, &rule) || !(rule.saved >> REG_LR & 1)) {
        caller->known = 0;
        return;
    }
    uint32_t saved = rule.saved & PRESERVED & registers_stored(machine, cpu, callee);
    for (unsigned reg = 0; reg < REG_SP; reg++) {
        if (saved >> reg & 1)
            caller->saved_at[reg] = caller->real.reg[REG_SP] + rule.offset[reg];
        else
            caller->real.reg[reg] = callee->reg[reg];
    }
    caller->known |= saved;
    caller->saved |= saved;
    caller->live &= ~saved;
}

bool stack_real_caller(const Machine *machine, const Cpu *cpu, StackFrame *frame) {
    Frame callee = frame->real;
    if (!frame_unwind(machine, cpu, &frame->real)) return false;
    frame->is_outer = true;
    frame->inlined = 0;
    if (!frame->real.calling) { // the signal's frame has them all
        frame->known = UINT32_MAX;
        frame->live = frame->saved = 0;
        return true;
    }
    frame->known &= PRESERVED;
    if (frame->real.reg[REG_SP] != callee.reg[REG_SP]) find_preserved(machine, cpu, &callee, frame);
    frame->live &= frame->known;
    frame->saved &= frame->known;
    frame->known |= 1U << REG_SP | 1U << REG_FP;
    return true;
}

static Blocks without_inlined(Blocks blocks, unsigned calls) {
    while (calls-- && blocks.count > 1) blocks.count = function_index(&blocks);
    return blocks;
}

Blocks stack_blocks(const Machine *machine, const StackFrame *frame) {
    return without_inlined(blocks_around(machine, frame->real.pc), frame->inlined);
}

bool stack_up(const Machine *machine, const Cpu *cpu, StackFrame *frame) {
    Blocks blocks = stack_blocks(machine, frame);
    if (function_index(&blocks) > 1)
        frame->inlined++;
    else if (!stack_real_caller(machine, cpu, frame))
        return false;
    frame->level++;
    return true;
}

StackFrame stack_frame_at(const Machine *machine, const Cpu *cpu, uint64_t level) {
    StackFrame frame = stack_innermost(cpu);
    while (frame.level < level && stack_up(machine, cpu, &frame)) continue;
    return frame;
}

bool stack_line(const Machine *machine, const StackFrame *frame, SourceLine *line) {
    if (!frame->inlined) {
        const SourceLine *row = machine_line_at(machine, frame->real.pc);
        *line = row ? *row : (SourceLine){0};
        return row;
    }
    Blocks blocks = without_inlined(blocks_around(machine, frame->real.pc), frame->inlined - 1);
    *line = inlined_call_line(&blocks.dies[function_index(&blocks)]);
    return line->number;
}

Place place_frame(const Machine *machine, const StackFrame *frame) {
    enum { NAME_BYTES = 300, BRIEF_BYTES = 120, FILE_BYTES = 160 };
    Blocks blocks = stack_blocks(machine, frame);
    unsigned function = function_index(&blocks);
    if (function == 1 && !frame->inlined) return place_code(machine, frame->real.pc);
    Place place = place_value(machine, frame->real.pc);
    char name[NAME_BYTES];
    if (function > 1) {
        Demangled whole, brief;
        const char *readable = demangle(linkage_name(&blocks.dies[function]) ?: "???", &whole);
        copy_escaped(name, sizeof name, abbreviate(readable, BRIEF_BYTES, &brief), SYNTAX_LINE);
        snprintf(place.text, sizeof place.text, "0x%08x <%s, inlined>", frame->real.pc, name);
    }
    SourceLine line;
    if (!stack_line(machine, frame, &line)) return place;
    size_t used = strlen(place.text);
    copy_escaped(name, FILE_BYTES, basename(line.file), SYNTAX_LINE);
    snprintf(place.text + used, sizeof place.text - used, " at %s:%u", name, line.number);
    return place;
}

Location stack_register_location(const StackFrame *frame, Location registers) {
    uint64_t first = registers.reg + registers.offset / 4;
    uint64_t end = registers.reg + ((uint64_t)registers.offset + registers.size + 3) / 4;
    if (first >= end || end > REG_LR + 1) return (Location){0};
    bool live = true, saved = true;
    for (unsigned reg = first; reg < end; reg++) {
        live &= frame->live >> reg & 1;
        saved &= frame->saved >> reg & 1 && frame->saved_at[reg] == frame->saved_at[first] + 4 * (reg - first);
    }
    if (live) return registers;
    return saved ? memory_location(frame->saved_at[first] + registers.offset % 4, registers.size) : (Location){0};
}
