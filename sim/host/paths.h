// From the guest's paths to the host's.
#pragma once

#include "sim/host/private.h"

// What a host call is to be given in the place of a guest's path.
typedef struct HostPath {
    int directory;
    const char *path;
    uint64_t resolve; // how openat2 is to follow it
    int target;       // the descriptor for which the path is only a name, or -1
    int held;         // one that path_release closes, or -1
    bool foreign;     // as in Descriptor
    bool lent;        // the target is a foreign descriptor of the guest's
    char storage[PATH_MAX];
} HostPath;

typedef enum PathUse {
    PATH_TO_FILE,     // that exists
    PATH_TO_ANY_FILE, // that may have to be created
    PATH_TO_ENTRY,    // in a directory, which the call adds or removes without looking where it leads
} PathUse;

// paths.c: errors are -errno. A path must be released even if it could not be resolved.
int path_resolve(Host *host, const HostArg *arg, PathUse use, HostPath *resolved);
void path_release(const HostPath *path);
int path_open(Host *host, const HostPath *path, int flags, unsigned mode); // gives the host's descriptor
int directory_change(Host *host, int directory, const char *path);
int64_t directory_name(const Host *host, char *name, size_t size);

void path_aim(HostPath *path, int descriptor);
int open_resolving(int directory, const char *path, int flags, unsigned mode, uint64_t resolve);
bool descriptor_name(int descriptor, char name[PATH_MAX]); // the host's, of the host's descriptor

static inline const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

// procfs.c

// Wherever the path leads through a link in /proc to the simulator's descriptors, program or working directory, makes
// it lead to the guest's. Gives 1 if it did, or -errno for a link of that kind that has no such meaning.
int procfs_redirect(const Host *host, HostPath *path, bool follow);
bool procfs_shows_memory(int descriptor);

typedef struct ProcessStatus {
    char state;          // or 0 if it cannot be told
    uint32_t start_time; // in ticks
} ProcessStatus;

ProcessStatus procfs_status(int process);
