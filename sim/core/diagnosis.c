#include "sim/core/diagnosis.h"

#include "sim/core/backtrace.h"
#include "sim/core/monitor.h"
#include "sim/core/packet_advice.h"
#include "sim/core/symbolizer.h"
#include "decode/disassemble.h"
#include "decode/hvx_units.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

enum { NULL_REACH = 0x10000, STACK_REACH = 0x1000 };

static const uint32_t COMPILER_TRAP_ADDRESS = 0xbadc0fee;

typedef struct Case {
    const Machine *machine;
    const Cpu *cpu;
    const Event *event;
    const Insn *insn; // or NULL
    InsnText text;
    Diagnosis *result;
} Case;

__attribute__((format(printf, 2, 3))) static void say(const Case *c, const char *format, ...) {
    char *reason = c->result->reason;
    size_t used = strlen(reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason + used, sizeof c->result->reason - used, format, arguments);
    va_end(arguments);
}

#define advise(c, ...) snprintf((c)->result->advice, sizeof(c)->result->advice, __VA_ARGS__)

static void blame(Case *c, int index) {
    Diagnosis *result = c->result;
    if (index < 0 || index >= result->packet.insn_count) return;
    while (index > 0 && result->packet.insns[index].hidden) index--;
    result->insn = index;
    c->insn = &result->packet.insns[index];
    c->text = disassemble_insn(c->insn, NULL);
}

// The instruction's name as its text has it: the word before the first bracket that is not a guard's.
static TextSpan mnemonic(const Case *c) {
    const char *text = c->text.text, *start = strncmp(text, "if ", 3) ? text : strchr(text, ')') + 2;
    const char *bracket = strchr(start, '(');
    if (!bracket) return (TextSpan){start - text, strlen(start)};
    for (start = bracket; start > text && (isalnum((unsigned char)start[-1]) || start[-1] == '_');) start--;
    return (TextSpan){start - text, bracket - start};
}

#define SPAN(c, span) (int)(span).length, (c)->text.text + (span).column

static void point_at_register(const Case *c, unsigned reg) {
    for (unsigned i = c->insn->row->operand_count; i-- > 0;) {
        const Operand *operand = &c->insn->row->operands[i];
        const uint8_t *regs = &c->insn->reg[operand->index];
        if (!operand_is_immediate(operand) && c->text.operands[i].length &&
            (regs[0] == reg || regs[operand->pair] == reg))
            c->result->column = c->text.operands[i].column;
    }
}

static void say_register(const Case *c, unsigned reg) {
    say(c, "%s = %s", register_name(reg).text, place_value(c->machine, cpu_read(c->cpu, reg)).text);
}

// These two raise the faults of the DMA engine.
static bool is_dma_fault(const Case *c) {
    return c->insn && (insn_opcode(c->insn) == OP_Y6_dmpoll || insn_opcode(c->insn) == OP_Y6_dmwait);
}

// Names the registers between the brackets of a memory access, as far as is needed to account for its address.
static void say_address(const Case *c) {
    if (is_dma_fault(c)) {
        say(c, "the DMA descriptor at 0x%08x", c->cpu->dma.descriptor);
        say(c, " needs %s", place_value(c->machine, c->event->address).text);
        return;
    }
    TextSpan name = mnemonic(c);
    unsigned open = name.column + name.length, close = strchrnul(c->text.text + open, ')') - c->text.text, named = 0;
    c->result->column = name.column;
    for (unsigned i = 0; i < c->insn->row->operand_count; i++) {
        const Operand *operand = &c->insn->row->operands[i];
        TextSpan span = c->text.operands[i];
        if (!span.length || span.column < open || span.column > close) continue;
        if (c->result->column == name.column) c->result->column = span.column;
        if (operand_is_immediate(operand) || !insn_reads(c->insn, operand->index)) continue;
        unsigned reg = c->insn->reg[operand->index];
        if (!reg_is_general(reg)) continue;
        if (named++) say(c, " and ");
        say_register(c, reg);
        if (named == 1 && c->cpu->reg[reg] == c->event->address) return;
    }
    say(c, "%sthe address is %s", named ? ", so " : "", place_value(c->machine, c->event->address).text);
}

