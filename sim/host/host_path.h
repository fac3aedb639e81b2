// Files as the host names them.
#pragma once

#include "sim/host/state.h"

enum { MAX_LINKS = 40 };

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

void path_aim(HostPath *path, int descriptor);
int open_resolving(int directory, const char *path, int flags, unsigned mode, uint64_t resolve);
int open_path(const HostPath *path, int flags, unsigned mode); // without the guest's rules
bool descriptor_name(int descriptor, char name[PATH_MAX]);     // the host's, of the host's descriptor

// The name of a descriptor's file as seen from a folder. False if it lies elsewhere.
bool name_within(int root, int descriptor, char name[PATH_MAX]);

static inline const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}
