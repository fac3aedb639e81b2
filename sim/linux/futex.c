// Futexes.
#include "sim/linux/syscalls.h"

#include "sim/linux/completion.h"
#include "sim/linux/futex_queues.h"

#include <linux/futex.h>

int futex_wake(Machine *machine, uint32_t address, uint32_t bits, int count) {
    int woken = 0;
    for (Thread *thread; woken < count && (thread = futex_first_waiter(machine, address, bits)); woken++)
        call_finish(machine, thread, 0);
    return woken;
}

static int64_t join_queue(Call *call, uint32_t bits, bool shared) {
    Wait *wait = &call->task->wait;
    if (!call->again) {
        wait->futex = call->arg[0];
        wait->futex_bits = bits;
        futex_enqueue(call->machine, call->thread);
    }
    if (call_time_left(call) == 0) return -ETIMEDOUT;
    return call_block(call, shared ? WAIT_POLLING : WAIT_THREAD,
                      wait->deadline == NEVER ? INTERRUPT_MAY_RESTART : INTERRUPT_FAILS);
}

// Another process cannot wake us, so a word that it can reach is watched for a change instead.
static bool is_shared(const Call *call) {
    return !(call->arg[1] & FUTEX_PRIVATE_FLAG) && call->process->pages[call->arg[0] >> LINUX_PAGE_BITS] & PAGE_SHARED;
}

static int64_t wait_for_wake(Call *call, uint32_t bits, int clock) {
    uint32_t value;
    if (!bits) return -EINVAL;
    TRY(call_set_deadline(call, call->arg[3], clock));
    if (!call->again || is_shared(call)) {
        TRY(guest_read(call, call->arg[0], &value, sizeof value));
        if (value != call->arg[2]) return call->again ? 0 : -EAGAIN;
    }
    return join_queue(call, bits, is_shared(call));
}

static int64_t requeue(Call *call, bool compare) {
    uint32_t from = call->arg[0], to = call->arg[4], value;
    if (call_int(call, 2) < 0 || call_int(call, 3) < 0 || to % 4) return -EINVAL;
    if (compare) {
        TRY(guest_read(call, from, &value, sizeof value));
        if (value != call->arg[5]) return -EAGAIN;
    }
    int count = futex_wake(call->machine, from, ~0u, call_int(call, 2));
    const Thread *first = NULL; // it comes round again if both words are one
    for (int moved = 0; moved < call_int(call, 3); moved++) {
        Thread *thread = futex_first_waiter(call->machine, from, ~0u);
        if (!thread || thread == first) break;
        first = first ?: thread;
        task_of(thread)->wait.futex = to;
        futex_enqueue(call->machine, thread);
        count++;
    }
    return count;
}

static int at_least_one(int count) { return count > 0 ? count : 1; }

static int64_t operate_and_wake(Call *call) {
    uint32_t code = call->arg[5], operation = code >> 28 & 7, comparison = code >> 24 & 15;
    int32_t operand = (int32_t)(code << 8) >> 20, bound = (int32_t)(code << 20) >> 20, old;
    if (code >> 28 & FUTEX_OP_OPARG_SHIFT) operand = (int32_t)(1u << (operand & 31));
    if (operation > FUTEX_OP_XOR || comparison > FUTEX_OP_CMP_GE) return -ENOSYS;
    if (call->arg[4] % 4) return -EINVAL;
    TRY(guest_read(call, call->arg[4], &old, sizeof old));
    const uint32_t results[] = {operand, (uint32_t)old + operand, old | operand, old & ~operand, old ^ operand};
    const bool tests[] = {old == bound, old != bound, (old < bound), old <= bound, (old > bound), old >= bound};
    TRY(guest_write(call, call->arg[4], &results[operation], sizeof old));
    int woken = futex_wake(call->machine, call->arg[0], ~0u, at_least_one(call_int(call, 2)));
    if (tests[comparison]) woken += futex_wake(call->machine, call->arg[4], ~0u, at_least_one(call_int(call, 3)));
    return woken;
}

// There are no priorities to inherit, so these are plain locks whose word holds the owner.
static int64_t lock(Call *call, bool wait) {
    uint32_t *word = guest_span(call, call->arg[0], sizeof *word, ACCESS_WRITE);
    if (!word) return -EFAULT;
    int32_t owner = (int32_t)(*word & FUTEX_TID_MASK);
    if (owner == call->task->id) return -EDEADLK;
    if (!owner) {
        *word |= call->task->id;
        return 0;
    }
    if (!wait) return -EAGAIN;
    TRY(call_set_deadline(call, call->arg[3], CLOCK_KIND_CALENDAR));
    *word |= FUTEX_WAITERS;
    int64_t result = join_queue(call, ~0u, is_shared(call));
    return result == -EINTR ? CALL_RESTARTED : result;
}

static int64_t unlock(Call *call) {
    uint32_t *word = guest_span(call, call->arg[0], sizeof *word, ACCESS_WRITE);
    if (!word) return -EFAULT;
    if ((int32_t)(*word & FUTEX_TID_MASK) != call->task->id) return -EPERM;
    Thread *next = futex_first_waiter(call->machine, call->arg[0], ~0u);
    *word = next ? task_of(next)->id | FUTEX_WAITERS : 0;
    if (next) call_finish(call->machine, next, 0);
    return 0;
}

void futex_abandon(Machine *machine, uint32_t address, int32_t owner, bool inherits_priority) {
    uint32_t *word = address % 4 ? NULL : memory_span(machine->memory, address, sizeof *word, ACCESS_WRITE);
    if (!word || (int32_t)(*word & FUTEX_TID_MASK) != owner) return;
    Thread *next = *word & FUTEX_WAITERS ? futex_first_waiter(machine, address, ~0u) : NULL;
    *word = (*word & FUTEX_WAITERS) | FUTEX_OWNER_DIED | (next && inherits_priority ? task_of(next)->id : 0);
    if (next) call_finish(machine, next, 0);
}

int64_t sys_futex(Call *call) {
    uint32_t operation = call->arg[1] & FUTEX_CMD_MASK;
    int clock = call->arg[1] & FUTEX_CLOCK_REALTIME ? CLOCK_KIND_CALENDAR : CLOCK_KIND_STEADY;
    int count = at_least_one(call_int(call, 2));
    if (call->arg[0] % 4) return -EINVAL;
    switch (operation) {
    case FUTEX_WAIT: return wait_for_wake(call, ~0u, DURATION);
    case FUTEX_WAIT_BITSET: return wait_for_wake(call, call->arg[5], clock);
    case FUTEX_WAKE: return futex_wake(call->machine, call->arg[0], ~0u, count);
    case FUTEX_WAKE_BITSET:
        return call->arg[5] ? futex_wake(call->machine, call->arg[0], call->arg[5], count) : -EINVAL;
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE: return requeue(call, operation == FUTEX_CMP_REQUEUE);
    case FUTEX_WAKE_OP: return operate_and_wake(call);
    case FUTEX_LOCK_PI:
    case FUTEX_TRYLOCK_PI: return lock(call, operation == FUTEX_LOCK_PI);
    case FUTEX_UNLOCK_PI: return unlock(call);
    default: return call_unsupported(call, "operation", operation, -ENOSYS);
    }
}
