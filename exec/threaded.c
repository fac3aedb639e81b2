#include "exec/threaded.h"

#include "exec/handlers.h"

Leave run_exit(HANDLER_PARAMETERS) { TAKE_EXIT(op + 1); }

Leave run_unlinked(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, meter, op->target, LEAVE_UNLINKED);
}

Leave run_missed(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, meter, cpu->reg[REG_PC], LEAVE_MISSED);
}

Leave run_slow_path(HANDLER_PARAMETERS) {
    (void)map;
    return leave(cpu, meter - meter_cost(op->packets, op->instructions, op->hvx_instructions), op->packet,
                 LEAVE_SLOW_PATH);
}

Leave run_head(HANDLER_PARAMETERS) {
    if (LIKELY(--op->patience)) CONTINUE_AT(op + 1);
    cpu->runner.op = op;
    return leave(cpu, meter, op->address, LEAVE_WARM);
}
