// Shared memory changes without a call that says how. So a recorder keeps a copy of each object that the guest maps,
// and compares the two around every call that lets something else write to it.
#pragma once

#include "sim/host/recording_writer.h"

typedef struct SharedObject {
    int descriptor;
    bool is_file, is_writable;
    dev_t device;
    ino_t inode;
    uint64_t size;
    uint64_t start, end; // of the part that has been mapped
    uint8_t *copy;       // of that part, or NULL if this place is free
} SharedObject;

typedef struct SharedObjects {
    unsigned count; // none from here on is in use
    bool has_relatives;
    bool exposed; // relatives may be running, so the copies must stay as they are until the next comparison
    SharedObject objects[MAX_SHARED_OBJECTS];
} SharedObjects;

// `file` is the host's descriptor for the one that the call maps or changes, or -1.
void shared_before_call(SharedObjects *shared, long call, const HostArg *args, int file);
void shared_after_call(SharedObjects *shared, RecordingWriter *writer, long call, const HostArg *args, int file);

void shared_release(SharedObjects *shared);