static void say_refusal(const Case *c, const char *forbidden) {
    const Memory *memory = c->cpu->memory;
    uint32_t address = c->event->address;
    Cause cause = c->event->cause;
    bool not_user = cause == CAUSE_FETCH_NOT_USER || cause == CAUSE_LOAD_NOT_USER || cause == CAUSE_STORE_NOT_USER;
    say(c, ", but %s",
        cause_is_miss(cause)                   ? "no TLB entry maps it"
        : not_user                             ? "its TLB entry is not for user mode"
        : !memory_is_mapped(memory, address)   ? "nothing is mapped there"
        : !memory_permissions(memory, address) ? "that memory allows no access"
                                               : forbidden);
}

static void explain_denied_access(const Case *c, bool storing) {
    uint32_t address = c->event->address, sp = c->cpu->reg[REG_SP];
    c->result->title = storing ? "store to a bad address" : "load from a bad address";
    say_address(c);
    say_refusal(c, storing ? "that memory is read-only" : "that memory may not be read");
    bool stack_gone = !(memory_permissions(c->cpu->memory, sp) & ACCESS_WRITE);
    bool just_below = sp - address <= STACK_REACH, within_frame = address >= sp && address <= c->cpu->reg[REG_FP];
    if (address < NULL_REACH)
        advise(c, "That looks like a null pointer.");
    else if (just_below || (stack_gone && within_frame))
        advise(c, "The stack has overflowed: look for deep recursion or a large local array.");
}

static void explain_misaligned_access(const Case *c, bool storing) {
    c->result->title = storing ? "misaligned store" : "misaligned load";
    say_address(c);
    TextSpan name = mnemonic(c);
    say(c, ", but %.*s needs a multiple of %u", SPAN(c, name), c->event->size);
    advise(c, "Hexagon does not perform misaligned accesses; to have them performed anyway, add: --allow-misaligned");
}

static void explain_bad_pc(Case *c) {
    const Cpu *cpu = c->cpu;
    uint32_t pc = c->event->packet;
    bool misaligned = c->event->cause == CAUSE_MISALIGNED_PC;
    c->result->title = misaligned ? "jump to a misaligned address" : "jump to a bad address";
    blame(c, indirect_call_just_made(cpu, &c->result->packet));
    if (c->insn) {
        unsigned reg = 0;
        for (unsigned i = 0; i < c->insn->row->reg_count; i++)
            if (insn_reads(c->insn, i) && reg_is_general(c->insn->reg[i])) reg = c->insn->reg[i];
        point_at_register(c, reg);
        say_register(c, reg);
    } else {
        c->result->packet.word_count = 0;
        say_register(c, REG_PC);
        if (cpu->reg[REG_LR] == pc)
            advise(c,
                   "r31 holds the same address, so this was a return: look for a write over the saved return address.");
    }
    if (c->event->address != pc) say(c, ", and the packet goes on to 0x%08x", c->event->address);
    if (misaligned)
        say(c, ", but a packet starts at a multiple of 4");
    else
        say_refusal(c, "that memory is not executable");
}

static void explain_wrong_core(const Case *c) {
    const Row *row = c->insn->row;
    const char *tag = isa_tag(insn_opcode(c->insn));
    c->result->column = mnemonic(c).column;
    if (insn_is(c->insn, ROW_UNIMPLEMENTED)) {
        c->result->title = "unsupported instruction";
        say(c, "%s belongs to V%x and later, and hexsim does not simulate it", tag, row->since);
    } else if (row->since > c->cpu->arch) {
        c->result->title = "instruction of a later core";
        say(c, "%s needs V%x or later, but this core is V%x", tag, row->since, c->cpu->arch);
    } else {
        c->result->title = "instruction of an earlier core";
        say(c, "%s was dropped after V%x, and this core is V%x", tag, row->until, c->cpu->arch);
    }
}

