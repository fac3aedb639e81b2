// A guest's child is a copy of the whole simulator.
#pragma once

#include "sim/host/state.h"

int64_t process_fork(Host *host);
uint64_t process_set_limit(int resource, uint64_t soft); // gives the old one
void process_stop(Host *host, int signal);

// These serve HOST_VFORK, HOST_TELL_PARENT and HOST_HEAR_CHILD.
int64_t process_vfork(Host *host);
void process_tell_parent(const Host *host, const char *bytes, size_t size);
size_t process_hear_child(Host *host, char *bytes, size_t size);
