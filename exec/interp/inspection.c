#include "exec/interp/inspection.h"

#include "exec/interp/threaded.h"
#include "exec/cpu/inspector.h"

#define CONTINUE_IF(passes)                                         \
    do {                                                            \
        if (!(passes)) TAIL_CALL run_slow_path(cpu, op, fuel, map); \
        CONTINUE_AT(op + 1);                                        \
    } while (0)

static bool are_defined(const Cpu *cpu, const uint8_t *slots, unsigned places) {
    uint32_t undefined = 0;
    FOR_EACH_BIT(i, places) undefined |= cpu->shadow.undefined[slots[i]];
    return !undefined;
}

BlockExit run_serve(HANDLER_PARAMETERS) { CONTINUE_IF(cpu->inspector->serve(cpu->inspector, cpu, op->packet)); }
BlockExit run_require(HANDLER_PARAMETERS) { CONTINUE_IF(are_defined(cpu, op->slot, (1U << op->imm[0]) - 1)); }
BlockExit run_grow(HANDLER_PARAMETERS) { CONTINUE_IF(cpu->inspector->grow_stack(cpu->inspector, cpu, op->imm[0])); }

static __attribute__((noinline)) bool inspect(Cpu *cpu, const Op *op) {
    const Row *row = &isa_rows[inspected_opcode(op)];
    Inspection inspection = {row, op->subject->slot, op->subject->imm, op->packet, op->imm[1], inspected_duties(op)};
    return cpu->inspector->inspect(cpu->inspector, cpu, &inspection);
}

// Most ops only make defined values out of defined ones.
BlockExit run_inspect(HANDLER_PARAMETERS) {
    const Row *row = &isa_rows[inspected_opcode(op)];
    const uint8_t *slots = op->subject->slot;
    if (row->flags & ROW_FAULTS || !are_defined(cpu, slots, row->reads | (row->flags & ROW_GUARDED ? row->writes : 0)))
        CONTINUE_IF(inspect(cpu, op));
    FOR_EACH_BIT(i, row->writes) cpu->shadow.undefined[slots[i]] = 0;
    CONTINUE_AT(op + 1);
}
