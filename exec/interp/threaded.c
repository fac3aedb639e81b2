#include "exec/interp/threaded.h"

#include "exec/profile/edge_counters.h"
#include "exec/hooks/hook.h"
#include "exec/cpu/cpu.h"

BlockExit run_head(HANDLER_PARAMETERS) {
    if (STACK_IS_DEEP) return leave(cpu, fuel, op->address, EXIT_LOOKUP);
    if (UNLIKELY(!op->countdown)) return leave(cpu, fuel, op->address, EXIT_HOT);
    op->countdown--;
    CONTINUE_AT(op->body);
}

BlockExit run_unplanned(HANDLER_PARAMETERS) {
    (void)map;
    return leave(cpu, fuel, op->address, EXIT_LOOKUP);
}

BlockExit run_end(HANDLER_PARAMETERS) {
    if (UNLIKELY(op->way)) way_take(op->way, cpu, op[1].target);
    TAKE_EXIT(op + 1);
}

BlockExit run_unlinked(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, fuel, op->target, EXIT_UNLINKED);
}

BlockExit run_slow_path(HANDLER_PARAMETERS) {
    (void)map;
    cpu->runner.op = op;
    return leave(cpu, fuel - cost_before(op), op->packet, EXIT_SLOW_PATH);
}

static BlockExit run_not_taken(HANDLER_PARAMETERS) {
    (void)cpu, (void)op, (void)fuel, (void)map;
    return EXIT_HOT;
}

// With no fuel, a branch that is taken comes straight back, having set PC.
static __attribute__((noinline)) BlockExit run_alone(Cpu *cpu, const Op *branch, const SoftTlb *map) {
    Op ops[] = {branch[0], {.cost = 1, .target = branch[1].target}, {.run = run_not_taken}};
    return ops->run(cpu, ops, 0, map);
}

// So the handlers of branches need know nothing about counting.
BlockExit run_counted_branch(HANDLER_PARAMETERS) {
    Op *branch = op + 1, *exit = op + 2;
    BlockExit why = run_alone(cpu, branch, map);
    if (why == EXIT_SLOW_PATH) TAIL_CALL run_slow_path(cpu, branch, fuel, map);
    if (why == EXIT_HOT) CONTINUE_AT(exit + 1);
    uint32_t target = cpu->reg[REG_PC];
    if (op->way) way_take(op->way, cpu, target);
    if (op->jump) edge_counters_take(edge_counters_find(op->jump, target), fuel - exit->cost, cpu->reg[REG_SP]);
    if (target == exit->target) TAKE_EXIT(exit);
    JUMP_THROUGH_CACHE(exit, target);
}

BlockExit run_clock(HANDLER_PARAMETERS) {
    unsigned uncounted = fuel_packets(cpu->runner.first_fuel - fuel) + op->packets;
    cpu->counters.packets += uncounted;
    for (unsigned i = 0; i < 2; i++) cpu->reg[op->slot[i]] = cpu_read(cpu, op->slot[i]);
    cpu->counters.packets -= uncounted;
    CONTINUE_AT(op + 1);
}

BlockExit run_watch(HANDLER_PARAMETERS) {
    const Watch *watch = op->watch;
    uint32_t *sources = cpu->runner.sources;
    bool passes = !watch->always_notifies;
    for (unsigned i = 0; i < watch->source_count; i++) sources[i] = cpu->reg[op->slot[i]];
    for (unsigned i = 0; passes && i < watch->filter_count; i++) passes = filter_passes(&watch->filters[i], sources);
    if (!passes) watch->notify(watch, cpu);
    if (watch->banks.count && banks_conflict(sources[0], sources[1])) {
        ++*watch->banks.count;
        cpu->runner.pace += (uint64_t)watch->banks.cycles << PACE_CYCLE_SHIFT;
    }
    CONTINUE_AT(op + 1);
}
