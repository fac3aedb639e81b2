// Keeping the guest inside one folder and its own processes. docs/sandbox.md has the promises.
#pragma once

#include "sim/host/host_path.h"
#include "base/failure.h"

typedef struct Sandbox {
    int root, sysroot; // the second is -1 if there is none
} Sandbox;

bool sandbox_create(Host *host, const char *folder, Failure *failure);
void sandbox_destroy(Sandbox *sandbox);

// Turns a path that is not empty into one that cannot lead anywhere else by the time that it is used.
int sandbox_resolve(Host *host, HostPath *path, PathUse use, bool follow);
int sandbox_open(Host *host, const HostPath *path, int flags, unsigned mode);
int sandbox_reopen(int descriptor, int flags); // a foreign one, which must not gain any right by it
int64_t sandbox_read_link(const Host *host, const HostPath *path, char *text, size_t size);

// The guest's name for the file of a host's descriptor. False if it has none.
bool sandbox_name(const Host *host, int descriptor, char name[PATH_MAX]);
