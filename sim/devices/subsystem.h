// The devices round a core: puts them on the bus, wires them together and to the core, and keeps them to the clock.
#pragma once

#include "sim/devices/l2vic.h"
#include "sim/devices/qtimer.h"
#include "sim/core/state.h"
#include "exec/memory/bus.h"

// Plain data, which starts as zeros.
typedef struct Subsystem {
    QTimer timer;
    L2vic vic;
    uint64_t due; // the time at which the timer next needs a look, or 0 for never
} Subsystem;

// Both structures must stay where they are for as long as the machine's memory lasts.
bool subsystem_attach(Machine *machine, Subsystem *subsystem, System *system, const DeviceOptions *options,
                      Failure *failure);

// Between packets: raises in the core whatever is due by now.
void subsystem_update(Machine *machine, Subsystem *subsystem, System *system);

// Of one of the subsystem's devices, or NULL for any other.
const DeviceRegister *subsystem_registers(const Device *device);
