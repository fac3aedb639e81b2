// Checks a recording, and takes out of it what one process needs.
#pragma once

#include "sim/host/recording.h"
#include "base/failure.h"

typedef struct Bytes {
    uint8_t *data;
    size_t size, room;
} Bytes;

typedef struct RecordedProcess {
    uint32_t number;
    size_t parent;      // its index, which is lower
    uint64_t inherited; // bytes of the parent's entries
    bool is_descendant; // of the chosen one
    Bytes entries;      // its own
    Ending ending;
} RecordedProcess;

// What a descendant printed, when the chosen process had come so far in its entries.
typedef struct ChildOutput {
    uint64_t position;
    int stream;
    size_t start, size; // in Recording.printed
} ChildOutput;

typedef struct Recording {
    Bytes entries; // whole ones, from the start of the run
    Ending ending;
    RecordedProcess *processes;
    size_t process_count, process_room;
    ChildOutput *outputs;
    size_t output_count, output_room;
    Bytes printed;
} Recording;

// Whatever the result, the recording must be released.
bool recording_read(Recording *recording, const char *path, uint32_t process, Failure *failure);
void recording_release(Recording *recording);

// False unless a whole entry is there.
bool recording_entry_at(const Recording *recording, uint64_t position, RecordedEntry *entry);
