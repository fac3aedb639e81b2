#include "sim/linux/call_uses.h"

#include "sim/linux/call.h"

enum { MAX_PIECES = 1024, EXIT = 93, EXIT_GROUP };

// C libraries pass whatever their registers hold for the arguments that only some forms of a call have.
static bool is_always_used(ArgKind kind) {
    return kind == ARG_INT || kind == ARG_SIZE || kind == ARG_FD || kind == ARG_SIGNAL || kind == ARG_WIDE ||
           (kind >= ARG_DIRECTORY && kind <= ARG_VECTOR_OUT);
}

static bool list_pieces(const Call *call, CallUse use, CallUseVisitor *visit, void *context) {
    uint32_t count = use.size <= MAX_PIECES ? use.size : 0, piece[2];
    if (!visit(context, &(CallUse){USE_READ, use.call, use.address, count * sizeof piece})) return false;
    for (uint32_t i = 0; i < count && memory_peek(call->machine->memory, use.address + i * 8, piece, sizeof piece); i++)
        if (!visit(context, &(CallUse){use.kind, use.call, piece[0], piece[1]})) return false;
    return true;
}

static bool list_argument(const Call *call, const CallRow *row, unsigned index, CallUseVisitor *visit, void *context) {
    ArgKind kind = row->args[index];
    if (!is_always_used(kind) || (index && row->args[index - 1] == ARG_FUTEX_OP)) return true;
    if (!visit(context, &(CallUse){USE_REGISTER, row->name, index, 0})) return false;
    CallUse use = {kind == ARG_BYTES_IN || kind == ARG_VECTOR_IN ? USE_READ : USE_WRITE, row->name, call->arg[index],
                   index + 1 < CALL_ARGS ? call->arg[index + 1] : 0};
    switch (kind) {
    case ARG_PATH ... ARG_TEXT: return visit(context, &(CallUse){USE_TEXT, row->name, use.address, 0});
    case ARG_BYTES_IN:
    case ARG_BYTES_OUT: return visit(context, &use);
    case ARG_VECTOR_IN:
    case ARG_VECTOR_OUT: return list_pieces(call, use, visit, context);
    default: return true;
    }
}

bool call_list_uses(Machine *machine, Thread *thread, CallUseVisitor *visit, void *context) {
    Call call = call_of(machine, thread);
    const CallRow *row = call_row(call.number);
    for (unsigned i = 0; row && i < CALL_ARGS; i++)
        if (!list_argument(&call, row, i, visit, context)) return false;
    // A child has all its parent's blocks, and seldom frees them before it exits.
    bool ends = call.number == EXIT_GROUP || (call.number == EXIT && machine->state.thread_count == 1);
    return !ends || machine->forked || call.task->vm_child || visit(context, &(CallUse){.kind = USE_EXIT});
}
