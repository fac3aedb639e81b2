// The settings that only a standalone program has.
#pragma once

#include "sim/devices/options.h"
#include "sim/core/state.h"

enum { MAX_LOADED_FILES = 8 };

typedef enum LoadKind {
    LOAD_ELF,
    LOAD_MOVED_ELF, // its lowest segment goes to the address, and the others keep their distance
    LOAD_BYTES,
} LoadKind;

// A file that is loaded after the program.
typedef struct LoadedFile {
    const char *path;
    LoadKind kind;
    uint32_t address; // physical
} LoadedFile;

typedef struct StandaloneOptions {
    const char *search_directory; // where a file that does not exist is looked for next, or NULL
    const char *streams[3];       // files that stand for the standard streams, or NULL
    uint8_t memory_fill;          // the bytes of untouched memory
    bool allow_host_commands;
    LoadedFile files[MAX_LOADED_FILES]; // up to the first without a path
    DeviceOptions devices;
} StandaloneOptions;

static inline const StandaloneOptions *standalone_options(const Machine *machine) { return machine->os_options; }
