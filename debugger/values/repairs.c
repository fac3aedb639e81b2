#include "debugger/values/repairs.h"

#include "debugger/values/lines.h"
#include "debugger/values/types.h"
#include "loader/frames.h"

#include <dwarf.h>
#include <sys/param.h>

enum { ARGUMENT_REGISTERS = 6, ARGUMENT_VECTORS = 16, MAX_PROLOGUE_BYTES = 128, MAX_FUNCTION_BYTES = 1 << 20 };

static bool is_vector(Type *type) {
    Dwarf_Die array;
    return type_is_array(type) && !dwarf_peel_type(&type->entry, &array) && dwarf_hasattr(&array, DW_AT_GNU_vector);
}

static bool fits_registers(Type *type) {
    Dwarf_Word convention;
    bool by_reference = type_is(type, BASE_RECORD) &&
                        attribute_number(&type->record, DW_AT_calling_convention, &convention) &&
                        convention == DW_CC_pass_by_reference;
    return type_size(type) && type_size(type) <= 8 && !by_reference && !type_is(type, BASE_UNKNOWN) &&
           (!type_is_array(type) || is_vector(type));
}

// How many of HVX's registers it takes, or 0.
static unsigned vector_count(const Scope *scope, Type *type) {
    uint64_t size = is_vector(type) ? type_size(type) : 0;
    return size == scope->cpu->vector_bytes ? 1 : size == 2ULL * scope->cpu->vector_bytes ? 2 : 0;
}

// What the earlier arguments have taken.
typedef struct Passing {
    unsigned registers, vectors, stack_bytes;
} Passing;

// In SPACE_NONE for a type whose passing depends on more than DWARF says.
static Location pass(const Scope *scope, Passing *taken, Type *type) {
    unsigned vectors = vector_count(scope, type), words = type_size(type) > 4 ? 2 : 1;
    if (vectors) {
        if (taken->vectors % vectors || (taken->vectors += vectors) > ARGUMENT_VECTORS) return (Location){0};
        return register_location(scope->cpu, REG_V0 + taken->vectors - vectors);
    }
    if (!fits_registers(type)) return (Location){0};
    taken->registers += taken->registers % words + words;
    if (taken->registers <= ARGUMENT_REGISTERS) return register_location(scope->cpu, taken->registers - words);
    taken->stack_bytes += taken->stack_bytes % (4 * words) + 4 * words;
    return memory_location(scope->cpu->reg[REG_SP] + taken->stack_bytes - 4 * words, 0);
}

// LLVM gives a function a convention of its own when it has changed the arguments. A caller need not pass one that is
// never used, which has no location.
bool argument_at_entry(const Scope *scope, Dwarf_Die *variable, Location *place) {
    if (scope->frame.is_outer || dwarf_tag(variable) != DW_TAG_formal_parameter ||
        !dwarf_hasattr(variable, DW_AT_location))
        return false;
    Blocks blocks = scope_blocks(scope);
    Dwarf_Die *function = &blocks.dies[1];
    Dwarf_Addr entry;
    if (blocks.count < 2 || dwarf_lowpc(function, &entry) || entry != blocks.pc ||
        dwarf_hasattr_integrate(function, DW_AT_calling_convention) ||
        !may_be_optimised(scope->machine, scope_pc(scope)))
        return false;
    Type result = type_of(function, NULL);
    if (dwarf_hasattr_integrate(function, DW_AT_type) && !fits_registers(&result) && !vector_count(scope, &result))
        return false;
    Passing taken = {0};
    FOR_EACH_CHILD(child, function) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack) return false;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
        Type type = type_of(&child, NULL);
        *place = pass(scope, &taken, &type);
        if (!place->space || child.addr == variable->addr) return place->space;
    }
    return false;
}

static bool names_register(const Dwarf_Op *op, unsigned reg) {
    bool is_long = op->atom == DW_OP_regx || op->atom == DW_OP_bregx;
    if (!is_long) return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_breg31 && (op->atom - DW_OP_reg0) % 32U == reg;
    if (is_vector_register(reg)) return op->number == DWARF_V0 + reg - REG_V0;
    return op->number < DWARF_P0 && reg - op->number % DWARF_PAIRS <= (op->number >= DWARF_PAIRS);
}

static bool uses(const Dwarf_Op *ops, size_t count, unsigned reg) {
    for (size_t i = 0; i < count; i++)
        if (names_register(&ops[i], reg)) return true;
    return false;
}

