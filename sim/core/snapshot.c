#include "sim/core/snapshot.h"

#include "sim/core/cycle_model.h"
#include "sim/core/os_ops.h"
#include "sim/core/page_store.h"
#include "sim/core/reservations.h"
#include "sim/core/scheduler.h"

#include <stdlib.h>
#include <string.h>

struct Snapshot {
    MemoryCopy *memory;
    MachineState state;
    size_t bytes;
    uint8_t data[]; // the system's state, then each thread, then the timing model's state
};

static size_t thread_bytes(const Machine *machine) { return sizeof(Thread) + machine->os->thread_bytes; }

Snapshot *snapshot_take(Machine *machine, Failure *failure) {
    const CycleModel *model = machine->cycle_model;
    size_t bytes = sizeof(Snapshot) + machine->os->state_bytes + machine->state.thread_count * thread_bytes(machine) +
                   (model ? model->state_bytes : 0);
    if (!machine->page_store) machine->page_store = page_store_open(machine->memory, machine->blank);
    Snapshot *snapshot = machine->page_store ? malloc(bytes) : NULL;
    if (!snapshot) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *snapshot = (Snapshot){page_store_save(machine->page_store, failure), machine->state, bytes};
    uint8_t *next = mempcpy(snapshot->data, machine->os_state, machine->os->state_bytes);
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        next = mempcpy(next, machine->threads[i], thread_bytes(machine));
    if (model) memcpy(next, model->state, model->state_bytes);
    if (snapshot->memory) return snapshot;
    free(snapshot);
    return NULL;
}

static bool set_thread_count(Machine *machine, unsigned count) {
    while (machine->state.thread_count > count) machine_remove_thread(machine, machine_thread(machine));
    while (machine->state.thread_count < count)
        if (!machine_add_thread(machine, &machine_thread(machine)->cpu)) return false;
    return true;
}

bool snapshot_restore(Machine *machine, const Snapshot *snapshot, Failure *failure) {
    if (!page_store_holds(machine->page_store, snapshot->memory))
        return fail(failure, FAILURE_SIMULATOR, "the snapshot is of another machine, or from before an execve");
    if (!set_thread_count(machine, snapshot->state.thread_count) || !page_store_restore(snapshot->memory)) {
        fail(&machine->failure, FAILURE_SIMULATOR, "out of memory");
        machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
        *failure = machine->failure;
        return false;
    }
    for (unsigned i = 0; i < machine->state.thread_count; i++) reservation_unwatch(machine, machine->threads[i]);
    machine->state = snapshot->state;
    if (machine->os->will_restore) machine->os->will_restore(machine, snapshot->data);
    memcpy(machine->os_state, snapshot->data, machine->os->state_bytes);
    const uint8_t *threads = snapshot->data + machine->os->state_bytes;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        memcpy(machine->threads[i], threads + i * thread_bytes(machine), thread_bytes(machine));
        reservation_watch(machine, machine->threads[i]);
    }
    CycleModel *model = machine->cycle_model;
    if (model) model->restore(model, threads + machine->state.thread_count * thread_bytes(machine));
    return true;
}

void snapshot_destroy(Snapshot *snapshot) {
    if (!snapshot) return;
    page_store_release(snapshot->memory);
    free(snapshot);
}

size_t snapshot_own_bytes(const Snapshot *snapshot) { return snapshot->bytes; }
