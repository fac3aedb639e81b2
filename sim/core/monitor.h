// What a machine needs of the checker, beyond what its engines do.
#pragma once

#include "sim/core/page_store.h"
#include "sim/core/state.h"
#include "exec/cpu/inspector.h"

enum { MONITOR_MEMORIES = MAP_COUNT + 1 };

typedef struct Monitor Monitor;
struct Monitor {
    Inspector inspector;

    // All its state, which a snapshot holds. The stores are opened with the first.
    Memory *memories[MONITOR_MEMORIES];
    PageStore *stores[MONITOR_MEMORIES];
    void *state;
    size_t state_bytes;

    bool (*restart)(Monitor *monitor, Failure *failure); // on the machine's new memory
    void (*restored)(Monitor *monitor);                  // from a snapshot

    // Before a thread runs, and after the system has served whatever stopped it.
    void (*resume)(Monitor *monitor, Thread *thread);
    void (*served)(Monitor *monitor, CpuStop stop);

    // Whether the packet that has just taken the slow path has made some of these bytes undefined, or freed them.
    bool (*is_origin)(const Monitor *monitor, uint32_t address, uint32_t size);

    const struct Diagnosis *finding; // the latest: its title, reason and advice
};

static inline bool halt_is_finding(const Machine *machine, MachineHalt halt) {
    return halt.kind == HALT_FAULT && machine_thread(machine)->cpu.event.cause == CAUSE_FINDING;
}