bool list_ever_uses(const DwarfExpression *list, unsigned reg) {
    Dwarf_Attribute attribute = list->attribute;
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;
    for (ptrdiff_t at = 0; (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;)
        if (uses(ops, count, reg)) return true;
    return false;
}

static bool list_uses(const DwarfExpression *list, uint32_t address, unsigned reg) {
    Dwarf_Attribute attribute = list->attribute;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_getlocation_addr(&attribute, address - list->image->bias, &ops, &count, 1) == 1 &&
           uses(ops, count, reg);
}

static bool has_operand(const Insn *insn, unsigned operands, unsigned reg) {
    for (unsigned i = 0; i < insn->row->reg_count; i++)
        if (operands >> i & 1 && insn->reg[i] == reg) return true;
    return false;
}

static const Insn *writer_of(const Packet *packet, unsigned reg) {
    FOR_EACH_INSN(insn, packet)
        if (has_operand(insn, insn->row->writes, reg)) return insn;
    return NULL;
}

// A combine's last operand goes to the lower register.
static int source_of_copy(const Insn *insn, unsigned reg) {
    unsigned last = insn->row->reg_count - 1;
    switch (insn_opcode(insn)) {
    case OP_A2_tfr:
    case OP_SA1_tfr:
    case OP_J4_jumpsetr:
    case OP_V6_vassign: return insn->reg[last];
    case OP_A2_combinew:
    case OP_V6_vcombine: return insn->reg[last - reg % 2];
    default: return NO_REGISTER;
    }
}

static bool reads_old_value(const Packet *packet, unsigned reg) {
    FOR_EACH_INSN(insn, packet)
        if (has_operand(insn, insn->row->reads & ~insn->row->news, reg)) return true;
    return false;
}

// There a variable does get a new place without a packet that fills it.
static bool starts_loop(const Scope *scope) {
    uint32_t pc = scope_pc(scope);
    const Symbol *function = machine_symbol_at(scope->machine, pc);
    if (pc == scope->cpu->reg[REG_SA0] || pc == scope->cpu->reg[REG_SA1]) return true;
    Packet packet;
    for (uint32_t at = pc; function && at - function->address < MIN(function->size, MAX_FUNCTION_BYTES) &&
                           cpu_fetch(scope->cpu, at, &packet, &(Event){0});
         at = packet_next_address(&packet))
        FOR_EACH_INSN(insn, &packet)
            if (insn_is(insn, ROW_DIRECT) && !insn_is(insn, ROW_CALL) && insn->imm[0] == pc) return true;
    return false;
}

// Whether the code has run straight from the function's start, and has put nothing in a register that has no argument.
static bool is_still_unused(const Scope *scope, unsigned reg) {
    const Symbol *function = machine_symbol_at(scope->machine, scope_pc(scope));
    if (!function || reg < ARGUMENT_REGISTERS || reg >= REG_SP || scope->frame.real.calling ||
        scope_pc(scope) - function->address > MAX_PROLOGUE_BYTES)
        return false;
    Packet packet;
    for (uint32_t at = function->address; at < scope_pc(scope); at = packet_next_address(&packet))
        if (!cpu_fetch(scope->cpu, at, &packet, &(Event){0}) || packet.flags & (ROW_BRANCH | ROW_LOOP_SETUP) ||
            writer_of(&packet, reg))
            return false;
    return true;
}

int register_meant(const Scope *scope, const DwarfExpression *list, unsigned reg) {
    Packet packet;
    uint32_t pc = scope_pc(scope);
    if (reg == REG_SP || reg == REG_FP || !cpu_fetch(scope->cpu, pc, &packet, &(Event){0})) return (int)reg;
    const Insn *writer = writer_of(&packet, reg);
    if (is_still_unused(scope, reg)) return writer ? source_of_copy(writer, reg) : NO_REGISTER;
    if (!writer) return (int)reg;
    bool earlier = list_uses(list, pc - 1, reg), later = list_uses(list, packet_next_address(&packet), reg);
    if (scope->frame.real.calling) return earlier && !later ? NO_REGISTER : (int)reg; // the packet has run
    if (earlier || (reads_old_value(&packet, reg) && starts_loop(scope))) return (int)reg;
    return source_of_copy(writer, reg);
}

// 0 if the function does not save it.
static uint32_t slot_of(const Scope *scope, const FrameRule *rule, unsigned reg) {
    if (!(rule->saved >> reg & 1)) return 0;
    return scope->frame.real.reg[rule->base_register] + rule->base_offset + rule->offset[reg];
}

static bool find_rule(const Scope *scope, FrameRule *rule) {
    Image *image = machine_image_at(scope->machine, scope_pc(scope));
    return image && frame_rule_at(image, scope_pc(scope), rule);
}

int register_saved_at(const Scope *scope, uint32_t address) {
    FrameRule rule;
    if (!address || !find_rule(scope, &rule)) return NO_REGISTER;
    for (unsigned reg = 0; reg < REG_SP; reg++)
        if (slot_of(scope, &rule, reg) == address) return (int)reg;
    return NO_REGISTER;
}

static bool may_go_back_to(const Packet *packet, uint32_t address) {
    FOR_EACH_INSN(insn, packet)
        if (insn_is(insn, ROW_BRANCH) && !insn_is(insn, ROW_CALL | ROW_RETURN) &&
            (!insn_is(insn, ROW_DIRECT) || insn->imm[0] <= address))
            return true;
    return false;
}

static bool restores(const Scope *scope, const Insn *insn, unsigned reg) {
    unsigned base = has_operand(insn, insn->row->reads, REG_FP) ? REG_FP : REG_SP;
    return insn_is(insn, ROW_LOAD) && has_operand(insn, insn->row->reads, base) &&
           register_saved_at(scope, scope->frame.real.reg[base] + insn->imm[0]) == (int)(reg & ~1U);
}

// One write must lie behind the frame's place, and no other from which the code could come back to it.
bool holds_first_value(const Scope *scope, unsigned reg) {
    uint32_t pc = scope_pc(scope);
    const Symbol *function = machine_symbol_at(scope->machine, pc);
    if (!function || !function->size || function->size > MAX_FUNCTION_BYTES) return false;
    unsigned behind = 0, ahead = 0;
    Packet packet;
    for (uint32_t at = function->address; at - function->address < function->size; at = packet_next_address(&packet)) {
        if (!cpu_fetch(scope->cpu, at, &packet, &(Event){0})) return false;
        const Insn *writer = writer_of(&packet, reg);
        if (writer && at < scope->frame.real.resume)
            behind++;
        else if (writer)
            ahead += !restores(scope, writer, reg);
        if (ahead && may_go_back_to(&packet, pc)) return false;
    }
    return behind == 1;
}
