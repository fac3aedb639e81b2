#include "sim/core/reservations.h"

#include "exec/memory/changes.h"
#include "exec/memory/mmu.h"
#include "exec/memory/reservations.h"
#include "exec/memory/soft_tlb.h"

enum { RESERVATION_FLAGS = 3, RESERVES_DOUBLEWORD = 2 };

static uint32_t *reservation_of(Thread *thread) { return &thread->cpu.reg[REG_RESERVATION]; }

static uint64_t present_value(const Machine *machine, const Reserved *reserved) {
    uint64_t value = 0;
    memory_peek(machine->memory, reserved->address, &value, reserved->size);
    return value;
}

void reservation_unwatch(Machine *machine, Thread *thread) {
    if (thread->reserved.size) memory_release_reservation(machine->memory, reservation_of(thread));
}

void reservation_watch(Machine *machine, Thread *thread) {
    const Reserved *reserved = &thread->reserved;
    if (!reserved->size || !*reservation_of(thread)) return;
    if (!memory_reserve(machine->memory, reserved->address, reserved->size, reservation_of(thread)))
        *reservation_of(thread) = 0;
    memory_expel(machine->memory, reserved->address >> PAGE_BITS, ACCESS_WRITE);
}

// Stores have broken it already. What a system call or a second mapping has written shows only in the value.
void reservation_resume(Machine *machine, Thread *thread) {
    const Reserved *reserved = &thread->reserved;
    if (!reserved->size) return;
    reservation_unwatch(machine, thread);
    if (*reservation_of(thread) && present_value(machine, reserved) != reserved->value) *reservation_of(thread) = 0;
    thread->reserved.size = 0;
}

void reservation_suspend(Machine *machine, Thread *thread) {
    uint32_t reservation = *reservation_of(thread);
    if (!reservation) return;
    Translation found = mmu_translate(&thread->cpu, reservation & ~RESERVATION_FLAGS, ACCESS_NONE);
    if (found.cause) { // its TLB entry has gone since
        *reservation_of(thread) = 0;
        return;
    }
    thread->reserved = (Reserved){.address = found.physical, .size = reservation & RESERVES_DOUBLEWORD ? 8 : 4};
    thread->reserved.value = present_value(machine, &thread->reserved);
    reservation_watch(machine, thread);
}

void reservation_drop(Machine *machine, Thread *thread) {
    reservation_unwatch(machine, thread);
    *reservation_of(thread) = thread->reserved.size = 0;
}

void reservations_drop_shared(Machine *machine) {
    for (unsigned i = 0; memory_has_reservations(machine->memory) && i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        if (thread->reserved.size && memory_is_shared(machine->memory, thread->reserved.address))
            reservation_drop(machine, thread);
    }
}
