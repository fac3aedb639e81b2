#include "sim/linux/completion.h"

#include "sim/linux/strace.h"
#include "sim/core/scheduler.h"

void call_finish(Machine *machine, Thread *thread, int64_t result) {
    if (machine->options.strace) {
        Call call = call_of(machine, thread);
        strace_line(&call, result);
    }
    Task *task = task_of(thread);
    machine_wake(machine, thread);
    task->wait = (Wait){0};
    // After an interruption, the handler starts under the call's mask, and its return brings the usual one back.
    if (task->mask_is_temporary && result != -EINTR) {
        task->blocked = task->usual_blocked;
        task->mask_is_temporary = false;
    }
    if (result == CALL_RESTARTED)
        thread->cpu.reg[REG_PC] = thread->cpu.event.packet;
    else
        thread->cpu.reg[0] = (uint32_t)result;
}
