#include "exec/interp/threaded.h"

#include "exec/interp/handlers.h"

BlockExit run_exit(HANDLER_PARAMETERS) { TAKE_EXIT(op + 1); }

BlockExit run_unlinked(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, fuel, op->target, EXIT_UNLINKED);
}

BlockExit run_missed(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, fuel, cpu->reg[REG_PC], EXIT_MISSED);
}

BlockExit run_slow_path(HANDLER_PARAMETERS) {
    (void)map;
    return leave(cpu, fuel - fuel_cost(op->packets, op->instructions, op->hvx_instructions), op->packet,
                 EXIT_SLOW_PATH);
}

BlockExit run_head(HANDLER_PARAMETERS) {
    if (LIKELY(--op->hot_threshold)) CONTINUE_AT(op + 1);
    cpu->runner.op = op;
    return leave(cpu, fuel, op->address, EXIT_WARM);
}
