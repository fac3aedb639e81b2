#include "exec/translate/capture.h"

#include "exec/cpu/inspector.h"

_Static_assert((int)CAPTURE_MAX_OPERATIONS <= (int)PLAN_SPARE_OPERATIONS, "a plan has room for them");

static void insert(Plan *plan, unsigned *at, Operation operation) {
    Operation *place = &plan->operations[(*at)++];
    memmove(place + 1, place, (size_t)(plan->operations + plan->count++ - place) * sizeof *place);
    *place = operation;
}

static Operation copy(unsigned source, uint8_t from) {
    return (Operation){.row = &isa_rows[OP_A2_tfr], .slot = {(uint8_t)(FIRST_SOURCE_SLOT + source), from}};
}

static bool makes_access(const Operation *operation, unsigned insn) {
    return operation->row->flags & (ROW_LOAD | ROW_STORE) && operation->mode != MODE_PROBE && operation->insn == insn;
}

static unsigned first_branch(const Plan *plan) {
    unsigned at = 0;
    while (at < plan->count && !operation_branches(&plan->operations[at])) at++;
    return at;
}

// A probe leaves its address in SLOT_PROBED. Just before the access, it sees the same operands and the same guard.
static void capture_access(Plan *plan, unsigned source, unsigned insn) {
    unsigned at = 0, branch = first_branch(plan);
    while (!makes_access(&plan->operations[at], insn)) at++;
    Operation probe = plan->operations[at];
    probe.mode = MODE_PROBE;
    probe.duties &= ~DUTY_PROPAGATE; // it takes those that can fail, which nothing may after the watch
    plan->operations[at].duties &= DUTY_PROPAGATE;
    if (at > branch) at = branch;
    if (probe.row->flags & ROW_GUARDED)
        insert(plan, &at, (Operation){.row = &isa_rows[OP_A2_tfrsi], .slot = {SLOT_PROBED}, .imm = {NO_ACCESS}});
    insert(plan, &at, probe);
    insert(plan, &at, copy(source, SLOT_PROBED));
}

unsigned plan_capture(Plan *plan, const Watch *watch) {
    for (unsigned i = 0; i < watch->source_count; i++)
        if (watch->sources[i].is_access)
            capture_access(plan, i, watch->sources[i].index);
        else
            insert(plan, &(unsigned){0}, copy(i, watch->sources[i].index));
    return first_branch(plan);
}
