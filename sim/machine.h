// Puts a machine together: a host, a program, and the operating system that the program expects.
#pragma once

#include "sim/linux/options.h"
#include "sim/standalone/options.h"
#include "sim/check/options.h"
#include "sim/core/stepping.h"

typedef enum OsKind { OS_DETECT, OS_LINUX, OS_STANDALONE } OsKind;

// Each room gets its own part. A limit of 0 stands for the default. The strings and streams must outlast the machine.
typedef struct MachineOptions {
    OsKind os;
    uint64_t seed; // of a deterministic or seeded run
    CoreOptions core;
    HostOptions host;
    LinuxOptions kernel;
    StandaloneOptions standalone;
    CheckOptions check;
} MachineOptions;

// Loads the program and leaves it before its first packet. NULL on failure.
Machine *machine_create(const MachineOptions *options, Failure *failure);
void machine_destroy(Machine *machine);