static bool written_elsewhere(const Case *c, unsigned operand) {
    const Packet *packet = &c->result->packet;
    for (const Insn *other = packet->insns; other < packet->insns + packet->insn_count; other++)
        for (unsigned i = 0; i < other->row->reg_count; i++)
            if (insn_writes(other, i) && other->reg[i] == c->insn->reg[operand] && (other != c->insn || i != operand))
                return true;
    return false;
}

static bool say_doubled_register(const Case *c) {
    for (unsigned i = 0; c->insn && i < c->insn->row->reg_count; i++) {
        unsigned reg = c->insn->reg[i];
        if (!insn_writes(c->insn, i) || reg_is_predicate(reg) || !written_elsewhere(c, i)) continue;
        point_at_register(c, reg);
        say(c, "the packet writes %s twice%s", register_name(reg).text,
            c->result->packet.error ? "" : ", since both conditions hold");
        return true;
    }
    return false;
}

static void explain_invalid_packet(const Case *c) {
    const Packet *packet = &c->result->packet;
    c->result->title = "invalid packet";
    if (packet->words[0] == 0) {
        c->result->title = "zeros in place of code";
        c->result->packet.insn_count = 0;
        c->result->insn = -1;
        say(c, "the word is zero, as padding and untouched memory are");
    } else if ((packet->error == PACKET_WRONG_CORE || packet->error == PACKET_NOT_SIMULATED) && c->insn) {
        explain_wrong_core(c);
    } else if (!packet->error && is_dma_fault(c)) {
        c->result->title = "unsupported DMA descriptor";
        say(c, "the one at %s is neither a linear copy nor a box of this core, or it compresses or pads",
            place_value(c->machine, c->event->address).text);
    } else if (!packet->error && c->event->cause == CAUSE_INVALID_PACKET && c->insn && row_uses_z(c->insn->row)) {
        c->result->title = "unsupported use of the Z register";
        say(c, "hexsim does not know what this does %s",
            c->cpu->vector_bytes == 128 ? "when bit 1 of its pointer is set" : "with vectors of 64 bytes");
    } else if (packet->error == PACKET_NO_HVX_UNIT && c->insn) {
        say(c, "%s: this takes %s", packet_error_text(packet->error), hvx_units_needed(c->insn->row, c->cpu->arch));
    } else if (c->event->cause != CAUSE_DOUBLE_WRITE || !say_doubled_register(c)) {
        say(c, "%s", packet->error ? packet_error_text(packet->error) : "the packet cannot run with these values");
    }
    const Image *image = machine_image_at(c->machine, packet->address);
    advise_on_packet(packet, image ? image->arch : 0, c->result->advice, sizeof c->result->advice);
}

static void explain_bus_error(const Case *c) {
    c->result->title = "bus error";
    if (c->cpu->system) {
        say(c, "the physical address lies beyond the 4 GB of memory, or the host is out of memory (see ulimit -d)");
        return;
    }
    if (c->insn)
        say_address(c);
    else
        say_register(c, REG_PC);
    say(c, ", but the host cannot provide that page");
    advise(c, "It lies past the end of a mapped file, or the host is out of memory (see ulimit -d).");
}

