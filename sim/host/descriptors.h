// The guest's descriptor table. Its numbers are its own, so it can neither see nor disturb the simulator's files.
#pragma once

#include "sim/host/state.h"

// Unless `sandboxed`, a guest that owns the process takes over all that are open; any other gets the first three.
bool descriptors_inherit(Host *host, bool sandboxed, bool steady_pipes);

// These take and give the guest's numbers.
Descriptor *descriptor_find(const Host *host, int64_t number);
int descriptor_first_free(const Host *host, int64_t lowest);           // or -EMFILE
int descriptor_add(Host *host, Descriptor descriptor, int64_t lowest); // passes on a host's number that is -errno
int descriptor_close(Host *host, int64_t number);
int descriptor_duplicate(Host *host, int64_t original, int64_t lowest, bool close_on_exec);
int descriptor_replace(Host *host, int64_t original, int64_t number, bool close_on_exec);
int descriptor_add_pair(Host *host, Descriptor model, const int ends[2], int numbers[2]);
int64_t descriptor_label(Host *host, int64_t number, int64_t label);
int descriptor_pipe(Host *host, int numbers[2], int flags);
int descriptor_close_on_exec(Host *host, int64_t number, int64_t setting);
void descriptors_close_for_exec(Host *host);
