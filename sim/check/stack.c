#include "sim/check/stack.h"

#include "sim/check/findings.h"
#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "exec/translate/inspection.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/soft_tlb.h"

#include <stdlib.h>
#include <sys/param.h>

typedef struct Bounds {
    Extent extent;   // or nothing, if it is not known
    bool is_a_stack; // and nothing else; a block or a variable may be cut into several
} Bounds;

// Those of the hardware threads, as the linker scripts of hexsim-cc and of the examples lay them out.
static Bounds among_bare_stacks(const Machine *machine, uint32_t address) {
    enum { STACK_COUNT = 4 };
    Image *program = machine->images[0];
    const Symbol *first = symbol_named(program, "__runtime_stacks") ?: symbol_named(program, "stacks");
    const Symbol *end = symbol_named(program, "__runtime_heap_start") ?: symbol_named(program, "heap_start");
    if (!first || !end || address < first->address || address >= end->address) return (Bounds){0};
    uint32_t size = (end->address - first->address) / STACK_COUNT ?: 1;
    return (Bounds){{address - (address - first->address) % size, size}, true};
}

// Linux and its C libraries put a page without access below each stack.
static Bounds above_guard_page(const Memory *memory, uint32_t address) {
    uint32_t first = address & -PAGE_BYTES, end = first;
    while (first && memory_permissions(memory, first - PAGE_BYTES) & ACCESS_WRITE) first -= PAGE_BYTES;
    while (end + PAGE_BYTES && memory_permissions(memory, end) & ACCESS_WRITE) end += PAGE_BYTES;
    bool is_guarded = memory_is_mapped(memory, first - 1) && !memory_permissions(memory, first - 1);
    return is_guarded && first < end ? (Bounds){{first, end - first}, true} : (Bounds){0};
}

// An empty stack's pointer is at its end, so the byte below it tells.
static Bounds bounds_at(Checker *checker, uint32_t pointer) {
    uint32_t address = pointer - 1;
    const HeapBlock *block = heap_holder(checker, address);
    if (block) return (Bounds){block->extent, block->kind == BLOCK_STACK};
    const Symbol *symbol = machine_symbol_at(checker->machine, address);
    if (symbol && symbol->kind == SYMBOL_VARIABLE && symbol->size)
        return (Bounds){{symbol->address, symbol->size}, false};
    return checker->cpu->system ? among_bare_stacks(checker->machine, address)
                                : above_guard_page(checker->cpu->memory, address);
}

static void lower_floor(StackRange *stack, uint32_t pointer) {
    uint32_t floor = pointer - (pointer > stack->limit ? MIN(stack->margin, pointer - stack->limit) : 0);
    stack->floor = MIN(stack->floor, floor);
}

// After a jump within one stack, what lies below may be alive: a coroutine's stack can be a local array. So only what
// later frames use counts as dead.
void stack_enter(Checker *checker) {
    StackRange *stack = &checker->cpu->shadow.stack;
    uint32_t pointer = checker->cpu->reg[REG_SP];
    bool stays = stack->limit && pointer > stack->limit && pointer <= stack->top && stack->is_whole;
    if (stays && !heap_holder(checker, pointer - 1)) {
        stack->margin = 0;
    } else {
        Bounds bounds = bounds_at(checker, pointer);
        Extent extent = bounds.extent;
        *stack = (StackRange){.top = extent.size ? extent.address + extent.size : pointer,
                              .limit = extent.address,
                              .margin = bounds.is_a_stack && extent.address != stack->limit ? DEAD_STACK_BYTES : 0,
                              .is_whole = bounds.is_a_stack};
    }
    stack->is_settled = true;
    stack->floor = pointer;
    lower_floor(stack, pointer);
}

static bool report_overflow(Checker *checker, uint32_t bytes) {
    const StackRange *stack = &checker->cpu->shadow.stack;
    uint32_t pointer = checker->cpu->reg[REG_SP];
    if (!finding_begin(checker, CHECK_STACK, "stack overflow")) return finding_is_passed(checker);
    finding_say(checker, "r29 = 0x%08x, so %u bytes are left of the stack, and this needs %u", pointer,
                pointer - stack->limit, bytes);
    finding_advise(checker, "The stack has %u bytes from %s. Look for deep recursion or a large local array.\n",
                   stack->top - stack->limit, place_value(checker->machine, stack->limit).text);
    return finding_end(checker, REG_SP);
}

static bool overflows(const StackRange *stack, uint32_t pointer, uint32_t bytes) {
    return stack->limit && pointer >= stack->limit && pointer - stack->limit < bytes;
}

// A watchpoint on them must see them become undefined.
static bool may_be_watched(const Cpu *cpu, Extent frame) {
    for (uint32_t at = frame.address & -PAGE_BYTES; memory_debug_filter(cpu->memory) && at < frame.address + frame.size;
         at += PAGE_BYTES)
        if (!memory_soft_tlb(cpu->memory)->write[at >> PAGE_BITS]) return true;
    return false;
}

