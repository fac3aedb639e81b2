#include "exec/jit/llvm/straight_run.h"

#include "exec/jit/llvm/rehearsal.h"

// Each register is read from its usual place just before its first use, and stored there just after its last change.
static void run_in_locals(const Translator *t, const Stretch *stretch) {
    LLVMValueRef slots[SLOT_COUNT] = {[REG_USR] = t->slots[REG_USR]};
    for (unsigned n = 0; n < stretch->count; n++) {
        const Operation *operation = stretch->operations[n];
        for (const uint8_t *slot = operation->slot; slot < operation->slot + operation->row->reg_count; slot++) {
            if (slots[*slot]) continue;
            slots[*slot] = new_local_slot(t, *slot);
            if (stretch->read_first[*slot]) copy_slot(t, *slot, slots[*slot], t->slots[*slot]);
        }
        call_semantics(t, operation, MODE_TRUSTED, slots, t->target);
        for (unsigned i = 0; i < MAX_REGS; i++) {
            unsigned slot = operation->slot[i];
            if (is_last_write(stretch, n, i)) copy_slot(t, slot, t->slots[slot], slots[slot]);
        }
    }
}

void build_straight_run(const Translator *t, const Stretch *stretch, LLVMBasicBlockRef failed) {
    rehearse_once(t, stretch, failed);
    run_in_locals(t, stretch);
}
