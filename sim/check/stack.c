#include "sim/check/stack.h"

#include "sim/check/findings.h"
#include "sim/core/packet_start.h"
#include "sim/core/symbolizer.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/soft_tlb.h"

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

bool stack_grow(Checker *checker, uint32_t bytes) {
    StackRange *stack = &checker->cpu->shadow.stack;
    uint32_t pointer = checker->cpu->reg[REG_SP];
    Extent frame = {pointer - bytes, bytes};
    if (frame.address - stack->floor > stack->top - stack->floor) {
        if (checker->is_fast) return false;
        if (overflows(stack, pointer, bytes)) stack->is_whole = false; // its limit may have been raised since
        if (pointer - stack->floor > stack->top - stack->floor || overflows(stack, pointer, bytes))
            stack_enter(checker);
        if (overflows(stack, pointer, bytes)) {
            if (checks(checker, CHECK_STACK) && !report_overflow(checker, bytes)) return false;
            frame = (Extent){stack->limit, pointer - stack->limit}; // what lies below is another's
        }
        if (bytes > pointer) return true;
        lower_floor(stack, pointer - bytes);
    }
    if (checker->is_fast && may_be_watched(checker->cpu, frame)) return false;
    shadow_define(checker, frame, false);
    return true;
}

static bool reads_stack_pointer(const Insn *insn) {
    FOR_EACH_BIT(i, insn_is(insn, ROW_LOAD | ROW_STORE) ? 0 : insn->row->reads)
        if (insn->reg[i] == REG_SP) return true;
    return false;
}

// The compiler may work out the new pointer in another register, a few packets before.
bool stack_is_extended_by(const Checker *checker, const Insn *insn) {
    enum { PACKETS_TO_SEARCH = 8 };
    if (reads_stack_pointer(insn)) return true;
    uint32_t address = checker->pc;
    for (unsigned left = insn_is(insn, ROW_LOAD) ? 0 : PACKETS_TO_SEARCH; left; left--) {
        Packet packet;
        address = packet_start(checker->cpu, address - 4, 0);
        if (!cpu_fetch(checker->cpu, address, &packet, &(Event){0}) || packet.flags & ROW_BRANCH) break;
        FOR_EACH_INSN(earlier, &packet)
            if (insn_opcode(earlier) == OP_A2_sub && reads_stack_pointer(earlier)) return true;
    }
    return false;
}

// Start-up code, which has no frame yet, pushes by a store that comes first.
bool stack_is_dead_at(const Cpu *cpu, uint32_t address, uint32_t growth) {
    const StackRange *stack = &cpu->shadow.stack;
    uint32_t pointer = cpu->reg[REG_SP] - growth;
    return pointer - 1 - address < DEAD_STACK_BYTES && address >= stack->floor && pointer <= stack->top && cpu->reg[REG_FP];
}