// Takes from the frame what lies beyond the stack's limit, since that is another's.
static bool make_room(Checker *checker, Extent *frame) {
    StackRange *stack = &checker->cpu->shadow.stack;
    uint32_t pointer = checker->cpu->reg[REG_SP], bytes = frame->size;
    if (frame->address - stack->floor <= stack->top - stack->floor) return true;
    if (checker->is_fast) return false;
    if (overflows(stack, pointer, bytes)) stack->is_whole = false; // its limit may have been raised since
    if (pointer - stack->floor > stack->top - stack->floor || overflows(stack, pointer, bytes)) stack_enter(checker);
    if (overflows(stack, pointer, bytes) && checks(checker, CHECK_STACK) && !report_overflow(checker, bytes))
        return false;
    if (bytes <= pointer) lower_floor(stack, frame->address);
    if (overflows(stack, pointer, bytes) || bytes > pointer)
        *frame = (Extent){stack->limit, stack->limit ? pointer - stack->limit : 0};
    return true;
}

bool stack_grow(Checker *checker, uint32_t bytes) {
    Extent frame = {checker->cpu->reg[REG_SP] - bytes, bytes};
    if (!make_room(checker, &frame) || (checker->is_fast && may_be_watched(checker->cpu, frame))) return false;
    if (memory_permissions(checker->cpu->memory, frame.address) & ACCESS_WRITE) shadow_define(checker, frame, false);
    return true;
}

// The code around a packet. clang's scheduler does not know that a change of the stack pointer bounds the accesses to
// alloca's memory and to variable arguments, so within a basic block they may be on either side of it.

enum { PACKETS_TO_SEARCH = 16, MAX_UNBOUNDED_ALLOCA = 8 << 20 };

// These two step to the neighbour, if that is in the same basic block.
static bool step_back(const Cpu *cpu, Packet *packet) {
    return cpu_fetch(cpu, packet_start(cpu, packet->address - 4, 0), packet, &(Event){0}) &&
           !(packet->flags & ROW_BRANCH);
}

static bool step_on(const Cpu *cpu, Packet *packet) {
    return !(packet->flags & ROW_BRANCH) && cpu_fetch(cpu, packet_next_address(packet), packet, &(Event){0});
}

static bool reads_stack_pointer(const Insn *insn) {
    FOR_EACH_BIT(i, insn_is(insn, ROW_LOAD | ROW_STORE | ROW_SYSTEM) ? 0 : insn->row->reads)
        if (insn->reg[i] == REG_SP) return true;
    return false;
}

// For alloca, the compiler works out the new pointer in another register, which may be some packets before.
bool stack_move(Checker *checker, const Insn *insn, uint32_t pointer) {
    Cpu *cpu = checker->cpu;
    uint32_t old = cpu->reg[REG_SP];
    bool is_alloca = reads_stack_pointer(insn), has_stores = false, may_be_in_use = false;
    Packet packet = {.address = checker->pc};
    for (unsigned left = insn_is(insn, ROW_LOAD | ROW_SYSTEM) ? 0 : PACKETS_TO_SEARCH; left && step_back(cpu, &packet);
         left--) {
        FOR_EACH_INSN(earlier, &packet)
            if (insn_opcode(earlier) == OP_A2_sub && reads_stack_pointer(earlier))
                is_alloca = true, may_be_in_use = has_stores, left = 1;
        has_stores |= packet.flags & ROW_STORE;
    }
    is_alloca &= cpu->shadow.stack.limit || labs((int32_t)(old - pointer)) <= MAX_UNBOUNDED_ALLOCA;
    if (is_alloca && (int32_t)(old - pointer) <= 0) return true;
    if (is_alloca)
        return may_be_in_use ? make_room(checker, &(Extent){pointer, old - pointer})
                             : stack_grow(checker, old - pointer);
    cpu->reg[REG_SP] = pointer;
    stack_enter(checker);
    cpu->reg[REG_SP] = old;
    return true;
}

bool stack_moves_nearby(const Checker *checker) {
    Packet own, packet;
    if (!cpu_fetch(checker->cpu, checker->pc, &own, &(Event){0})) return false;
    packet = own;
    for (unsigned left = PACKETS_TO_SEARCH; left && step_back(checker->cpu, &packet); left--)
        if (stack_pointer_writer(&packet) >= 0 && (!stack_growth(&packet) || stack_growth(&packet) == STACK_MOVES))
            return true;
    packet = own;
    for (unsigned left = PACKETS_TO_SEARCH; left && step_on(checker->cpu, &packet); left--)
        if (stack_growth(&packet) == STACK_MOVES) return true;
    return false;
}

int stack_pointer_writer(const Packet *packet) {
    FOR_EACH_INSN(insn, packet)
        FOR_EACH_BIT(i, insn->row->writes)
            if (insn->reg[i] == REG_SP) return (int)(insn - packet->insns);
    return -1;
}

// Start-up code, which has no frame yet, pushes by a store that comes first.
bool stack_is_dead_at(const Cpu *cpu, uint32_t address, uint32_t growth) {
    const StackRange *stack = &cpu->shadow.stack;
    uint32_t pointer = cpu->reg[REG_SP] - growth;
    return pointer - 1 - address < DEAD_STACK_BYTES && address >= stack->floor && pointer <= stack->top &&
           cpu->reg[REG_FP];
}
