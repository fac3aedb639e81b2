#include "sim/core/snapshot.h"

#include "sim/core/cycle_model.h"
#include "sim/core/monitor.h"
#include "sim/core/os_ops.h"
#include "sim/core/page_store.h"
#include "sim/core/reservations.h"
#include "sim/core/scheduler.h"

#include <stdlib.h>
#include <string.h>

struct Snapshot {
    MemoryCopy *memory, *monitored[MONITOR_MEMORIES];
    MachineState state;
    size_t bytes;
    uint8_t data[]; // the system's state, each thread, the timing model's state, and the monitor's
};

static size_t thread_bytes(const Machine *machine) { return sizeof(Thread) + machine->os->thread_bytes; }

static bool save_monitor(Monitor *monitor, Snapshot *snapshot, uint8_t *data, Failure *failure) {
    memcpy(data, monitor->state, monitor->state_bytes);
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++) {
        if (!monitor->stores[i] && !(monitor->stores[i] = page_store_open(monitor->memories[i], 0)))
            return fail(failure, FAILURE_SIMULATOR, "out of memory");
        if (!(snapshot->monitored[i] = page_store_save(monitor->stores[i], failure))) return false;
    }
    return true;
}

// It comes after the guest's memory, whose restoring it takes for changes.
static bool restore_monitor(Monitor *monitor, const Snapshot *snapshot) {
    memcpy(monitor->state, (const uint8_t *)snapshot + snapshot->bytes - monitor->state_bytes, monitor->state_bytes);
    monitor->restored(monitor);
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++)
        if (!page_store_restore(snapshot->monitored[i])) return false;
    return true;
}

Snapshot *snapshot_take(Machine *machine, Failure *failure) {
    const CycleModel *model = machine->cycle_model;
    size_t bytes = sizeof(Snapshot) + machine->os->state_bytes + machine->state.thread_count * thread_bytes(machine) +
                   (model ? model->state_bytes : 0) + (machine->monitor ? machine->monitor->state_bytes : 0);
    if (!machine->page_store) machine->page_store = page_store_open(machine->memory, machine->blank);
    Snapshot *snapshot = machine->page_store ? malloc(bytes) : NULL;
    if (!snapshot) {
        fail(failure, FAILURE_SIMULATOR, "out of memory");
        return NULL;
    }
    *snapshot = (Snapshot){page_store_save(machine->page_store, failure), {0}, machine->state, bytes};
    uint8_t *next = mempcpy(snapshot->data, machine->os_state, machine->os->state_bytes);
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        next = mempcpy(next, machine->threads[i], thread_bytes(machine));
    if (model) next = mempcpy(next, model->state, model->state_bytes);
    if (snapshot->memory && (!machine->monitor || save_monitor(machine->monitor, snapshot, next, failure)))
        return snapshot;
    snapshot_destroy(snapshot);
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
    if (!set_thread_count(machine, snapshot->state.thread_count) || !page_store_restore(snapshot->memory) ||
        (machine->monitor && !restore_monitor(machine->monitor, snapshot))) {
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
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++) page_store_release(snapshot->monitored[i]);
    free(snapshot);
}

size_t snapshot_own_bytes(const Snapshot *snapshot) { return snapshot->bytes; }

size_t snapshots_shared_bytes(const Machine *machine) {
    size_t bytes = machine->page_store ? page_store_bytes(machine->page_store) : 0;
    for (unsigned i = 0; machine->monitor && i < MONITOR_MEMORIES; i++)
        if (machine->monitor->stores[i]) bytes += page_store_bytes(machine->monitor->stores[i]);
    return bytes;
}
