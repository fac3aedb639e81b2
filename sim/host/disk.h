// The limit on how much the guest's processes, together, may grow files. A file counts by its size, holes included,
// since a shared mapping can fill those unseen. Each name that the guest makes counts as one block.
#pragma once

#include "sim/host/host_path.h"

#include <sys/stat.h>

typedef struct Disk Disk;

Disk *disk_create(uint64_t limit); // NULL if the host has no memory
void disk_destroy(Disk *disk);

// What a call is about to do.
typedef struct DiskChange {
    enum { DISK_UNTOUCHED, DISK_ADDS_NAME, DISK_LINKS, DISK_REMOVES_NAME, DISK_RESIZES, DISK_EMPTIES } kind;
    struct stat before;   // of the file that loses a name or changes its size
    int file;             // the host's descriptor of one that is resized
    const HostPath *link; // the new name of a link
    uint64_t growth;      // at most
    uint64_t hidden;      // the part of it that the size will not show
} DiskChange;

// Gives 0 or -ENOSPC. Either way, disk_end must follow with the call's result.
int disk_begin(Host *host, long call, const HostArg *args, const long *raw, const HostPath *paths, DiskChange *change);
void disk_end(Host *host, const DiskChange *change, int64_t result);

// Counts the messages with descriptors that have been sent and not yet received. The disk may be NULL.
void disk_note_passing(Disk *disk, int messages);
