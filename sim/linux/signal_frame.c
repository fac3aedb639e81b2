#include "sim/linux/signal_frame.h"

#include "sim/linux/saved_vectors.h"
#include "sim/linux/signals.h"
#include "sim/core/user_registers.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum { SMALLEST_STACK = 2048, STACK_DISARMS = 1u << 31 };

typedef struct UserContext {
    uint32_t flags, link;
    SignalStack stack;
    uint32_t padding;
    UserRegisters registers;
    SignalSet blocked[16]; // the kernel uses the first
} UserContext;

typedef struct SignalFrame {
    uint32_t return_code[2]; // only for unwinders to recognise
    SignalInfo info;
    uint8_t info_padding[128 - sizeof(SignalInfo)];
    UserContext context;
    uint64_t vector_ticket; // not the kernel's
} SignalFrame;

_Static_assert(offsetof(SignalFrame, context.registers.pc) == 136 + 24 + 168, "the kernel's layout");
_Static_assert(offsetof(UserContext, blocked) == 216, "the kernel's layout");

static bool is_on_stack(const SignalStack *stack, uint32_t pointer) { return pointer - stack->base - 1 < stack->size; }

SignalStack signal_stack_status(Thread *thread) {
    SignalStack stack = task_of(thread)->stack;
    stack.flags |= !stack.size ? SS_DISABLE : is_on_stack(&stack, thread->cpu.reg[REG_SP]) ? SS_ONSTACK : 0;
    return stack;
}

int signal_stack_set(Thread *thread, const SignalStack *stack) {
    uint32_t mode = stack->flags & ~STACK_DISARMS;
    if (signal_stack_status(thread).flags & SS_ONSTACK) return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
    if (mode != SS_DISABLE && stack->size < SMALLEST_STACK) return -ENOMEM;
    task_of(thread)->stack =
        mode == SS_DISABLE ? (SignalStack){0} : (SignalStack){stack->base, stack->flags & STACK_DISARMS, stack->size};
    return 0;
}

bool signal_frame_push(Machine *machine, Thread *thread, const SignalInfo *info, const SignalAction *action) {
    Cpu *cpu = &thread->cpu;
    Task *task = task_of(thread);
    SignalStack stack = signal_stack_status(thread);
    bool switches = action->flags & SA_ONSTACK && !(stack.flags & (SS_DISABLE | SS_ONSTACK));
    uint32_t address = ((switches ? stack.base + stack.size : cpu->reg[REG_SP]) - sizeof(SignalFrame)) & -8u;
    if (stack.flags & SS_ONSTACK && !is_on_stack(&stack, address)) return false;
    SignalFrame *frame = memory_span(machine->memory, address, sizeof *frame, ACCESS_WRITE);
    if (!frame) return false;

    *frame = (SignalFrame){.info = *info, .context.stack = stack};
    memcpy(frame->return_code, signal_return_code, sizeof signal_return_code);
    user_registers_save(cpu, &frame->context.registers);
    if (!vectors_save(machine, cpu, address + offsetof(SignalFrame, vector_ticket))) return false;
    frame->context.blocked[0] = task->mask_is_temporary ? task->usual_blocked : task->blocked;
    task->mask_is_temporary = false;
    if (stack.flags & STACK_DISARMS) task->stack = (SignalStack){0};

    cpu->reg[0] = info->number;
    cpu->reg[1] = address + offsetof(SignalFrame, info);
    cpu->reg[2] = address + offsetof(SignalFrame, context);
    cpu->reg[REG_SP] = address;
    cpu->reg[REG_LR] = process_of(machine)->signal_return;
    cpu->reg[REG_PC] = action->handler;
    cpu->reg[REG_RESERVATION] = 0;
    cpu_forget_shadow(cpu);
    return true;
}

bool signal_frame_unwind(const Machine *machine, uint32_t registers[32], uint32_t *pc) {
    UserRegisters saved;
    uint32_t address = registers[REG_SP] + offsetof(SignalFrame, context.registers);
    if (*pc - process_of(machine)->signal_return >= sizeof signal_return_code) return false;
    if (!memory_peek(machine->memory, address, &saved, sizeof saved)) return false;
    memcpy(registers, saved.general, sizeof saved.general);
    *pc = saved.pc;
    return true;
}

bool signal_frame_pop(Machine *machine, Thread *thread) {
    Cpu *cpu = &thread->cpu;
    uint32_t frame = cpu->reg[REG_SP];
    UserContext context;
    const void *saved =
        memory_span(machine->memory, frame + offsetof(SignalFrame, context), sizeof context, ACCESS_READ);
    if (!saved || !vectors_restore(machine, cpu, frame + offsetof(SignalFrame, vector_ticket))) return false;
    memcpy(&context, saved, sizeof context);
    user_registers_restore(cpu, &context.registers);
    cpu_forget_shadow(cpu);
    set_blocked_signals(task_of(thread), context.blocked[0]);
    signal_stack_set(thread, &context.stack);
    return true;
}