static void explain_instruction(const Case *c) {
    Cause cause = c->event->cause;
    Diagnosis *result = c->result;
    if (c->insn && c->event->address == COMPILER_TRAP_ADDRESS) {
        result->title = "trap";
        say(c, "the compiler makes this load for __builtin_trap, and for code that it found could never be valid");
        return;
    }
    switch (c->insn || cause == CAUSE_HOST_MEMORY ? cause : CAUSE_NONE) {
    case CAUSE_MISALIGNED_LOAD:
    case CAUSE_MISALIGNED_STORE: explain_misaligned_access(c, cause == CAUSE_MISALIGNED_STORE); break;
    case CAUSE_LOAD_DENIED:
    case CAUSE_LOAD_NOT_USER:
    case CAUSE_LOAD_MISSED: explain_denied_access(c, false); break;
    case CAUSE_STORE_DENIED:
    case CAUSE_STORE_NOT_USER:
    case CAUSE_STORE_MISSED: explain_denied_access(c, true); break;
    case CAUSE_FETCH_MISSED: explain_denied_access(c, false); break; // of icinva
    case CAUSE_HOST_MEMORY: explain_bus_error(c); break;
    case CAUSE_OUTSIDE_VTCM:
        result->title = "copy to a bad address";
        say(c, "it is to 0x%08x, but memcpy can only write to VTCM", c->event->address);
        break;
    case CAUSE_STACK_LIMIT:
        result->title = "stack overflow";
        say(c, "r29 = 0x%08x, and the new frame would take it below framelimit = 0x%08x", c->cpu->reg[REG_SP],
            c->cpu->reg[REG_FRAMELIMIT]);
        break;
    case CAUSE_HVX_DISABLED:
        result->title = "HVX instruction while HVX is off";
        say(c, "this thread has not enabled the vector unit");
        if (c->cpu->system) advise(c, "Set SSR.XE, bit 31, before the first vector instruction.");
        break;
    case CAUSE_NEEDS_GUEST:
    case CAUSE_NEEDS_MONITOR:
        result->title = "privileged instruction";
        say(c, "it needs %s mode, but the thread is in %s mode", cause == CAUSE_NEEDS_GUEST ? "guest" : "monitor",
            c->cpu->privilege == PRIVILEGE_USER ? "user" : "guest");
        if (!c->cpu->system) advise(c, "If this is a bare-metal program, add: --os=standalone");
        break;
    default: result->title = "exception"; say(c, "its cause is %#x", cause);
    }
}

static void explain_fault(Case *c) {
    Cause cause = c->event->cause;
    if (cause_is_of_fetch(cause) && c->event->insn < 0)
        explain_bad_pc(c);
    else if (cause == CAUSE_INVALID_PACKET || cause == CAUSE_DOUBLE_WRITE)
        explain_invalid_packet(c);
    else
        explain_instruction(c);
}

static void explain_float_trap(Case *c) {
    static const char *const flags[] = {"an invalid operation", "a division by zero", "an overflow", "an underflow",
                                        "an inexact result"};
    const Packet *packet = &c->result->packet;
    for (int i = packet->insn_count; i-- > 0;)
        if (insn_is(&packet->insns[i], ROW_FLAGS) && (!c->insn || insn_is(&packet->insns[i], ROW_FLOAT))) blame(c, i);
    c->result->title = "floating-point exception";
    say(c, "this is %s, and usr = 0x%08x enables its trap", flags[__builtin_ctz(c->event->number / USR_FLOAT_INVALID)],
        cpu_read(c->cpu, REG_USR));
}

// The checker has put it in words, and names in the event the register to point at.
static void explain_finding(Case *c) {
    const Diagnosis *finding = c->machine->monitor->finding;
    c->result->title = finding->title;
    say(c, "%s", finding->reason);
    advise(c, "%s", finding->advice);
    if (c->insn) point_at_register(c, c->event->number);
    if (c->event->insn < 0) c->result->packet.word_count = 0;
}

void diagnose(const Machine *machine, const Cpu *cpu, CpuStop stop, Diagnosis *diagnosis) {
    *diagnosis = (Diagnosis){.insn = -1};
    Case c = {machine, cpu, &cpu->event, .result = diagnosis};
    Event ignored;
    cpu_fetch(cpu, cpu->event.packet, &diagnosis->packet, &ignored);
    blame(&c, cpu->event.insn);
    if (cpu->event.cause == CAUSE_FINDING)
        explain_finding(&c);
    else if (stop == STOP_FAULT)
        explain_fault(&c);
    else if (stop == STOP_FLOAT_TRAP)
        explain_float_trap(&c);
    else if (cpu->system) {
        diagnosis->title = "unserved trap";
        say(&c, "the program has no handler that serves it; a semihosting call is trap0(#0)");
    } else {
        diagnosis->title = stop == STOP_TRAP1 ? "unserved trap" : "breakpoint";
        say(&c, stop == STOP_TRAP1 ? "this calls a hypervisor, and there is none" : "no debugger or handler takes it");
    }
}
